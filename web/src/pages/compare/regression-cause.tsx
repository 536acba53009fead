import { graphql } from '../../api/graphql.ts'
import { useApiQuery } from '../../api/use-api-query.ts'
import { InvestigationLink } from '../../ui/navigation/links.tsx'
import { QuietQueryBoundary } from '../../ui/layout/query-boundary.tsx'
import { ROOT_CAUSE, RootCauseSection } from '../../ui/diagnosis/root-cause.tsx'
import type { ComparisonData } from './comparison.ts'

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

export const RegressionCause = ({ baseline, candidate }: ComparisonData) => (
  <QuietQueryBoundary read={useApiQuery(REGRESSION_CAUSE, { baseline: baseline.id, candidate: candidate.id })}>
    {({ comparison }) => (
      <RootCauseSection
        {...comparison.rootCause}
        aside={<InvestigationLink id={candidate.id}>Open the investigation</InvestigationLink>}
      />
    )}
  </QuietQueryBoundary>
)
