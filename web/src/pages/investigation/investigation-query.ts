import { graphql, type ResultOf } from '../../api/graphql.ts'
import { JOB_NAME } from '../../ui/navigation/links.tsx'
import { ACTION, STATEMENT } from '../../ui/diagnosis/statements.tsx'

export const INVESTIGATION = graphql(
  `
    query Investigation($id: ID!) {
      investigation(job: $id) {
        job {
          ...JobName
          status
          promptVersion {
            id
          }
        }
        verdict {
          state
          headline
        }
        answers {
          question
          statements {
            ...Statement
          }
        }
        causes {
          immediate {
            text
          }
          contributing {
            text
          }
          historical {
            text
          }
          relatedChanges {
            text
          }
        }
        timeline(first: 500) {
          totalCount
          nodes {
            at
            kind
            statement {
              ...Statement
            }
          }
        }
        memory {
          ...Statement
        }
        actions {
          ...Action
        }
        followUps {
          question
          about
        }
      }
    }
  `,
  [JOB_NAME, STATEMENT, ACTION],
)

export type InvestigationData = NonNullable<ResultOf<typeof INVESTIGATION>['investigation']>
