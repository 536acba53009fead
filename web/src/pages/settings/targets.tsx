import { useState } from 'react'
import { mutate } from '../../api/client.ts'
import { graphql, type FragmentOf } from '../../api/graphql.ts'
import { useApiQuery } from '../../api/use-api-query.ts'
import { ActionButton, AddButton } from '../../ui/controls/button.tsx'
import { FormDialog } from '../../ui/overlays/dialog.tsx'
import { TextArea, TextField } from '../../ui/forms/fields.tsx'
import { APPROVE_TARGET, REQUEST_TARGET } from '../../ui/forms/error-notice.tsx'
import type { FormValues } from '../../ui/forms/values.ts'
import { QueryBoundary } from '../../ui/layout/query-boundary.tsx'
import { Section } from '../../ui/layout/page.tsx'
import { Pager, type PagerProps } from '../../ui/controls/pager.tsx'
import { StatusLabel } from '../../ui/display/status.tsx'
import { DataTable, PagedTable } from '../../ui/display/table.tsx'
import { Code, RelativeTime } from '../../ui/display/text.tsx'
import { useUrlState } from '../../ui/navigation/url-state.ts'
import { useWorkspace } from '../../ui/navigation/workspace.ts'
import { ApproveOrDecline, APPROVALS, REQUESTS, RevokeApproval } from './target-actions.tsx'

const TARGETS = graphql(
  `
    query Targets($id: ID!, $requestsAfter: String, $after: String) {
      organization(id: $id) {
        targetRequests(after: $requestsAfter) {
          ...Requests
        }
        approvedTargets(after: $after) {
          ...Approvals
        }
      }
    }
  `,
  [APPROVALS, REQUESTS],
)

const WITHDRAW = graphql('mutation WithdrawTargetRequest($id: ID!) { withdrawTargetRequest(id: $id) { id } }')

function NewTarget({ organizationId }: { organizationId: string }) {
  const { isPlatformAdmin } = useWorkspace().me
  const title = isPlatformAdmin ? 'Approve an origin' : 'Ask for an origin'
  function send(values: FormValues) {
    const target = { organizationId, origin: values.required('origin') }
    return isPlatformAdmin
      ? mutate(APPROVE_TARGET, target)
      : mutate(REQUEST_TARGET, { ...target, reason: values.text('reason') })
  }
  return (
    <FormDialog
      title={title}
      about={!isPlatformAdmin && 'The platform administrator sees your request, and the answer appears here.'}
      trigger={<AddButton>{title}</AddButton>}
      submit={isPlatformAdmin ? 'Approve' : 'Ask'}
      action={send}
    >
      <TextField name="origin" label="Origin" type="url" required mono placeholder="http://10.0.0.5:8000" />
      {!isPlatformAdmin && <TextArea name="reason" label="Reason" maxLength={500} placeholder="What runs there" />}
    </FormDialog>
  )
}

function Requests(pager: PagerProps & { list: FragmentOf<typeof REQUESTS> }) {
  const { isPlatformAdmin } = useWorkspace().me
  return (
    <PagedTable
      label="Requests"
      {...pager}
      columns={[
        { title: 'Origin', fit: 'text', cell: ({ origin }) => <Code>{origin}</Code> },
        {
          title: 'State',
          cell: ({ declinedAt }) =>
            declinedAt ? <StatusLabel tone="bad" word="Declined" /> : <StatusLabel tone="unknown" word="Waiting" />,
        },
        {
          title: 'Answer',
          fit: 'text',
          cell: ({ declineReason }) => <p className="py-1 whitespace-normal wrap-anywhere">{declineReason}</p>,
        },
        { title: 'Asked by', optional: true, cell: ({ createdBy }) => createdBy.name },
        { title: 'Asked', cell: ({ createdAt }) => <RelativeTime at={createdAt} /> },
        {
          title: 'Actions',
          fit: 'actions',
          cell: (request) =>
            isPlatformAdmin && !request.declinedAt ? (
              <ApproveOrDecline request={request} />
            ) : (
              <ActionButton look="quiet" small action={() => mutate(WITHDRAW, { id: request.id })}>
                {request.declinedAt ? 'Dismiss' : 'Withdraw'}
              </ActionButton>
            ),
        },
      ]}
    />
  )
}

export function Targets({ organizationId }: { organizationId: string }) {
  const { isPlatformAdmin } = useWorkspace().me
  const [{ after }] = useUrlState()
  const [requestsAfter, setRequestsAfter] = useState<string>()
  return (
    <>
      <div className="flex flex-wrap items-center justify-between gap-x-4 gap-y-2">
        <p className="grow basis-64 text-muted">
          Forge calls a private or loopback origin only once a platform administrator has approved it.
        </p>
        <NewTarget organizationId={organizationId} />
      </div>
      <QueryBoundary read={useApiQuery(TARGETS, { id: organizationId, after, requestsAfter })}>
        {({ organization }) =>
          organization && (
            <>
              {organization.targetRequests.totalCount > 0 && (
                <Section title="Requests">
                  <Requests list={organization.targetRequests} after={requestsAfter} onPage={setRequestsAfter} />
                </Section>
              )}
              <Section title="Approvals">
                {organization.approvedTargets.totalCount === 0 ? (
                  <p className="text-muted">None is approved.</p>
                ) : (
                  <DataTable
                    label="Approvals"
                    rows={organization.approvedTargets.nodes}
                    keyOf={({ origin }) => origin}
                    columns={[
                      { title: 'Origin', fit: 'text', cell: ({ origin }) => <Code>{origin}</Code> },
                      { title: 'Approved by', cell: ({ createdBy }) => createdBy?.name },
                      { title: 'Approved', cell: ({ createdAt }) => createdAt && <RelativeTime at={createdAt} /> },
                      {
                        title: 'Actions',
                        fit: 'actions',
                        cell: (approval) => isPlatformAdmin && <RevokeApproval approval={approval} />,
                      },
                    ]}
                  />
                )}
                <Pager list={organization.approvedTargets} />
              </Section>
            </>
          )
        }
      </QueryBoundary>
    </>
  )
}
