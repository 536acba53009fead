import { graphql, type ResultOf } from '../../api/graphql.ts'
import { JOB_NAME } from '../../ui/navigation/links.tsx'
import { ACTION, STATEMENT } from '../../ui/diagnosis/statements.tsx'
import { CHANGE } from '../../ui/record/changes.tsx'
import { EXAMPLE } from './examples.tsx'

export const INVESTIGATION = graphql(
  `
    query Investigation($id: ID!) {
      investigation(job: $id) {
        job {
          ...JobName
          status
          part {
            description
          }
          promptVersion {
            id
          }
          datasetVersion {
            id
            artifact {
              id
            }
          }
        }
        verdict {
          state
        }
        summary {
          cause {
            ...Statement
          }
          confidence
          outcome
          earlier {
            id
            title
            job {
              createdAt
              datasetVersion {
                id
                artifact {
                  id
                }
              }
            }
            changes {
              ...ExplainedChange
            }
          }
          changeNotes {
            ...Statement
          }
          symptoms {
            ...Statement
          }
        }
        examples {
          ...Example
        }
        answers {
          question
          statements {
            ...Statement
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
          target {
            id
            kind
          }
        }
        followUps {
          question
          about
        }
      }
    }
  `,
  [JOB_NAME, STATEMENT, ACTION, CHANGE, EXAMPLE],
)

export type InvestigationData = NonNullable<ResultOf<typeof INVESTIGATION>['investigation']>
