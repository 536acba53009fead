import { useState, type ReactNode } from 'react'
import { toast } from '../overlays/toast.tsx'
import { CONFLICT_MESSAGE, ConflictNotice } from './conflict.tsx'
import { ActionForm } from './form.tsx'
import type { FormValues } from './values.ts'

interface Props {
  revision: number
  save(values: FormValues, revision: number): Promise<{ revision: number }>
  children: ReactNode
}

/** Saves against the revision that its fields were filled from. A later read must not make a stale form look fresh. */
export function EditForm({ revision, save, children }: Props) {
  const [filled, setFilled] = useState({ key: 0, revision })
  async function submit(values: FormValues) {
    const saved = await save(values, filled.revision)
    setFilled({ ...filled, revision: saved.revision })
    toast('Saved.')
  }
  const choices = {
    'Keep mine': () => setFilled({ ...filled, revision }),
    'Load their changes': () => setFilled({ key: filled.key + 1, revision }),
  }
  return (
    <ActionForm key={filled.key} submit="Save" action={submit}>
      {children}
      {revision > filled.revision && <ConflictNotice choices={choices}>{CONFLICT_MESSAGE}</ConflictNotice>}
    </ActionForm>
  )
}
