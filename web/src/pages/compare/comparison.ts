// Words and colours for a comparison. The server has judged it.
import { graphql, type FragmentOf, type Schema } from '../../api/graphql.ts'
import { FIELD_CHANGE } from '../../ui/diff.tsx'
import type { State } from '../../ui/state.tsx'

export const COMPARISON = graphql(
  `
    fragment Comparison on Comparison {
      verdict
      headline
      margin
      stoppedEarly
      baselineRate
      candidateRate
      delta
      deltaInterval {
        low
        high
      }
      pValue
      regressed
      improved
      flaky
      unscored
      unchanged
      expectedChanged
      added
      removed
      notRun
      gate {
        outcome
        checks {
          name
          outcome
          reason
        }
      }
      baseline {
        id
        name
        isImported
        fileName
        job {
          status
          agentVersion {
            number
            label
            artifact {
              name
            }
          }
        }
      }
      candidate {
        id
        status
        agentVersion {
          id
          number
          label
          artifact {
            id
            name
          }
        }
      }
      metrics {
        label
        verdict
        baselineRate
        candidateRate
        delta
        deltaInterval {
          low
          high
        }
        pValue
        regressed
        improved
        flaky
        unscored
        unchanged
      }
      measures {
        measure
        headline
        baselineMean
        candidateMean
        change
        changeInterval {
          low
          high
        }
        pValue
        tolerance
        breached
      }
      changedPins {
        pin
        before
        after
        fields {
          ...FieldChange
        }
      }
      slices(first: 6) {
        totalCount
        nodes {
          column
          value
          compared
          regressed
          improved
          pValue
        }
      }
    }
  `,
  [FIELD_CHANGE],
)

export type Comparison = FragmentOf<typeof COMPARISON>

export const isMoving = ({ baseline, candidate }: Pick<Comparison, 'baseline' | 'candidate'>) =>
  [baseline.job?.status, candidate.status].some((status) => status === 'PENDING' || status === 'RUNNING')

export type ItemKind = Schema<'ComparedItemKind'>

export const ITEM_KINDS = {
  REGRESSED: { tone: 'bad', word: 'Regressed', key: 'regressed' },
  IMPROVED: { tone: 'good', word: 'Improved', key: 'improved' },
  FLAKY: { tone: 'warn', word: 'Flaky', key: 'flaky' },
  UNSCORED: { tone: 'unknown', word: 'Unscored', key: 'unscored' },
  UNCHANGED: { tone: 'same', word: 'Unchanged', key: 'unchanged' },
  EXPECTED_CHANGED: { tone: 'unknown', word: 'New expected value', key: 'expectedChanged' },
  ADDED: { tone: 'unknown', word: 'Added', key: 'added' },
  REMOVED: { tone: 'unknown', word: 'Removed', key: 'removed' },
  NOT_RUN: { tone: 'unknown', word: 'Not run', key: 'notRun' },
} as const satisfies Record<ItemKind, State & { key: keyof Comparison }>
