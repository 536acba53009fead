// A version's state, from the newest jobs that pinned it.
import { pluralize } from '@broks-forge/sdk/format'
import type { ArtifactKind } from '../../../generated/prisma/client.ts'
import { countScoredRuns } from '../../evaluations/summaries/rates.ts'
import type { JobHead } from '../job-heads.ts'
import { byWorstState, type Assessment } from '../vocabulary.ts'
import { assessJob, type JobAssessment } from './job-state.ts'

/** The newest job of its kind that completed or failed. */
export interface NewestJob {
  job: JobHead
  /** When it was graded, or when its answers were given if it reused them. */
  measuredAt?: Date
  datasetId: string
  datasetName: string
  isDatasetInUse: boolean
  /** It tried another model, or the other of its agent and prompt was never promoted, or is not live while this one is. */
  ranWithCandidate: boolean
}

export type DecidingJob = NewestJob & JobAssessment

export interface VersionAssessment extends Assessment {
  /** The jobs that decide it, one for each dataset, the worst first. */
  decidingJobs: DecidingJob[]
}

/** `newest` is newest first. A job that ran with a candidate counts only if it is healthy and the version is not live. */
function pickDecidingJobs({ newest, isLive }: VersionJobs) {
  const assessed = newest.map((entry) => Object.assign(assessJob(entry.job), entry))
  const settled = assessed.filter(({ ranWithCandidate }) => !ranWithCandidate)
  const standIns = assessed.filter(
    ({ ranWithCandidate, state, datasetId }) =>
      !isLive && ranWithCandidate && state === 'HEALTHY' && !settled.some((other) => other.datasetId === datasetId),
  )
  const all = [...settled, ...standIns]
  // A dataset that is out of use cannot be run again, so its last result would stand for ever.
  const inUse = all.filter(({ isDatasetInUse }) => isDatasetInUse)
  return (inUse.length > 0 ? inUse : all).sort(byWorstState)
}

interface VersionJobs {
  kind: ArtifactKind
  /** It is the active version of an artifact that is in use. */
  isLive: boolean
  newest: NewestJob[]
}

function assessUnmeasured({ kind, isLive, newest }: VersionJobs): VersionAssessment {
  const partner = kind === 'AGENT' ? 'a prompt' : 'an agent version'
  const why =
    newest.length > 0
      ? `Its jobs ran with ${newest.some(({ job }) => job.modelOverride) ? 'another model, or ' : ''}${partner} that ${isLive ? 'is not active, so none has measured what is live' : 'was never promoted, which may be what is at fault'}.`
      : 'No job has measured it.'
  return { state: isLive ? 'RISK' : 'UNKNOWN', reason: isLive ? `It is active. ${why}` : why, decidingJobs: [] }
}

/** How an agent does on a dataset, or under a profile, says nothing against those. */
function assessDatasetOrProfile(facts: VersionJobs): VersionAssessment {
  const [newest] = facts.newest
  if (!newest) return assessUnmeasured(facts)
  const { job } = newest
  const scored = `Its newest job scored ${pluralize(countScoredRuns(job), 'run')}, and left none unscored.`
  const assessment: Assessment =
    job.unscored === 0
      ? { state: 'HEALTHY', reason: scored }
      : { state: 'ATTENTION', reason: `Its newest job could not score ${pluralize(job.unscored, 'run')}.` }
  const stance = assessment.state === 'HEALTHY' ? 'SUPPORTS' : 'INCONCLUSIVE'
  return { ...assessment, decidingJobs: [{ ...newest, ...assessJob(job), ...assessment, stance }] }
}

export function assessVersion(facts: VersionJobs): VersionAssessment {
  if (facts.kind === 'DATASET' || facts.kind === 'PROFILE') return assessDatasetOrProfile(facts)
  const decidingJobs = pickDecidingJobs(facts)
  const [worst] = decidingJobs
  return worst
    ? { state: worst.state, reason: `On ${worst.datasetName}: ${worst.reason}`, decidingJobs }
    : assessUnmeasured(facts)
}
