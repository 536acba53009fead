// What a version can be said to achieve, from the jobs that decide its state.
import { listed } from '@broks-forge/sdk/format'
import type { VersionAssessment, Witness } from './derive-state.ts'
import { measuredRate, scoredItemsOf } from './evidence.ts'
import { confidenceOf } from './vocabulary.ts'

export const STANDINGS = {
  SUPPORTED: 'Its newest job on every dataset passed its gate.',
  CONTRADICTED: 'Its newest job on some dataset is FAILED.',
  INCONCLUSIVE: 'It was measured, and neither holds.',
  UNMEASURED: 'No job speaks for it or against it.',
}

export type Standing = keyof typeof STANDINGS

export function standingOf({ witnesses }: VersionAssessment): Standing {
  if (witnesses.length === 0) return 'UNMEASURED'
  if (witnesses.some(({ stance }) => stance === 'CONTRADICTS')) return 'CONTRADICTED'
  return witnesses.every(({ stance }) => stance === 'SUPPORTS') ? 'SUPPORTED' : 'INCONCLUSIVE'
}

const MOST_NAMED = 3

const resultOn = ({ job, datasetName }: Witness) =>
  `${job.status === 'FAILED' ? 'could not finish' : `passes ${measuredRate(job) ?? 'an unknown share'}`} on ${datasetName}`

export function deriveClaim(subject: string, assessment: VersionAssessment) {
  const { witnesses } = assessment
  const more = witnesses.length - MOST_NAMED
  const results = [
    ...witnesses.slice(0, MOST_NAMED).map(resultOn),
    ...(more > 0 ? [`has results on ${more} more`] : []),
  ]
  return {
    standing: standingOf(assessment),
    statement:
      witnesses.length > 0 ? `${subject} ${listed(results)}.` : `Nothing is known of what ${subject} achieves.`,
    basis: witnesses.length > 0 ? ('DERIVED' as const) : ('UNKNOWN' as const),
    confidence:
      witnesses.length > 0 ? confidenceOf(witnesses.reduce((sum, { job }) => sum + scoredItemsOf(job), 0)) : null,
  }
}
