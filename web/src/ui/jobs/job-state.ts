// Labels and colours for the statuses and outcomes that the server reports.
import { graphql, type FragmentOf, type Schema } from '../../api/graphql.ts'
import type { StatusDisplay } from '../display/status.tsx'
import { JOB_PINS } from './job-columns.tsx'

export const JOB_PROGRESS = graphql(
  'fragment JobProgress on EvaluationJob { progress { planned finished passed failed errored unscored } }',
)

export const JOB_ROW = graphql(
  `
    fragment JobRow on EvaluationJob {
      ...JobPins
      status
      statusReason
      stoppedEarly
      erasedAt
      expiredAt

      createdBy {
        name
      }
      gate {
        outcome
        reasons
      }
      ...JobProgress
      summary {
        passRate
        passRateInterval {
          low
          high
        }
        latencyMs {
          p50
        }
      }
    }
  `,
  [JOB_PINS, JOB_PROGRESS],
)

export const JOB_ROWS = graphql(
  'fragment JobRows on EvaluationJobConnection { totalCount pageInfo { hasNextPage endCursor } nodes { ...JobRow } }',
  [JOB_ROW],
)

export type JobRow = FragmentOf<typeof JOB_ROW>

export const isPendingOrRunning = ({ status }: Pick<JobRow, 'status'>) => status === 'PENDING' || status === 'RUNNING'

export const JOB_STATUS_LABELS = {
  PENDING: { tone: 'busy', word: 'Pending' },
  RUNNING: { tone: 'busy', word: 'Running' },
  FAILED: { tone: 'warn', word: 'Stopped' },
  CANCELLED: { tone: 'unknown', word: 'Cancelled' },
} satisfies Record<string, StatusDisplay>

export const GATE_LABELS: Record<Schema<'GateOutcome'>, StatusDisplay> = {
  PASS: { tone: 'good', word: 'Passed' },
  FAIL: { tone: 'bad', word: 'Failed' },
  UNDECIDED: { tone: 'warn', word: 'Undecided' },
}

export const getJobStatusDisplay = ({ status, gate }: Pick<JobRow, 'status' | 'gate'>): StatusDisplay =>
  status === 'COMPLETED' ? GATE_LABELS[gate.outcome] : JOB_STATUS_LABELS[status]

/** Why a job's inputs and outputs are gone, or null if it still has them. */
export const getErasureLabel = ({ erasedAt, expiredAt }: Pick<JobRow, 'erasedAt' | 'expiredAt'>) =>
  erasedAt ? 'Erased' : expiredAt ? 'Expired' : null

export const getJobHeadline = (job: Pick<JobRow, 'statusReason' | 'gate'>) => job.statusReason ?? job.gate.reasons[0]

export const OUTCOME_LABELS = {
  PASSED: { tone: 'good', word: 'Passed', key: 'passed' },
  FAILED: { tone: 'bad', word: 'Failed', key: 'failed' },
  ERRORED: { tone: 'warn', word: 'Errored', key: 'errored' },
  UNSCORED: { tone: 'unknown', word: 'Unscored', key: 'unscored' },
} as const satisfies Record<Schema<'RunOutcome'>, StatusDisplay & { key: string }>
