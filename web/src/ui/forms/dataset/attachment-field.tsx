import { ATTACHMENT_FAULTS, MAX_ATTACHMENT_BYTES } from '@broks-forge/sdk/attachments'
import { Disclosure, Field } from '../fields.tsx'
import type { FormValues } from '../values.ts'
import { uploadOnce } from './use-preview.ts'

export async function readAttachmentField(values: FormValues) {
  const files = values.files('attachments')
  const large = files.find(({ size }) => size > MAX_ATTACHMENT_BYTES)
  if (large) throw new Error(`The file "${large.name}" ${ATTACHMENT_FAULTS.tooLarge}.`)
  const attachments = []
  for (const file of files) attachments.push({ uploadId: await uploadOnce(file) })
  return attachments
}

export const AttachmentField = () => (
  <Disclosure title="Images, PDFs and audio">
    <Field name="attachments" label="Files" hint={'A message names each as {"file": "receipt.png"}. Up to 20 MB each.'}>
      {(wiring) => (
        <input
          type="file"
          multiple
          accept="image/*,audio/*,application/pdf"
          className="text-muted file:mr-3 file:rounded-md file:border file:border-edge file:bg-raised file:px-3 file:py-1 file:font-medium file:text-ink"
          {...wiring}
        />
      )}
    </Field>
  </Disclosure>
)
