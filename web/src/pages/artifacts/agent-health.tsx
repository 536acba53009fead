import { duration, percent, plural } from '@broks-forge/sdk/format'
import { HeartPulse } from 'lucide-react'
import { mutate } from '../../api/client.ts'
import { graphql, type ResultOf, type Schema } from '../../api/graphql.ts'
import { useRead } from '../../api/use-read.ts'
import { ActionButton } from '../../ui/button.tsx'
import { Loaded } from '../../ui/loaded.tsx'
import { Empty } from '../../ui/page.tsx'
import { Pager } from '../../ui/pager.tsx'
import { StateLabel, type State } from '../../ui/state.tsx'
import { Table } from '../../ui/table.tsx'
import { Code, Dash, Facts, Time } from '../../ui/text.tsx'
import { useUrlState } from '../../ui/url-state.ts'

const HEALTH = graphql(`
  query AgentHealth($id: ID!, $after: String) {
    node(id: $id) {
      ... on Agent {
        health
        availability
        healthIntervalMinutes
        lastHealthCheck {
          detail
        }
        healthChecks(first: 25, after: $after) {
          totalCount
          pageInfo {
            hasNextPage
            endCursor
          }
          nodes {
            state
            probe
            httpStatus
            latencyMs
            detail
            createdAt
            createdBy {
              name
            }
            version {
              number
            }
          }
        }
      }
    }
  }
`)

const CHECK = graphql('mutation CheckAgentHealth($id: ID!) { checkAgentHealth(id: $id) { state } }')

const STATES: Record<Schema<'HealthState'>, State> = {
  UNKNOWN: { tone: 'unknown', word: 'Unknown' },
  HEALTHY: { tone: 'good', word: 'Healthy' },
  DEGRADED: { tone: 'warn', word: 'Degraded' },
  UNHEALTHY: { tone: 'bad', word: 'Unhealthy' },
}

type Agent = Extract<ResultOf<typeof HEALTH>['node'], { health: unknown }>

const Summary = ({ agent: { health, availability, healthIntervalMinutes, lastHealthCheck } }: { agent: Agent }) => (
  <Facts
    rows={[
      ['State', <StateLabel key="state" {...STATES[health]} />],
      ['Why', lastHealthCheck ? lastHealthCheck.detail : 'The active version has not been checked.'],
      [
        'Availability',
        availability === null ? <Dash key="none" /> : `${percent(availability)} of the checks in 30 days`,
      ],
      [
        'Schedule',
        healthIntervalMinutes
          ? `Every ${plural(healthIntervalMinutes, 'minute')}`
          : 'Off. It is turned on under Settings.',
      ],
    ]}
  />
)

function History({ checks }: { checks: Agent['healthChecks'] }) {
  if (checks.totalCount === 0) {
    return (
      <Empty icon={HeartPulse} title="No health check yet">
        A check asks whether the agent is up, and spends no tokens.
      </Empty>
    )
  }
  return (
    <>
      <Table
        label="Health checks"
        rows={checks.nodes}
        keyOf={(check) => checks.nodes.indexOf(check)}
        columns={[
          { title: 'State', cell: ({ state }) => <StateLabel {...STATES[state]} /> },
          { title: 'Version', optional: true, cell: ({ version }) => `v${version.number}` },
          {
            title: 'Request',
            fit: 'text',
            cell: ({ probe }) => (
              <span title={probe}>
                <Code>{probe}</Code>
              </span>
            ),
          },
          {
            title: 'Detail',
            fit: 'text',
            cell: ({ detail }) => (
              <span title={detail ?? undefined} className="text-muted">
                {detail}
              </span>
            ),
          },
          { title: 'Status', fit: 'number', cell: ({ httpStatus }) => httpStatus ?? <Dash meaning="No reply" /> },
          {
            title: 'Latency',
            fit: 'number',
            cell: ({ latencyMs }) => (latencyMs === null ? <Dash /> : duration(latencyMs)),
          },
          { title: 'By', optional: true, cell: ({ createdBy }) => createdBy?.name ?? 'The schedule' },
          { title: 'When', cell: ({ createdAt }) => <Time at={createdAt} /> },
        ]}
      />
      <Pager list={checks} />
    </>
  )
}

export function AgentHealth({ id, canCheck }: { id: string; canCheck: boolean }) {
  const [{ after }] = useUrlState()
  return (
    <Loaded read={useRead(HEALTH, { id, after })}>
      {({ node }) =>
        node &&
        'health' in node && (
          <>
            <div className="flex items-start justify-between gap-6">
              <Summary agent={node} />
              {canCheck && (
                <ActionButton icon={HeartPulse} action={() => mutate(CHECK, { id })}>
                  Check now
                </ActionButton>
              )}
            </div>
            <History checks={node.healthChecks} />
          </>
        )
      }
    </Loaded>
  )
}
