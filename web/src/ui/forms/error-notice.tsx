import { use, useState } from 'react'
import { mutate, type ApiError } from '../../api/client.ts'
import { graphql } from '../../api/graphql.ts'
import { ActionButton } from '../controls/button.tsx'
import { StatusIcon } from '../display/status.tsx'
import { isRoleAtLeast, WorkspaceContext } from '../navigation/workspace.ts'

export const APPROVE_TARGET = graphql(
  'mutation ApproveTarget($organizationId: ID!, $origin: String!) { approveTarget(organizationId: $organizationId, origin: $origin) { origin } }',
)

export const REQUEST_TARGET = graphql(
  'mutation RequestTarget($organizationId: ID!, $origin: String!, $reason: String) { requestTarget(organizationId: $organizationId, origin: $origin, reason: $reason) { id } }',
)

/** A server error. For a blocked private origin, a platform administrator can approve here, and an admin can ask. */
export function ErrorNotice({ problem: { message, origin }, retry }: { problem: ApiError; retry(): void }) {
  const { me, organization } = use(WorkspaceContext) ?? {}
  const [asked, setAsked] = useState<string>()
  const mayAct = organization && (me?.isPlatformAdmin || isRoleAtLeast(organization.viewerRole, 'ADMIN'))
  const target = mayAct && origin !== undefined ? { organizationId: organization.id, origin } : undefined
  const isAsked = target && asked === origin
  return (
    <div role="alert" className="flex items-start gap-2 rounded-md bg-bad-soft px-3 py-2">
      <StatusIcon tone="bad" className="mt-0.5" />
      <p className="min-w-0 flex-1 whitespace-pre-line wrap-anywhere">
        {target
          ? `${origin} is a private address, which Forge calls only once it is approved for this organization.`
          : message}
        {isAsked && ' Your request is with the platform administrator. See Organization, Private addresses.'}
      </p>
      {target && me?.isPlatformAdmin && (
        <ActionButton small action={() => mutate(APPROVE_TARGET, target, { quiet: true }).then(retry)}>
          Approve and go on
        </ActionButton>
      )}
      {target && !me?.isPlatformAdmin && !isAsked && (
        <ActionButton small action={() => mutate(REQUEST_TARGET, target, { quiet: true }).then(() => setAsked(origin))}>
          Ask for approval
        </ActionButton>
      )}
    </div>
  )
}
