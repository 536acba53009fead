import { graphql } from '../../api/graphql.ts'
import { PROJECT } from '../../ui/workspace.ts'

export const LOCATE = graphql(
  `
    query Locate($id: ID!) {
      node(id: $id) {
        __typename
        id
        ... on Organization {
          slug
        }
        ... on Project {
          ...WorkspaceProject
        }
        ... on Artifact {
          project {
            ...WorkspaceProject
          }
        }
        ... on Provider {
          project {
            ...WorkspaceProject
          }
        }
        ... on Version {
          artifact {
            id
            project {
              ...WorkspaceProject
            }
          }
        }
        ... on DatasetItem {
          version {
            id
            artifact {
              id
              project {
                ...WorkspaceProject
              }
            }
          }
        }
        ... on EvaluationJob {
          agentVersion {
            artifact {
              id
            }
          }
          project {
            ...WorkspaceProject
          }
        }
        ... on Benchmark {
          project {
            ...WorkspaceProject
          }
        }
        ... on RegressionCheck {
          project {
            ...WorkspaceProject
          }
        }
        ... on Report {
          project {
            ...WorkspaceProject
          }
        }
        ... on Model {
          project {
            ...WorkspaceProject
          }
        }
        ... on Observation {
          source: job {
            project {
              ...WorkspaceProject
            }
          }
        }
        ... on Evidence {
          source: job {
            project {
              ...WorkspaceProject
            }
          }
        }
        ... on Precedent {
          source: job {
            project {
              ...WorkspaceProject
            }
          }
        }
        ... on Decision {
          about: artifact {
            project {
              ...WorkspaceProject
            }
          }
        }
        ... on Claim {
          about: artifact {
            project {
              ...WorkspaceProject
            }
          }
        }
        ... on Knowledge {
          about: artifact {
            project {
              ...WorkspaceProject
            }
          }
        }
        ... on Run {
          job {
            id
            project {
              ...WorkspaceProject
            }
          }
        }
      }
    }
  `,
  [PROJECT],
)
