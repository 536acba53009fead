import type { Report } from '../report.ts'
import type { Source } from './source.ts'
import type { Vars } from './template.ts'

/** What every step of an import works with. */
export interface Reading {
  source: Source
  report: Report
  /** The config's own `env`. */
  env: Vars
}
