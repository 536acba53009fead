import { graphql, type ResultOf } from '../../api/graphql.ts'
import { PROJECT } from '../../ui/navigation/workspace.ts'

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

export type LocatedNode = NonNullable<ResultOf<typeof LOCATE>['node']>

export function getNodeProject(node: LocatedNode) {
  if (node.__typename === 'Project') return node
  if ('project' in node) return node.project
  if ('artifact' in node) return node.artifact.project
  if ('version' in node) return node.version.artifact.project
  if ('source' in node) return node.source.project
  if ('about' in node) return node.about.project
  return 'job' in node ? node.job.project : undefined
}
