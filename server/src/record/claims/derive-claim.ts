// What a version can be said to achieve, from the jobs that decide its state.
import { formatList } from '@broks-forge/sdk/format'
import type { VersionAssessment, DecidingJob } from '../states/derive-state.ts'
import { formatMeasuredRate, countScoredItems } from '../states/evidence.ts'
import { confidenceForItems } from '../vocabulary.ts'

export const STANDINGS = {
  SUPPORTED: 'Its newest job on every dataset passed its gate.',
  CONTRADICTED: 'Its newest job on some dataset is FAILED.',
  INCONCLUSIVE: 'It was measured, and neither holds.',
  UNMEASURED: 'No job speaks for it or against it.',
}

export type Standing = keyof typeof STANDINGS

export function deriveStanding({ decidingJobs }: VersionAssessment): Standing {
  if (decidingJobs.length === 0) return 'UNMEASURED'
  if (decidingJobs.some(({ stance }) => stance === 'CONTRADICTS')) return 'CONTRADICTED'
  return decidingJobs.every(({ stance }) => stance === 'SUPPORTS') ? 'SUPPORTED' : 'INCONCLUSIVE'
}

const MAX_NAMED_DATASETS = 3

const formatDatasetResult = ({ job, datasetName }: DecidingJob) =>
  `${job.status === 'FAILED' ? 'could not finish' : `passes ${formatMeasuredRate(job) ?? 'an unknown share'}`} on ${datasetName}`

export function deriveClaim(subject: string, assessment: VersionAssessment) {
  const { decidingJobs } = assessment
  const more = decidingJobs.length - MAX_NAMED_DATASETS
  const results = [
    ...decidingJobs.slice(0, MAX_NAMED_DATASETS).map(formatDatasetResult),
    ...(more > 0 ? [`has results on ${more} more`] : []),
  ]
  const standing = deriveStanding(assessment)
  if (decidingJobs.length === 0)
    return {
      standing,
      statement: `Nothing is known of what ${subject} achieves.`,
      basis: 'UNKNOWN',
      confidence: null,
    } as const
  const confidence = confidenceForItems(decidingJobs.reduce((sum, { job }) => sum + countScoredItems(job), 0))
  return { standing, statement: `${subject} ${formatList(results)}.`, basis: 'DERIVED', confidence } as const
}
