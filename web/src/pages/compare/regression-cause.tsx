import { graphql } from '../../api/graphql.ts'
import { useRead } from '../../api/use-read.ts'
import { InvestigationLink } from '../../ui/links.tsx'
import { LoadedLate } from '../../ui/loaded.tsx'
import { ROOT_CAUSE, RootCause } from '../../ui/root-cause.tsx'
import type { Comparison } from './comparison.ts'

const REGRESSION_CAUSE = graphql(
  `
    query RegressionCause($baseline: ID!, $candidate: ID!) {
      comparison(baseline: $baseline, candidate: $candidate) {
        rootCause {
          ...RootCause
        }
      }
    }
  `,
  [ROOT_CAUSE],
)

export const RegressionCause = ({ baseline, candidate }: Comparison) => (
  <LoadedLate read={useRead(REGRESSION_CAUSE, { baseline: baseline.id, candidate: candidate.id })}>
    {({ comparison }) => (
      <RootCause
        {...comparison.rootCause}
        aside={<InvestigationLink id={candidate.id}>Open the investigation</InvestigationLink>}
      />
    )}
  </LoadedLate>
)
