import type { EvaluationJob } from '../../generated/prisma/client.ts'
import type { AgentSettings } from '../agents/agent-schema.ts'
import type { Profile } from '../metrics/metric-schema.ts'

/** What a job runs. Nothing but secrets is read from anywhere else, so no later edit can change a job. */
export interface Pins {
  agent: AgentSettings
  profile: Profile
  /** The artifact that holds the secret headers of the profile's scorers. */
  profileId?: string | undefined
}

export const pinsOf = (job: Pick<EvaluationJob, 'pins'>) => job.pins as unknown as Pins

export const isActive = ({ status }: Pick<EvaluationJob, 'status'>) => status === 'PENDING' || status === 'RUNNING'

// A job's runs are numbered from 0: every trial of the first item, then every trial of the second, and so on.

export const placeOf = (position: number, trials: number) => ({
  sequence: Math.floor(position / trials) + 1,
  trial: (position % trials) + 1,
})

export const positionOf = ({ sequence, trial }: { sequence: number; trial: number }, trials: number) =>
  (sequence - 1) * trials + trial - 1
