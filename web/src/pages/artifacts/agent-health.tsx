import { formatDuration, formatPercent, pluralize } from '@broks-forge/sdk/format'
import { HeartPulse } from 'lucide-react'
import { mutate } from '../../api/client.ts'
import { graphql, type ResultOf, type Schema } from '../../api/graphql.ts'
import { useApiQuery } from '../../api/use-api-query.ts'
import { ActionButton } from '../../ui/controls/button.tsx'
import { QueryBoundary } from '../../ui/layout/query-boundary.tsx'
import { EmptyState } from '../../ui/layout/page.tsx'
import { Pager } from '../../ui/controls/pager.tsx'
import { StatusLabel, type StatusDisplay } from '../../ui/display/status.tsx'
import { DataTable } from '../../ui/display/table.tsx'
import { Code, Dash, DescriptionList, RelativeTime } from '../../ui/display/text.tsx'
import { useUrlState } from '../../ui/navigation/url-state.ts'

const HEALTH = graphql(`
  query AgentHealth($id: ID!, $after: String) {
    node(id: $id) {
      ... on Agent {
        health
        availability
        healthIntervalMinutes
        healthUrl
        activeVersion {
          runOn
        }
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

const STATES: Record<Schema<'HealthState'>, StatusDisplay> = {
  UNKNOWN: { tone: 'unknown', word: 'Unknown' },
  HEALTHY: { tone: 'good', word: 'Healthy' },
  DEGRADED: { tone: 'warn', word: 'Degraded' },
  UNHEALTHY: { tone: 'bad', word: 'Unhealthy' },
}

type Agent = Extract<ResultOf<typeof HEALTH>['node'], { health: unknown }>

const Summary = ({ agent: { health, availability, healthIntervalMinutes, lastHealthCheck } }: { agent: Agent }) => (
  <DescriptionList
    rows={[
      ['State', <StatusLabel key="state" {...STATES[health]} />],
      ['Why', lastHealthCheck ? lastHealthCheck.detail : 'The active version has not been checked.'],
      [
        'Availability',
        availability === null ? <Dash key="none" /> : `${formatPercent(availability)} of the checks in 30 days`,
      ],
      [
        'Schedule',
        healthIntervalMinutes
          ? `Every ${pluralize(healthIntervalMinutes, 'minute')}`
          : 'Off. It is turned on under Settings.',
      ],
    ]}
  />
)

function History({ checks }: { checks: Agent['healthChecks'] }) {
  if (checks.totalCount === 0) {
    return (
      <EmptyState icon={HeartPulse} title="No health check yet">
        A check asks whether the agent is up, and spends no tokens.
      </EmptyState>
    )
  }
  return (
    <>
      <DataTable
        label="Health checks"
        rows={checks.nodes}
        keyOf={(check) => checks.nodes.indexOf(check)}
        columns={[
          { title: 'State', cell: ({ state }) => <StatusLabel {...STATES[state]} /> },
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
            cell: ({ latencyMs }) => (latencyMs === null ? <Dash /> : formatDuration(latencyMs)),
          },
          { title: 'By', optional: true, cell: ({ createdBy }) => createdBy?.name ?? 'The schedule' },
          { title: 'When', cell: ({ createdAt }) => <RelativeTime at={createdAt} /> },
        ]}
      />
      <Pager list={checks} />
    </>
  )
}

export function AgentHealth({ id, canCheck }: { id: string; canCheck: boolean }) {
  const [{ after }] = useUrlState()
  return (
    <QueryBoundary read={useApiQuery(HEALTH, { id, after })}>
      {({ node }) =>
        node &&
        'health' in node &&
        (node.activeVersion.runOn === 'CLIENT' && !node.healthUrl ? (
          <EmptyState icon={HeartPulse} title="Its health is not checked">
            Only a runner calls this agent, so the server cannot tell whether it is up. If it has a health URL that the
            server can reach, give it under Settings.
          </EmptyState>
        ) : (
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
        ))
      }
    </QueryBoundary>
  )
}
