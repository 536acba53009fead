import { graphql, type FragmentOf } from '../../api/graphql.ts'
import { JOB_PROGRESS } from '../../ui/jobs/job-state.ts'

export const ENTRY = graphql(
  `
    fragment Entry on LeaderboardEntry {
      label
      rank
      unranked
      test
      value
      interval {
        low
        high
      }
      passRate
      costUsd
      latencyMs
      tokens
      isOnCostFrontier
      isOnLatencyFrontier
      job {
        id
        status
        ...JobProgress
        summary {
          passRateInterval {
            low
            high
          }
        }
      }
    }
  `,
  [JOB_PROGRESS],
)

export type LeaderboardRow = FragmentOf<typeof ENTRY>

/** A label names the axis first, and then whatever else sets the entry apart. */
export const splitEntryLabel = ({ label }: Pick<LeaderboardRow, 'label'>) => label.split(' · ')

export const getEntryRate = ({ passRate, job }: LeaderboardRow) => ({
  passRate,
  passRateInterval: passRate === null ? null : job.summary.passRateInterval,
  unscored: job.progress.unscored,
})
