import { ScrollText } from 'lucide-react'
import { graphql } from '../../api/graphql.ts'
import { useApiQuery } from '../../api/use-api-query.ts'
import { humanizeName } from '../../ui/display/format.ts'
import { OpenLink } from '../../ui/navigation/links.tsx'
import { QueryBoundary } from '../../ui/layout/query-boundary.tsx'
import { EmptyState } from '../../ui/layout/page.tsx'
import { PagedTable } from '../../ui/display/table.tsx'
import { useUrlState } from '../../ui/navigation/url-state.ts'

const AUDIT_LOG = graphql(`
  query AuditLog($id: ID!, $after: String) {
    organization(id: $id) {
      auditLog(after: $after) {
        totalCount
        pageInfo {
          hasNextPage
          endCursor
        }
        nodes {
          id
          action
          targetId
          targetName
          detail
          actor {
            id
            name
          }
          actorEmail
          project {
            name
          }
          createdAt
        }
      }
    }
  }
`)

const HAS_PAGE = /^(project|provider|evaluation|benchmark|regression-check|(agent|prompt|dataset|profile)(-version)?):/

const nameRoles = (detail: string | null) =>
  detail?.replace(/(?<=\b(?:As|Was|From|to) )(?:OWNER|ADMIN|MEMBER|VIEWER)\b/g, humanizeName)

const dateTimeFormat = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'medium' })

export function AuditLog({ organizationId }: { organizationId: string }) {
  const [{ after }] = useUrlState()
  return (
    <QueryBoundary read={useApiQuery(AUDIT_LOG, { id: organizationId, after })}>
      {({ organization }) =>
        organization?.auditLog.totalCount ? (
          <PagedTable
            label="Audit log"
            list={organization.auditLog}
            columns={[
              {
                title: 'When',
                cell: ({ createdAt }) => (
                  <time dateTime={createdAt} className="text-muted tabular-nums">
                    {dateTimeFormat.format(new Date(createdAt))}
                  </time>
                ),
              },
              {
                title: 'Who',
                cell: ({ actor, actorEmail }) => (
                  <div className="max-w-40 py-1 *:truncate xl:max-w-56">
                    <div title={actor.name}>{actor.name}</div>
                    <div title={actorEmail ?? undefined} className="text-xs text-muted">
                      {actor.id.startsWith('api-key:') && (actorEmail ? 'API key of ' : 'API key')}
                      {actorEmail}
                    </div>
                  </div>
                ),
              },
              { title: 'Action', cell: ({ action }) => humanizeName(action) },
              {
                title: 'Object',
                fit: 'text',
                cell: ({ targetId, targetName }) =>
                  targetId && HAS_PAGE.test(targetId) ? <OpenLink id={targetId}>{targetName}</OpenLink> : targetName,
              },
              {
                title: 'Detail',
                fit: 'text',
                optional: true,
                cell: ({ detail }) => (
                  <span title={nameRoles(detail)} className="text-muted">
                    {nameRoles(detail)}
                  </span>
                ),
              },
              {
                title: 'Project',
                optional: true,
                cell: ({ project }) => <div className="max-w-40 truncate">{project?.name}</div>,
              },
            ]}
          />
        ) : (
          <EmptyState icon={ScrollText} title="Nothing has changed yet">
            Each change to the organization and its projects is listed here, with who made it.
          </EmptyState>
        )
      }
    </QueryBoundary>
  )
}
