// A config's providers, as they are written.
import { LeftOver } from '../report.ts'
import { isRecord } from '../runtime/assertion.ts'
import { listEntries, providerShape, requireShape, type Config } from './shapes.ts'
import { DATA_FILE, isFileUrl, type Source } from './source.ts'
import type { Vars } from './template.ts'
import type { Reading } from './reading.ts'

export interface Provider {
  place: string
  id: string
  label: string | undefined
  config: Vars
  env: Vars
  prompts: string[] | undefined
  transform: string | undefined
  delay: number | undefined
}

/** An id, settings with an id, or settings under their id. A file may hold several. */
export function parseProviders(entry: unknown, place: string, source: Source, depth = 0): Provider[] {
  const [only, other] = isRecord(entry) ? Object.entries(entry) : []
  const isKeyed = only && !other && !Object.hasOwn(providerShape.shape, only[0])
  const settings = typeof entry === 'string' ? { id: entry } : isKeyed ? (only[1] ?? {}) : entry
  const { label, config, env, prompts, transform, delay, ...rest } = requireShape(providerShape, settings, place)
  const id = (isKeyed ? only[0] : rest.id) ?? ''
  if (isFileUrl(id) && DATA_FILE.test(id)) {
    if (depth > 10) throw new LeftOver('Its files refer to each other in a circle.')
    return [source.load(id)].flat().flatMap((each) => parseProviders(each, place, source, depth + 1))
  }
  const optional = { prompts: prompts ?? undefined, transform: transform ?? undefined, delay: delay ?? undefined }
  return [{ place, id, label: label ?? undefined, config: config ?? {}, env: env ?? {}, ...optional }]
}

export const readProviders = (config: Config, { source, report }: Reading) =>
  listEntries(source, config, config.targets ? 'targets' : 'providers').flatMap(
    ([entry, place]) => report.attempt(place, () => parseProviders(entry, place, source)) ?? [],
  )
