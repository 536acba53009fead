import { Inbox, Network } from 'lucide-react'
import { useState } from 'react'
import { graphql } from '../../api/graphql.ts'
import { usePageQuery } from '../../api/use-api-query.ts'
import { QueryBoundary } from '../../ui/layout/query-boundary.tsx'
import { EmptyState, NotFound, PageLayout, Section } from '../../ui/layout/page.tsx'
import { Pager } from '../../ui/controls/pager.tsx'
import { DataTable } from '../../ui/display/table.tsx'
import { Code, RelativeTime } from '../../ui/display/text.tsx'
import { useUrlState } from '../../ui/navigation/url-state.ts'
import { useWorkspace } from '../../ui/navigation/workspace.ts'
import { ApproveOrDecline, APPROVALS, organizationLabel, REQUESTS, RevokeApproval } from './target-actions.tsx'

const TARGETS = graphql(
  `
    query AllTargets($requestsAfter: String, $after: String) {
      targetRequests(after: $requestsAfter) {
        ...Requests
      }
      approvedTargets(after: $after) {
        ...Approvals
      }
    }
  `,
  [APPROVALS, REQUESTS],
)

function AllTargets() {
  const [{ after }] = useUrlState()
  const [requestsAfter, setRequestsAfter] = useState<string>()
  return (
    <QueryBoundary read={usePageQuery(TARGETS, { after, requestsAfter })}>
      {({ targetRequests: requests, approvedTargets: approvals }) => (
        <>
          <Section title="Requests">
            {requests.totalCount === 0 ? (
              <EmptyState icon={Inbox} title="No request is waiting">
                An organization's admins ask on its page, under Private addresses.
              </EmptyState>
            ) : (
              <DataTable
                label="Requests"
                rows={requests.nodes}
                keyOf={({ id }) => id}
                columns={[
                  { title: 'Origin', fit: 'text', cell: ({ origin }) => <Code>{origin}</Code> },
                  { title: 'Organization', fit: 'text', cell: organizationLabel },
                  { title: 'Asked by', fit: 'text', cell: (row) => row.requesterEmail ?? row.createdBy.name },
                  { title: 'Reason', fit: 'text', optional: true, cell: ({ reason }) => reason },
                  { title: 'Asked', cell: ({ createdAt }) => <RelativeTime at={createdAt} /> },
                  { title: 'Actions', fit: 'actions', cell: (request) => <ApproveOrDecline request={request} /> },
                ]}
              />
            )}
            <Pager list={requests} after={requestsAfter} onPage={setRequestsAfter} />
          </Section>
          <Section title="Approvals">
            {approvals.totalCount === 0 ? (
              <EmptyState icon={Network} title="No origin is approved">
                Those in the server's FORGE_ALLOW_TARGETS need no approval, and are not listed.
              </EmptyState>
            ) : (
              <DataTable
                label="Approvals"
                rows={approvals.nodes}
                keyOf={({ organizationId, origin }) => `${organizationId} ${origin}`}
                columns={[
                  { title: 'Origin', fit: 'text', cell: ({ origin }) => <Code>{origin}</Code> },
                  { title: 'Organization', fit: 'text', cell: organizationLabel },
                  { title: 'Approved by', fit: 'text', cell: ({ createdBy }) => createdBy?.name },
                  { title: 'Approved', cell: ({ createdAt }) => createdAt && <RelativeTime at={createdAt} /> },
                  { title: 'Actions', fit: 'actions', cell: (approval) => <RevokeApproval approval={approval} /> },
                ]}
              />
            )}
            <Pager list={approvals} />
          </Section>
        </>
      )}
    </QueryBoundary>
  )
}

export function PlatformTargetsPage() {
  if (!useWorkspace().me.isPlatformAdmin) return <NotFound what="page" />
  return (
    <PageLayout
      title="Private addresses"
      parent="Platform"
      about="Every organization's requests and approvals. Forge calls a private or loopback origin only for an organization that it is approved for."
    >
      <AllTargets />
    </PageLayout>
  )
}
