import { graphql, type FragmentOf } from '../../api/graphql.ts'
import { AGENT_SETTINGS } from '../../ui/forms/agent/agent-settings.ts'
import { SIMULATOR_SETTINGS } from '../../ui/forms/evaluation/simulator-settings.ts'

export const VERSION_DETAIL = graphql(
  `
    fragment VersionDetail on Version {
      __typename
      id
      number
      notes
      isActive
      createdAt
      createdBy {
        name
      }
      activation {
        isRollback
        at
        actor {
          name
        }
        replaced {
          id
        }
      }
      artifact {
        id
        name
      }
      ... on AgentVersion {
        ...AgentSettings
      }
      ... on PromptVersion {
        template
        messages {
          role
          content
        }
        variables
      }
      ... on DatasetVersion {
        itemCount
        expectedCount
        checkedCount
        hiddenRows
        inputColumn
        expectedColumn
        roles {
          turns {
            count
          }
          goal {
            count
          }
        }
        columns {
          name
          count
        }
      }
      ... on ProfileVersion {
        passThreshold
        simulator {
          ...SimulatorSettings
        }
        metrics {
          type
          label
          weight
          options
        }
      }
    }
  `,
  [AGENT_SETTINGS, SIMULATOR_SETTINGS],
)

export type VersionDetail = FragmentOf<typeof VERSION_DETAIL>
export type VersionOfType<Name extends VersionDetail['__typename']> = Extract<VersionDetail, { __typename: Name }>
