import { graphql, type ResultOf } from '../../api/graphql.ts'
import { PROJECT } from '../../ui/navigation/workspace.ts'

const ARTIFACT = graphql('fragment LocatedArtifact on Artifact { id project { ...WorkspaceProject } }', [PROJECT])
const JOB = graphql('fragment LocatedJob on EvaluationJob { id project { ...WorkspaceProject } }', [PROJECT])

export const LOCATE = graphql(
  `
    query Locate($id: ID!) {
      node(id: $id) {
        __typename
        id
        ... on Organization {
          slug
        }
        ...WorkspaceProject
        ...LocatedArtifact
        ... on Provider {
          project {
            ...WorkspaceProject
          }
        }
        ... on Version {
          artifact {
            ...LocatedArtifact
          }
        }
        ... on DatasetItem {
          version {
            id
            artifact {
              ...LocatedArtifact
            }
          }
        }
        ... on EvaluationJob {
          ...LocatedJob
          agentVersion {
            artifact {
              id
            }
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
            ...LocatedJob
          }
        }
        ... on Evidence {
          source: job {
            ...LocatedJob
          }
        }
        ... on Precedent {
          source: job {
            ...LocatedJob
          }
        }
        ... on Decision {
          about: artifact {
            ...LocatedArtifact
          }
        }
        ... on Claim {
          about: artifact {
            ...LocatedArtifact
          }
        }
        ... on Knowledge {
          about: artifact {
            ...LocatedArtifact
          }
        }
        ... on Run {
          job {
            ...LocatedJob
          }
        }
      }
    }
  `,
  [PROJECT, ARTIFACT, JOB],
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
