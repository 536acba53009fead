import { ArrowUpCircle, Undo2 } from 'lucide-react'
import { mutate } from '../../api/client.ts'
import { graphql } from '../../api/graphql.ts'
import { Button, type ButtonProps } from '../button.tsx'
import { Dialog } from '../dialog.tsx'
import { TextArea } from '../forms/fields.tsx'
import { Form } from '../forms/form.tsx'
import type { VersionRef } from '../links.tsx'
import { toast } from '../toast.tsx'
import { useProject } from '../workspace.ts'
import { PromotionEvidence } from './promotion-evidence.tsx'

const PROMOTE_VERSION = graphql(`
  mutation PromoteVersion($id: ID!, $reason: String) {
    promoteVersion(id: $id, reason: $reason) {
      id
    }
  }
`)

const PROMOTE_JOB = graphql(`
  mutation PromoteJob($id: ID!, $reason: String) {
    promoteEvaluation(id: $id, reason: $reason) {
      id
    }
  }
`)

interface Props extends ButtonProps {
  version: VersionRef
  active: Omit<VersionRef, 'artifact'>
  /** Promotes everything that this job pinned, and records the job as the baseline. */
  job?: { id: string; promptVersion: VersionRef | null }
}

export function Promote({ version, active, job, ...button }: Props) {
  if (!useProject().canEdit) return null
  const isRollback = version.number < active.number
  const verb = version.id === active.id ? 'Make baseline' : isRollback ? 'Roll back' : 'Promote'
  const subject = `${version.artifact.name} v${version.number}`
  const prompt = job?.promptVersion && `, with ${job.promptVersion.artifact.name} v${job.promptVersion.number},`
  return (
    <Dialog
      wide
      title={
        version.id === active.id
          ? `Make this job the baseline of ${subject}`
          : `${verb} ${isRollback ? 'to ' : ''}${subject}`
      }
      about={
        job
          ? `${subject}${prompt ?? ''} will be active, with this job on record as the baseline.`
          : `It replaces v${active.number} as the active version.`
      }
      trigger={
        <Button icon={isRollback ? Undo2 : ArrowUpCircle} {...button}>
          {verb}
        </Button>
      }
    >
      {(close) => (
        <Form
          submit={verb}
          onCancel={close}
          action={async (values) => {
            const reason = values.text('reason')
            await (job
              ? mutate(PROMOTE_JOB, { id: job.id, reason })
              : mutate(PROMOTE_VERSION, { id: version.id, reason }))
            close()
            toast(`${subject} is active.`)
          }}
        >
          <PromotionEvidence id={version.id} />
          <TextArea
            name="reason"
            label="Reason"
            required
            autoFocus
            hint="It is kept word for word, for whoever asks later why this version is active."
          />
        </Form>
      )}
    </Dialog>
  )
}
