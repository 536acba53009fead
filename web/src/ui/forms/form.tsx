import clsx from 'clsx'
import { createContext, useRef, useState, type ReactNode } from 'react'
import { problemOf, type Problem } from '../../api/client.ts'
import { Button } from '../button.tsx'
import { ProblemNotice } from './problem.tsx'
import { valuesOf, type Values } from './values.ts'

export const ProblemContext = createContext<Problem | undefined>(undefined)

interface Props {
  submit: string
  action(values: Values): Promise<unknown>
  onCancel?(): void
  danger?: boolean
  /** One button as wide as the form. */
  full?: boolean
  children?: ReactNode
}

/** Keeps what was typed when the server refuses, and shows why. */
export function Form({ submit, action, onCancel, danger, full, children }: Props) {
  const form = useRef<HTMLFormElement>(null)
  const [problem, setProblem] = useState<Problem>()
  const [busy, setBusy] = useState(false)
  async function send(element: HTMLFormElement) {
    setBusy(true)
    setProblem(undefined)
    try {
      await action(valuesOf(element))
    } catch (error) {
      setProblem(problemOf(error))
    }
    setBusy(false)
  }
  return (
    <form
      ref={form}
      className="flex flex-col gap-4"
      // The browser cannot point at a bad field inside a folded section.
      onInvalid={({ target }) => (target as Element).closest('details')?.setAttribute('open', '')}
      onSubmit={(event) => {
        event.preventDefault()
        if (!busy) void send(event.currentTarget)
      }}
    >
      <ProblemContext value={problem}>{children}</ProblemContext>
      {problem && <ProblemNotice problem={problem} retry={() => form.current?.requestSubmit()} />}
      <div className={clsx('flex gap-2', onCancel && 'justify-end')}>
        {onCancel && <Button onClick={onCancel}>Cancel</Button>}
        <Button type="submit" look={danger ? 'danger' : 'primary'} busy={busy} className={clsx(full && 'h-9 w-full')}>
          {submit}
        </Button>
      </div>
    </form>
  )
}
