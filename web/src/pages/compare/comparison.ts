import { graphql, type FragmentOf } from '../../api/graphql.ts'
import { FIELD_CHANGE } from '../../ui/artifacts/field-diff.tsx'
import { VERSION_REF } from '../../ui/navigation/links.tsx'

export const SIDE = graphql(
  'fragment Side on EvaluationJob { id status createdAt agentVersion { ...VersionRef } promptVersion { ...VersionRef } }',
  [VERSION_REF],
)

const EFFECT = graphql(`
  fragment Effect on Effect {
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
    incomparable
    flaky
    unscored
    unchanged
  }
`)

export const COMPARISON = graphql(
  `
    fragment Comparison on Comparison {
      headline
      margin
      rules {
        margin
        strict
        maxRegressed
        latencyTolerance
        costTolerance
        tokensTolerance
      }
      stoppedEarly
      ...Effect
      expectedChanged
      edited
      added
      removed
      notRun
      reused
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
        trials
        pooledJobs {
          id
        }
        job {
          ...Side
        }
      }
      candidate {
        ...Side
      }
      metrics {
        label
        ...Effect
        meanScore {
          baselineMean
          candidateMean
          delta
          deltaInterval {
            low
            high
          }
          pValue
        }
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
        exceeded
        breached
        isGated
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
  [EFFECT, FIELD_CHANGE, SIDE],
)

export type ComparisonData = FragmentOf<typeof COMPARISON>

export const hasActiveJob = ({ baseline, candidate }: Pick<ComparisonData, 'baseline' | 'candidate'>) =>
  [baseline.job?.status, candidate.status].some((status) => status === 'PENDING' || status === 'RUNNING')
