// Reads how an agent retrieves from what its owner wrote in `parameters` and `metadata`.
import { tryParseJsonFast } from '@broks-forge/sdk/json'
import type { AgentFacts, AgentSetup } from './facts.ts'

export interface RagSettings {
  chunkSize?: number
  overlap?: number
  similarity?: number
  documents?: number
}

type Names = Record<keyof RagSettings, string[]>

/** Without case, `_`, `-` and `.`. */
const NAMES: Names = {
  chunkSize: ['chunksize'],
  overlap: ['chunkoverlap'],
  similarity: ['similaritythreshold', 'similaritycutoff', 'minsimilarity'],
  documents: ['similaritytopk', 'retrievaltopk', 'maxdocuments', 'numdocuments'],
}

/** These mean other things elsewhere: `top_k` is also how a model samples. */
const LOOSE_NAMES: Names = {
  chunkSize: [],
  overlap: ['overlap'],
  similarity: ['scorethreshold', 'minscore'],
  documents: ['topk', 'k'],
}

const SECTION = /^(rag|retriev|chunking|splitter|vectorstore|searchkwargs)/
const SENT_TO_A_MODEL = ['MODEL', 'OPENAI_CHAT']
const MAX_DEPTH = 4

function collectNumbers(
  value: unknown,
  isInSection = false,
  depth = 0,
): { name: string; value: number; isInSection: boolean }[] {
  if (typeof value !== 'object' || value === null || Array.isArray(value) || depth > MAX_DEPTH) return []
  return Object.entries(value).flatMap(([key, entry]) => {
    const name = key.toLowerCase().replace(/[_.-]/g, '')
    const isNumber = typeof entry === 'number' || (typeof entry === 'string' && /^\d{1,9}(\.\d{1,9})?$/.test(entry))
    return isNumber
      ? { name, value: Number(entry), isInSection }
      : collectNumbers(entry, isInSection || SECTION.test(name), depth + 1)
  })
}

/** A setting may be stored as its JSON text. */
const parseNumbers = (setting: unknown) =>
  collectNumbers(typeof setting === 'string' ? tryParseJsonFast(setting) : setting)

/** The version's parameters come before the agent's metadata. */
export function parseRagSettings(
  { parameters, protocol }: AgentSetup,
  { metadata, capabilities }: Pick<AgentFacts, 'metadata' | 'capabilities'>,
): RagSettings {
  const [given, noted] = [parseNumbers(parameters), parseNumbers(metadata)]
  const strict = Object.values(NAMES).flat()
  const retrieves = capabilities.includes('RAG') || [...given, ...noted].some(({ name }) => strict.includes(name))
  const numbers = [
    ...given.map((entry) => ({ ...entry, isLoose: retrieves && !SENT_TO_A_MODEL.includes(protocol) })),
    ...noted.map((entry) => ({ ...entry, isLoose: retrieves })),
  ]
  const settings: RagSettings = {}
  for (const setting of Object.keys(NAMES) as (keyof RagSettings)[]) {
    const found = numbers.find(
      ({ name, isLoose, isInSection }) =>
        NAMES[setting].includes(name) || ((isLoose || isInSection) && LOOSE_NAMES[setting].includes(name)),
    )
    if (found) settings[setting] = found.value
  }
  return settings
}
