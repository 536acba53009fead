import { formatCount, formatScore, pluralize } from '@broks-forge/sdk/format'
import { tryParseJsonFast } from '@broks-forge/sdk/json'
import type { Thresholds } from '../../platform/thresholds.ts'
import { compact } from '../statements.ts'
import type { AgentFacts, RecentJob, AgentSetup } from './facts.ts'
import { checkJobs, checkSetup, type Issue, type AdvisorResult } from './findings.ts'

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

type NamedNumber = { name: string; value: number; isInSection: boolean }

function collectNumbers(value: unknown, isInSection = false, depth = 0): NamedNumber[] {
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

/** Reads how an agent retrieves from what its owner wrote. The version's parameters come before the agent's metadata. */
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

const flagTooManyDocuments = (seen: string, { documents }: Thresholds): Issue => ({
  pattern: 'RAG_TOO_MANY_DOCUMENTS',
  severity: 'MEDIUM',
  title: 'Retrieve fewer documents',
  why: `${seen}, over the ${formatCount(documents)} advised.`,
})

export function checkRagSettings(settings: RagSettings, thresholds: Thresholds) {
  const { chunkSize = 0, overlap, similarity, documents = 0 } = settings
  return compact<Issue>([
    chunkSize > thresholds.chunkSize && {
      pattern: 'RAG_CHUNK_OVERSIZED',
      severity: 'MEDIUM',
      title: 'Use smaller chunks',
      why: `The chunk size is ${formatCount(chunkSize)}, over the ${formatCount(thresholds.chunkSize)} advised.`,
    },
    overlap === 0 && {
      pattern: 'RAG_NO_OVERLAP',
      severity: 'LOW',
      title: 'Let chunks overlap',
      why: 'The overlap is 0, so a fact that crosses the border of two chunks is whole in neither.',
    },
    similarity !== undefined &&
      similarity < thresholds.similarity && {
        pattern: 'RAG_LOW_SIMILARITY',
        severity: 'MEDIUM',
        title: 'Raise the similarity threshold',
        why: `It is ${similarity}, under the ${thresholds.similarity} advised, so weak matches reach the model.`,
        howToFix: 'Raise it in steps and compare the jobs. The right value depends on the embedding model.',
      },
    documents > thresholds.documents &&
      flagTooManyDocuments(`It is set to retrieve ${pluralize(documents, 'document')}`, thresholds),
  ])
}

function checkRetrievals({ retrievals, datasetName }: RecentJob, thresholds: Thresholds) {
  if (!retrievals) return []
  const { meanBestScore, maxDocuments, exampleRunId } = retrievals
  return compact<Issue>([
    meanBestScore !== null &&
      meanBestScore < thresholds.retrievalScore && {
        pattern: 'RAG_LOW_SIMILARITY',
        severity: 'HIGH',
        basis: 'INFERRED',
        title: 'Find documents that match better',
        why: `In ${pluralize(retrievals.count, 'retrieval')} on ${datasetName}, the best document scored ${formatScore(meanBestScore, thresholds.retrievalScore)} on average, under the ${thresholds.retrievalScore} advised.`,
        evidence: [exampleRunId],
      },
    maxDocuments > thresholds.documents &&
      flagTooManyDocuments(`A retrieval on ${datasetName} gave ${pluralize(maxDocuments, 'document')}`, thresholds),
  ])
}

export function adviseRag(agent: AgentFacts, thresholds: Thresholds): AdvisorResult | null {
  const hasSettings = Object.keys(parseRagSettings(agent.version.content, agent)).length > 0
  if (!hasSettings && !agent.jobs.some(({ retrievals }) => retrievals)) {
    const wouldHelp =
      'Put "chunkSize", "chunkOverlap", "similarityThreshold" and "topK" in the agent\'s metadata, or send traces of its retrievals.'
    return agent.capabilities.includes('RAG') ? { findings: [], wouldHelp } : null
  }
  const set = checkSetup(agent, (setup) => checkRagSettings(parseRagSettings(setup, agent), thresholds))
  const traced = checkJobs(agent, (job) => checkRetrievals(job, thresholds))
  const further = traced.filter(({ title }) => !set.some((finding) => finding.title === title))
  return { findings: [...set, ...further], wouldHelp: null }
}
