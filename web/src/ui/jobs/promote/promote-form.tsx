import { toApiError } from '../../../api/client.ts'
import { TextArea } from '../../forms/fields.tsx'
import { ActionForm } from '../../forms/form.tsx'
import { useReplacedVersion } from '../../forms/replaced-version.tsx'
import type { FormValues } from '../../forms/values.ts'
import { toast } from '../../overlays/toast.tsx'
import { PromotionEvidence } from './promotion-evidence.tsx'
import { TopUpFields, useTopUp } from './top-up-fields.tsx'

interface FormProps {
  verb: string
  /** The ids of the active versions on screen: the artifact's own, and that of a job's prompt. */
  replaced: [own: string, prompt: string | undefined]
  promote(why: { reason: string | undefined; previous: string[] }): Promise<void>
  /** The job that is promoted, which the form may ask to top up. */
  jobId: string | undefined
  close(): void
  /** The versions whose evidence is shown. */
  versionIds: string[]
}

export function PromoteForm({ verb, replaced, promote, jobId, close, versionIds }: FormProps) {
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
      {versionIds.map((id) => (
        <PromotionEvidence key={id} id={id} />
      ))}
      {jobId && <TopUpFields id={jobId} isOffer />}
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
