import { ArrowUpCircle, Undo2 } from 'lucide-react'
import type { ReactNode } from 'react'
import { mutate, toApiError } from '../../../api/client.ts'
import { graphql } from '../../../api/graphql.ts'
import { Button, type ButtonProps } from '../../controls/button.tsx'
import { Dialog } from '../../overlays/dialog.tsx'
import { TextArea } from '../../forms/fields.tsx'
import { ActionForm } from '../../forms/form.tsx'
import { useReplacedVersion } from '../../forms/replaced-version.tsx'
import type { FormValues } from '../../forms/values.ts'
import type { VersionRef } from '../../navigation/links.tsx'
import { toast } from '../../overlays/toast.tsx'
import { useProject } from '../../navigation/workspace.ts'
import { PromotionEvidence } from './promotion-evidence.tsx'
import { TopUpFields, useTopUp } from './top-up-fields.tsx'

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

interface FormProps {
  verb: string
  /** The ids of the active versions on screen: the artifact's own, and that of a job's prompt. */
  replaced: [own: string, prompt: string | undefined]
  promote(why: { reason: string | undefined; previous: string[] }): Promise<void>
  /** The job that is promoted, which the form may ask to top up. */
  jobId: string | undefined
  close(): void
  children: ReactNode
}

function PromoteForm({ verb, replaced, promote, jobId, close, children }: FormProps) {
  const topUp = useTopUp()
  const own = useReplacedVersion(replaced[0])
  const prompt = useReplacedVersion(replaced[1])
  const previous = [own.id ?? [], prompt.id ?? []].flat()
  async function submit(values: FormValues) {
    // The browser takes spaces for an answer, and the server does not.
    await promote({ reason: values.text('reason') ?? values.raw('reason'), previous })
    // The promotion stands, so a refused top-up must not leave its form open.
    if (jobId && values.flag('topUp'))
      await topUp(jobId, values).catch((error: unknown) =>
        toast(`It is promoted, and not topped up. ${toApiError(error).message}`, 'bad'),
      )
    close()
  }
  return (
    <ActionForm submit={verb} onCancel={close} action={submit}>
      {children}
      <TextArea
        name="reason"
        label="Reason"
        required
        autoFocus
        hint="It is kept word for word, for whoever asks later why this version is active."
      />
      {own.conflict}
      {prompt.conflict}
    </ActionForm>
  )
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
        <PromoteForm
          verb={verb}
          replaced={[active.id, job?.promptVersion?.artifact.activeVersion.id]}
          jobId={job?.id}
          close={close}
          promote={async (why) => {
            await (job
              ? mutate(PROMOTE_JOB, { id: job.id, ...why })
              : mutate(PROMOTE_VERSION, { id: version.id, ...why }))
            toast(
              subject ? `${subject} ${moves.length > 1 ? 'are' : 'is'} active.` : `This job is the baseline of ${own}.`,
            )
          }}
        >
          {(moves.length > 0 ? moves.flatMap((move) => move.versionId ?? []) : [version.id]).map((id) => (
            <PromotionEvidence key={id} id={id} />
          ))}
          {job && <TopUpFields id={job.id} isOffer />}
        </PromoteForm>
      )}
    </Dialog>
  )
}
