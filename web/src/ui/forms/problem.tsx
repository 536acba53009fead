import { use } from 'react'
import { mutate, type Problem } from '../../api/client.ts'
import { graphql } from '../../api/graphql.ts'
import { ActionButton } from '../button.tsx'
import { StateIcon } from '../state.tsx'
import { WorkspaceContext } from '../workspace.ts'

const APPROVE = graphql(`
  mutation ApproveTarget($organizationId: ID!, $origin: String!) {
    approveTarget(organizationId: $organizationId, origin: $origin) {
      origin
    }
  }
`)

/** A refusal. If it is the outbound guard's, a platform administrator can lift it here with one click. */
export function ProblemNotice({ problem: { message, origin }, retry }: { problem: Problem; retry(): void }) {
  const workspace = use(WorkspaceContext)
  const organizationId = workspace?.me.isPlatformAdmin ? workspace.project?.organization.id : undefined
  const canApprove = origin !== undefined && organizationId !== undefined
  return (
    <div role="alert" className="flex items-start gap-2 rounded-md bg-bad-soft px-3 py-2">
      <StateIcon tone="bad" className="mt-0.5" />
      <p className="min-w-0 flex-1 whitespace-pre-line wrap-anywhere">
        {canApprove
          ? `${origin} is a private address, which Forge calls only once it is approved for this organization.`
          : message}
      </p>
      {canApprove && (
        <ActionButton small action={() => mutate(APPROVE, { organizationId, origin }, { quiet: true }).then(retry)}>
          Approve and go on
        </ActionButton>
      )}
    </div>
  )
}
