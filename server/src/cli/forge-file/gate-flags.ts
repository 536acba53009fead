// Overrides a file's gate with the command line's flags, and uploads a baseline file.
import fs from 'node:fs'
import path from 'node:path'
import type { ForgeClient } from '@broks-forge/sdk/client/client'
import type { GateRules } from '@broks-forge/sdk/schema/job'
import { requireUploadable } from './load.ts'
import { printNote } from '../output/terminal.ts'

export type GateFlags = Pick<GateRules, 'baseline' | 'allowMissingBaseline' | 'failFast' | 'strict'>

const isFile = (baseline: string) => !/^(active$|(evaluation|baseline):)/.test(baseline)

/** Checks the file at once, before any server is started. A path in the gate is relative to `folder`. */
export function prepareGate(written: GateRules, folder: string, flags: GateFlags = {}) {
  const {
    allowMissingBaseline = written.allowMissingBaseline,
    failFast = written.failFast,
    strict = written.strict,
  } = flags
  const gate = { ...written, baseline: flags.baseline ?? written.baseline, allowMissingBaseline, failFast, strict }
  if (gate.baseline === undefined || !isFile(gate.baseline)) return async () => gate

  const file = path.resolve(flags.baseline === undefined ? folder : '.', gate.baseline)
  if (allowMissingBaseline && !fs.existsSync(file)) {
    printNote(`There is no baseline file ${file}, so the floor decides.`)
    return async () => ({ ...gate, baseline: undefined })
  }
  requireUploadable(file, 'baseline file', ' A baseline is a file, "active" or the id of a job (evaluation:…).')
  return async (client: ForgeClient) => ({ ...gate, baseline: await client.upload(file) })
}
