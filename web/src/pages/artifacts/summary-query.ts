import { graphql, type ResultOf } from '../../api/graphql.ts'
import { GATE_RULES } from '../../ui/forms/evaluation/gate-rules.ts'
import { VERSION_REF } from '../../ui/navigation/links.tsx'

const JOB = graphql(
  `
    fragment MeasuredJob on EvaluationJob {
      id
      status
      agentVersion {
        ...VersionRef
      }
      promptVersion {
        ...VersionRef
      }
      datasetVersion {
        ...VersionRef
      }
      summary {
        unscored
        passRate
        passRateInterval {
          low
          high
        }
      }
    }
  `,
  [VERSION_REF],
)

export const SUMMARY = graphql(
  `
    query ArtifactSummary($id: ID!, $series: String) {
      artifactSummary(id: $id) {
        decidingJobs {
          ...MeasuredJob
          completedAt
        }
        nextStep {
          kind
          reason
          question
          versions {
            ...VersionRef
            activation {
              id
            }
            ... on AgentVersion {
              runOn
            }
            ... on ProfileVersion {
              metrics {
                type
              }
            }
            owner: artifact {
              activeVersion {
                id
                number
              }
            }
          }
          job {
            ...MeasuredJob
            agentVersion {
              model
            }
            profileVersion {
              ...VersionRef
            }
            gate {
              ...GateRules
            }
            model
            concurrency
            trials
            maxTrials
            retries
            timeoutMs
            spanWaitMs
            maxCostUsd
            slices
            runner {
              callsAgent
            }
          }
        }
        history(series: $series) {
          chosen {
            key
            jobCount
          }
          series {
            key
            agent {
              distinctName
            }
            dataset {
              distinctName
            }
            profile {
              distinctName
            }
          }
          events {
            at
            line
            job {
              ...MeasuredJob
            }
            decision {
              id
              isRollback
              headline
              rationale
              actor {
                name
              }
              version {
                ...VersionRef
              }
            }
          }
        }
      }
    }
  `,
  [GATE_RULES, JOB, VERSION_REF],
)

export type Summary = NonNullable<ResultOf<typeof SUMMARY>['artifactSummary']>
