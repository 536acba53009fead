import { ArrowUpCircle, Undo2 } from 'lucide-react'
import { lazy, Suspense } from 'react'
import { mutate } from '../../../api/client.ts'
import { explainChunkLoadError } from '../../../api/fetch-server.ts'
import { graphql } from '../../../api/graphql.ts'
import { Button, type ButtonProps } from '../../controls/button.tsx'
import { Skeleton } from '../../layout/query-boundary.tsx'
import { Dialog } from '../../overlays/dialog.tsx'
import type { VersionRef } from '../../navigation/links.tsx'
import { toast } from '../../overlays/toast.tsx'
import { useProject } from '../../navigation/workspace.ts'

const PromoteForm = lazy(() =>
  import('./promote-form.tsx').then((form) => ({ default: form.PromoteForm }), explainChunkLoadError),
)

const PROMOTE_VERSION = graphql(`
  mutation PromoteVersion($id: ID!, $reason: String, $previous: [ID!]) {
    promoteVersion(id: $id, reason: $reason, previousVersionIds: $previous) {
      id
    }
  }
`)

const PROMOTE_JOB = graphql(`
  mutation PromoteJob($id: ID!, $reason: String, $previous: [ID!]) {
    promoteEvaluation(id: $id, reason: $reason, previousVersionIds: $previous) {
      id
    }
  }
`)

interface Props extends ButtonProps {
  /** Without an `activation` it was never active, so going to it is no rollback. */
  version: VersionRef & { activation?: object | null }
  active: Omit<VersionRef, 'artifact'>
  /** The button says what will move, where the page around it does not. */
  isNamed?: boolean
  /** Promotes everything that this job ran, and records the job as the baseline. */
  job?: {
    id: string
    promptVersion: { artifact: { activeVersion: { id: string } } } | null
    promotionMoves: { subject: string; isRollback: boolean; versionId: string | null }[]
  }
}

export function PromoteDialog({ version, active, job, isNamed, ...button }: Props) {
  if (!useProject().canEdit) return null
  const own = `${version.artifact.name} v${version.number}`
  const moves = job?.promotionMoves ?? [
    { subject: own, versionId: version.id, isRollback: version.number < active.number && Boolean(version.activation) },
  ]
  const subject = moves.map((move) => move.subject).join(' and ')
  const isRollback = moves.length > 0 && moves.every((move) => move.isRollback)
  const verb = moves.length === 0 ? 'Make baseline' : isRollback ? 'Roll back' : 'Promote'
  const title =
    moves.length === 0 ? `Make this job the baseline of ${own}` : `${verb} ${isRollback ? 'to ' : ''}${subject}`
  return (
    <Dialog
      wide
      title={title}
      about={
        job
          ? `${subject ? `${subject} will be active` : 'All that it ran is active already'}, with this job on record as the baseline.`
          : `It replaces v${active.number} as the active version.`
      }
      trigger={
        <Button icon={isRollback ? Undo2 : ArrowUpCircle} {...button}>
          {isNamed && moves.length > 0 ? title : verb}
        </Button>
      }
    >
      {(close) => (
        <Suspense fallback={<Skeleton />}>
          <PromoteForm
            versionIds={moves.length > 0 ? moves.flatMap((move) => move.versionId ?? []) : [version.id]}
            verb={verb}
            replaced={[active.id, job?.promptVersion?.artifact.activeVersion.id]}
            jobId={job?.id}
            close={close}
            promote={async (why) => {
              await (job
                ? mutate(PROMOTE_JOB, { id: job.id, ...why })
                : mutate(PROMOTE_VERSION, { id: version.id, ...why }))
              toast(
                subject
                  ? `${subject} ${moves.length > 1 ? 'are' : 'is'} active.`
                  : `This job is the baseline of ${own}.`,
              )
            }}
          />
        </Suspense>
      )}
    </Dialog>
  )
}
