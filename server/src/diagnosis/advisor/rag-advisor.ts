import { formatCount, formatScore, pluralize } from '@broks-forge/sdk/format'
import type { Thresholds } from '../../platform/thresholds.ts'
import type { AgentFacts, RecentJob } from './facts.ts'
import { checkJobs, checkSetup, compact, type AdvisorIssue, type AdvisorResult } from './findings.ts'
import { parseRagSettings, type RagSettings } from './rag-settings.ts'

const createTooManyDocumentsIssue = (seen: string, { documents }: Thresholds): AdvisorIssue => ({
  pattern: 'RAG_TOO_MANY_DOCUMENTS',
  severity: 'MEDIUM',
  title: 'Retrieve fewer documents',
  why: `${seen}, over the ${formatCount(documents)} advised.`,
})

export function checkRagSettings(
  { chunkSize = 0, overlap, similarity, documents = 0 }: RagSettings,
  thresholds: Thresholds,
) {
  return compact<AdvisorIssue>([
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
      createTooManyDocumentsIssue(`It is set to retrieve ${pluralize(documents, 'document')}`, thresholds),
  ])
}

function checkRetrievals({ retrievals, datasetName }: RecentJob, thresholds: Thresholds) {
  if (!retrievals) return []
  const { meanBestScore, maxDocuments, exampleRunId } = retrievals
  return compact<AdvisorIssue>([
    meanBestScore !== null &&
      meanBestScore < thresholds.retrievalScore && {
        pattern: 'RAG_LOW_SIMILARITY',
        severity: 'HIGH',
        basis: 'INFERRED',
        title: 'Find documents that match better',
        why: `In ${pluralize(retrievals.count, 'retrieval')} on ${datasetName}, the best document scored ${formatScore(meanBestScore)} on average, under the ${thresholds.retrievalScore} advised.`,
        evidence: [exampleRunId],
      },
    maxDocuments > thresholds.documents &&
      createTooManyDocumentsIssue(
        `A retrieval on ${datasetName} gave ${pluralize(maxDocuments, 'document')}`,
        thresholds,
      ),
  ])
}

export function adviseRag(agent: AgentFacts, thresholds: Thresholds): AdvisorResult | null {
  const isKnown =
    Object.keys(parseRagSettings(agent.version.content, agent)).length > 0 ||
    agent.jobs.some(({ retrievals }) => retrievals)
  if (!isKnown) {
    const wouldHelp =
      "Put chunkSize, chunkOverlap, similarityThreshold and topK in the agent's metadata, or send traces of its retrievals."
    return agent.capabilities.includes('RAG') ? { findings: [], wouldHelp } : null
  }
  const set = checkSetup(agent, (setup) => checkRagSettings(parseRagSettings(setup, agent), thresholds))
  const traced = checkJobs(agent, (job) => checkRetrievals(job, thresholds))
  return {
    findings: [...set, ...traced.filter(({ title }) => !set.some((finding) => finding.title === title))],
    wouldHelp: null,
  }
}
