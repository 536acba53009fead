// Approving, declining and revoking a private origin, on an organization's page and on the platform administrator's.
import { mutate } from '../../api/client.ts'
import { graphql, type FragmentOf } from '../../api/graphql.ts'
import { Button } from '../../ui/controls/button.tsx'
import { ConfirmDialog, FormDialog } from '../../ui/overlays/dialog.tsx'
import { TextArea } from '../../ui/forms/fields.tsx'
import { APPROVE_TARGET } from '../../ui/forms/error-notice.tsx'
import { Code, DescriptionList } from '../../ui/display/text.tsx'
import { toast } from '../../ui/overlays/toast.tsx'

export const APPROVALS = graphql(`
  fragment Approvals on ApprovedTargetConnection {
    totalCount
    pageInfo {
      hasNextPage
      endCursor
    }
    nodes {
      origin
      organizationId
      organizationName
      organizationSlug
      createdAt
      createdBy {
        name
      }
    }
  }
`)

export const REQUESTS = graphql(`
  fragment Requests on TargetRequestConnection {
    totalCount
    pageInfo {
      hasNextPage
      endCursor
    }
    nodes {
      id
      origin
      organizationId
      organizationName
      organizationSlug
      reason
      createdAt
      createdBy {
        name
      }
      requesterEmail
      declinedAt
      declineReason
    }
  }
`)

const REVOKE = graphql(
  'mutation RevokeTarget($organizationId: ID!, $origin: String!) { revokeTarget(organizationId: $organizationId, origin: $origin) { origin } }',
)
const DECLINE = graphql(
  'mutation DeclineTargetRequest($id: ID!, $reason: String) { declineTargetRequest(id: $id, reason: $reason) { id } }',
)

type Approval = FragmentOf<typeof APPROVALS>['nodes'][number]
type Request = FragmentOf<typeof REQUESTS>['nodes'][number]

/** Two organizations may have one name. */
export const organizationLabel = (target: Approval | Request) =>
  `${target.organizationName} (${target.organizationSlug})`

const TargetFacts = ({ target }: { target: Approval | Request }) => (
  <DescriptionList
    rows={[
      ['Origin', <Code>{target.origin}</Code>],
      ['Organization', organizationLabel(target)],
      ['Asked by', 'id' in target && [target.createdBy.name, target.requesterEmail].filter(Boolean).join(', ')],
      ['Their reason', 'id' in target && target.reason],
    ]}
  />
)

const rowButton = (verb: string, { origin, organizationName }: Approval | Request) => (
  <Button look="quiet" small aria-label={`${verb} ${origin} for ${organizationName}`}>
    {verb}
  </Button>
)

export const RevokeApproval = ({ approval }: { approval: Approval }) => (
  <ConfirmDialog
    title="Revoke this approval?"
    about="Agents and providers at this origin can no longer be called, and their running jobs stop."
    verb="Revoke"
    action={() => mutate(REVOKE, { organizationId: approval.organizationId, origin: approval.origin })}
    trigger={rowButton('Revoke', approval)}
  >
    <TargetFacts target={approval} />
  </ConfirmDialog>
)

export function ApproveOrDecline({ request }: { request: Request }) {
  const { id, organizationId, origin } = request
  return (
    <>
      <FormDialog
        title="Approve this origin?"
        about="The organization's members can then have the server send any request to it, and read the replies."
        trigger={rowButton('Approve', request)}
        submit="Approve"
        action={async () => {
          await mutate(APPROVE_TARGET, { organizationId, origin })
          toast(`${origin} is approved for ${request.organizationName}.`)
        }}
      >
        <TargetFacts target={request} />
      </FormDialog>
      <FormDialog
        title="Decline this request?"
        trigger={rowButton('Decline', request)}
        danger
        submit="Decline"
        action={(values) => mutate(DECLINE, { id, reason: values.text('reason') })}
      >
        <TargetFacts target={request} />
        <TextArea name="reason" label="Reason" maxLength={500} hint="The organization's admins will see it." />
      </FormDialog>
    </>
  )
}
