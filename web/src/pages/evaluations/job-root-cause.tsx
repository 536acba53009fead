import { graphql } from '../../api/graphql.ts'
import { useRead } from '../../api/use-read.ts'
import { BrokLink } from '../../ui/links.tsx'
import { LoadedLate } from '../../ui/loaded.tsx'
import { ROOT_CAUSE, RootCause } from '../../ui/root-cause.tsx'

const JOB_ROOT_CAUSE = graphql(
  'query JobRootCause($id: ID!) { evaluationJob(id: $id) { rootCause { ...RootCause } } }',
  [ROOT_CAUSE],
)

/** It is counted over all runs, so it has a query of its own, which the page does not wait for. */
export const JobRootCause = ({ id, isTroubled }: { id: string; isTroubled: boolean }) => (
  <LoadedLate read={useRead(JOB_ROOT_CAUSE, { id })}>
    {({ evaluationJob: job }) =>
      job && (
        <RootCause
          {...job.rootCause}
          opensFirst={isTroubled}
          aside={<BrokLink about={id}>Ask Brok about this job</BrokLink>}
        />
      )
    }
  </LoadedLate>
)
