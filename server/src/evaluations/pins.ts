import type { AgentSettings } from '@broks-forge/sdk/schema/agent'
import { rulesOf } from '@broks-forge/sdk/schema/job'
import type { Profile } from '@broks-forge/sdk/schema/metric'
import type { EvaluationJob } from '../../generated/prisma/client.ts'
import type { ProviderPin } from '../providers/pin.ts'
import type { Endpoint } from '../versions/secrets.ts'
import type { Rules } from './regrading.ts'

/** What a job runs, with its secrets masked. Nothing is read from anywhere else, so no later edit can change a job. */
export interface Pins extends Rules {
  agent: AgentSettings
  profile: Profile
  /** The profile's artifact. */
  profileId?: string | undefined
  /** By the `provider:` id with which the agent and the metrics name them. */
  providers?: Record<string, ProviderPin> | undefined
  /** The names that the prompt's placeholders use. */
  promptVariables?: string[] | undefined
  /** Of a re-score that was given a dataset: the items that it took from there, and those whose request differed. */
  corrections?: { taken: number; kept: number } | undefined
  /** What kept the items' input from the agent. */
  unsentInput?: string | undefined
  /** The parameters that were set for a model, and that it is not sent as written. */
  droppedParameters?: { model: string; names: string[] }[] | undefined
}

export const pinsOf = (job: Pick<EvaluationJob, 'pins'>) => job.pins as unknown as Pins

/** The users' own services that a job calls. */
export function endpointsOf(job: EvaluationJob): Endpoint[] {
  const { agent, profile } = pinsOf(job)
  const scorers = profile.metrics.filter((metric) => metric.type === 'CUSTOM')
  return job.derivation === 'RESCORE' ? scorers : [agent, ...scorers]
}

export const isActive = ({ status }: Pick<EvaluationJob, 'status'>) => status === 'PENDING' || status === 'RUNNING'

type Ending = Pick<EvaluationJob, 'status' | 'stoppedAfter'>

/** Every run has finished. */
export const isWhole = (job: Ending) => job.status === 'COMPLETED' && job.stoppedAfter === null

export const stoppedEarly = (job: Ending) => job.status === 'COMPLETED' && job.stoppedAfter !== null

export const failsFast = (job: Pick<EvaluationJob, 'gate' | 'baselineId' | 'importedBaselineId'>) =>
  rulesOf(job).failFast === true && Boolean(job.baselineId ?? job.importedBaselineId)

// A job's runs are numbered from 0: every trial of the first item, then every trial of the second, and so on.

export const placeOf = (position: number, trials: number) => ({
  sequence: Math.floor(position / trials) + 1,
  trial: (position % trials) + 1,
})

export const positionOf = ({ sequence, trial }: { sequence: number; trial: number }, trials: number) =>
  (sequence - 1) * trials + trial - 1
