import { graphql, type FragmentOf } from '../../api/graphql.ts'
import { FIELD_CHANGE } from '../../ui/diff.tsx'
import { VERSION_REF } from '../../ui/links.tsx'

export const SIDE = graphql(
  'fragment Side on EvaluationJob { id status createdAt agentVersion { ...VersionRef } promptVersion { ...VersionRef } }',
  [VERSION_REF],
)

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
          ...Side
        }
      }
      candidate {
        ...Side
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
  [FIELD_CHANGE, SIDE],
)

export type Comparison = FragmentOf<typeof COMPARISON>

export const isMoving = ({ baseline, candidate }: Pick<Comparison, 'baseline' | 'candidate'>) =>
  [baseline.job?.status, candidate.status].some((status) => status === 'PENDING' || status === 'RUNNING')
