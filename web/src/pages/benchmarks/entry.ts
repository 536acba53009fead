import { graphql, type FragmentOf } from '../../api/graphql.ts'

export const ENTRY = graphql(`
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
      progress {
        planned
        finished
        passed
        failed
        errored
        unscored
      }
      summary {
        passRateInterval {
          low
          high
        }
      }
    }
  }
`)

export type Entry = FragmentOf<typeof ENTRY>

/** A label names the axis first, and then whatever else sets the entry apart. */
export const partsOf = ({ label }: Pick<Entry, 'label'>) => label.split(' · ')

export const rateOf = ({ passRate, job }: Entry) => ({
  passRate,
  passRateInterval: passRate === null ? null : job.summary.passRateInterval,
  unscored: job.progress.unscored,
})
