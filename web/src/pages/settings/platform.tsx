import { Inbox, Network } from 'lucide-react'
import { useState } from 'react'
import { graphql } from '../../api/graphql.ts'
import { usePageRead } from '../../api/use-read.ts'
import { Loaded } from '../../ui/loaded.tsx'
import { Empty, Missing, Page, Section } from '../../ui/page.tsx'
import { Pager } from '../../ui/pager.tsx'
import { Table } from '../../ui/table.tsx'
import { Code, Time } from '../../ui/text.tsx'
import { useUrlState } from '../../ui/url-state.ts'
import { useWorkspace } from '../../ui/workspace.ts'
import { Answer, APPROVALS, organizationLabel, REQUESTS, Revoke } from './target-actions.tsx'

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
    <Loaded read={usePageRead(TARGETS, { after, requestsAfter })}>
      {({ targetRequests: requests, approvedTargets: approvals }) => (
        <>
          <Section title="Requests">
            {requests.totalCount === 0 ? (
              <Empty icon={Inbox} title="No request is waiting">
                An organization's admins ask on its page, under Private addresses.
              </Empty>
            ) : (
              <Table
                label="Requests"
                rows={requests.nodes}
                keyOf={({ id }) => id}
                columns={[
                  { title: 'Origin', fit: 'text', cell: ({ origin }) => <Code>{origin}</Code> },
                  { title: 'Organization', fit: 'text', cell: organizationLabel },
                  { title: 'Asked by', fit: 'text', cell: (row) => row.requesterEmail ?? row.createdBy.name },
                  { title: 'Reason', fit: 'text', optional: true, cell: ({ reason }) => reason },
                  { title: 'Asked', cell: ({ createdAt }) => <Time at={createdAt} /> },
                  { title: 'Actions', fit: 'actions', cell: (request) => <Answer request={request} /> },
                ]}
              />
            )}
            <Pager list={requests} after={requestsAfter} onPage={setRequestsAfter} />
          </Section>
          <Section title="Approvals">
            {approvals.totalCount === 0 ? (
              <Empty icon={Network} title="No origin is approved">
                Those in the server's FORGE_ALLOW_TARGETS need no approval, and are not listed.
              </Empty>
            ) : (
              <Table
                label="Approvals"
                rows={approvals.nodes}
                keyOf={({ organizationId, origin }) => `${organizationId} ${origin}`}
                columns={[
                  { title: 'Origin', fit: 'text', cell: ({ origin }) => <Code>{origin}</Code> },
                  { title: 'Organization', fit: 'text', cell: organizationLabel },
                  { title: 'Approved by', fit: 'text', cell: ({ createdBy }) => createdBy?.name },
                  { title: 'Approved', cell: ({ createdAt }) => createdAt && <Time at={createdAt} /> },
                  { title: 'Actions', fit: 'actions', cell: (approval) => <Revoke approval={approval} /> },
                ]}
              />
            )}
            <Pager list={approvals} />
          </Section>
        </>
      )}
    </Loaded>
  )
}

export function PlatformTargetsPage() {
  if (!useWorkspace().me.isPlatformAdmin) return <Missing what="page" />
  return (
    <Page
      title="Private addresses"
      parent="Platform"
      about="Every organization's requests and approvals. Forge calls a private or loopback origin only for an organization that it is approved for."
    >
      <AllTargets />
    </Page>
  )
}
