import { graphql } from '../../api/graphql.ts'
import { useApiQuery } from '../../api/use-api-query.ts'
import { BrokLink } from '../../ui/navigation/links.tsx'
import { QuietQueryBoundary } from '../../ui/layout/query-boundary.tsx'
import { ROOT_CAUSE, RootCauseSection } from '../../ui/diagnosis/root-cause.tsx'

const JOB_ROOT_CAUSE = graphql(
  'query JobRootCause($id: ID!) { evaluationJob(id: $id) { rootCause { ...RootCause } } }',
  [ROOT_CAUSE],
)

/** It is counted over all runs, so it has a query of its own, which the page does not wait for. */
export const JobRootCause = ({ id, isTroubled }: { id: string; isTroubled: boolean }) => (
  <QuietQueryBoundary read={useApiQuery(JOB_ROOT_CAUSE, { id })}>
    {({ evaluationJob: job }) =>
      job && (
        <RootCauseSection
          {...job.rootCause}
          opensFirst={isTroubled}
          aside={<BrokLink about={id}>Ask Brok about this job</BrokLink>}
        />
      )
    }
  </QuietQueryBoundary>
)
