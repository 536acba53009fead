import { useState, type ReactNode } from 'react'
import { Button } from '../button.tsx'
import { toast } from '../toast.tsx'
import { Form } from './form.tsx'
import type { Values } from './values.ts'

interface Props {
  revision: number
  save(values: Values, revision: number): Promise<{ revision: number }>
  children: ReactNode
}

/** Saves against the revision that its fields were filled from. A later read must not make a stale form look fresh. */
export function EditForm({ revision, save, children }: Props) {
  const [filled, setFilled] = useState({ key: 0, revision })
  const [isSaving, setSaving] = useState(false)
  async function submit(values: Values) {
    setSaving(true)
    const saved = await save(values, filled.revision).finally(() => setSaving(false))
    setFilled({ ...filled, revision: saved.revision })
    toast('Saved.')
  }
  return (
    <Form key={filled.key} submit="Save" action={submit}>
      {children}
      {revision > filled.revision && !isSaving && (
        <p className="flex items-center justify-between gap-2 rounded-md bg-warn-soft px-3 py-2">
          Someone has changed this since you opened it.
          <Button small onClick={() => setFilled({ key: filled.key + 1, revision })}>
            Load their changes
          </Button>
        </p>
      )}
    </Form>
  )
}
