import { use, useEffect, useState, type ReactNode } from 'react'
import { graphql } from '../../api/graphql.ts'
import { useApiQuery } from '../../api/use-api-query.ts'
import { Button } from '../controls/button.tsx'
import { StatusIcon } from '../display/status.tsx'
import { FormErrorContext, useFormStatus } from './form.tsx'

interface Props {
  /** The ways to resolve it, keyed by their buttons' labels. */
  choices?: Record<string, () => void>
  children: ReactNode
}

/** A notice in a form, that what it edits has changed since it was opened. What was typed stays. */
export function ConflictNotice({ choices = {}, children }: Props) {
  const { isBusy, clearProblem, countConflicts } = useFormStatus()
  const hasChoices = Object.keys(choices).length > 0
  useEffect(() => {
    if (!hasChoices) return undefined
    countConflicts((open) => open + 1)
    return () => countConflicts((open) => open - 1)
  }, [hasChoices, countConflicts])
  // The change may be the form's own, whose reply is yet to come or was lost.
  if (isBusy || use(FormErrorContext)?.code === 'UNAVAILABLE') return null
  return (
    <div role="status" className="flex items-start gap-2 rounded-md bg-warn-soft px-3 py-2">
      <StatusIcon tone="warn" className="mt-0.5" />
      <div className="flex min-w-0 flex-1 flex-col gap-2 wrap-anywhere">
        {children}
        <div className="flex flex-wrap gap-2 empty:hidden">
          {Object.entries(choices).map(([label, choose]) => (
            <Button
              key={label}
              small
              onClick={({ currentTarget: { form } }) => {
                clearProblem()
                choose()
                form?.querySelector<HTMLElement>('[type=submit]')?.focus()
              }}
            >
              {label}
            </Button>
          ))}
        </div>
      </div>
    </div>
  )
}

export const CONFLICT_MESSAGE =
  'Someone has changed this since you opened it. If you keep yours, saving replaces their changes.'

const REVISION = graphql(
  'query Revision($id: ID!) { node(id: $id) { ... on Provider { revision } ... on Benchmark { revision } ... on RegressionCheck { revision } } }',
)

/** For a form in a dialog: the revision to save against, and a notice to show in the form once that is stale. */
export function useRevision(opened: { id: string; revision: number } | undefined, notice = CONFLICT_MESSAGE) {
  const [revision, setRevision] = useState(opened?.revision ?? 0)
  const node = useApiQuery(REVISION, { id: opened?.id ?? '' }, { pause: !opened }).data?.node
  const latest = node && 'revision' in node ? node.revision : revision
  const conflict = latest > revision && (
    <ConflictNotice choices={{ 'Keep mine': () => setRevision(latest) }}>{notice}</ConflictNotice>
  )
  return { revision, conflict }
}
