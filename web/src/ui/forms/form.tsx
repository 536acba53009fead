import clsx from 'clsx'
import { createContext, use, useEffect, useRef, useState, type ReactNode } from 'react'
import { Button } from '../controls/button.tsx'
import { useUnsavedChanges, type DiscardWarning } from '../navigation/unsaved-changes.ts'
import { ErrorNotice } from './error-notice.tsx'
import { placeProblem, type FormProblem } from './place-problem.ts'
import { readFormValues, type FormValues } from './values.ts'

export const FormErrorContext = createContext<FormProblem | undefined>(undefined)

const StatusContext = createContext({
  isBusy: false,
  clearProblem() {},
  countConflicts(_change: (open: number) => number) {},
  /** The first of them is shown in place of the submit button. */
  setSubstitutes(_change: (shown: ReactNode[]) => ReactNode[]) {},
})

export const useFormStatus = () => use(StatusContext)

interface Props {
  submit: string
  action(values: FormValues): Promise<unknown>
  onCancel?(): void
  danger?: boolean
  /** One button as wide as the form. */
  full?: boolean
  /** What is typed into it may be discarded without asking. */
  disposable?: boolean
  children?: ReactNode
}

const UNSAVED_WARNING: DiscardWarning = {
  title: 'Discard what you entered?',
  about: 'It has not been saved.',
  stay: 'Keep editing',
  leave: 'Discard',
}

const IN_FLIGHT_WARNING: DiscardWarning = {
  title: 'Leave before the server answers?',
  about: 'It may be carried out all the same, and you will not see the answer.',
  stay: 'Wait',
  leave: 'Leave',
  isBeingSaved: true,
}

/** The server's advice on a conflict is for programs, and the form has its own ways to resolve one. */
const CHOOSE_FIRST = 'Nothing was saved. First choose how to go on, in the notice above.'

const serializeForm = (form: HTMLFormElement | null) =>
  JSON.stringify([...new FormData(form ?? undefined)], (_key, value) => (value instanceof File ? value.name : value))

/** Keeps what was typed when the server refuses, and shows why. Nothing but Cancel discards it without a question. */
export function ActionForm({ submit, action, onCancel, danger, full, disposable, children }: Props) {
  const form = useRef<HTMLFormElement>(null)
  const [problem, setProblem] = useState<FormProblem>()
  const [isBusy, setBusy] = useState(false)
  const [conflicts, countConflicts] = useState(0)
  const [[substitute], setSubstitutes] = useState<ReactNode[]>([])
  // Not state: an action may navigate before the next render.
  const draft = useRef({ saved: '', isEdited: false, isSent: false })
  useEffect(() => void (draft.current.saved = serializeForm(form.current)), [])
  useUnsavedChanges(() => {
    const { saved, isEdited, isSent } = draft.current
    if (isSent) return IN_FLIGHT_WARNING
    return isEdited && !disposable && serializeForm(form.current) !== saved ? UNSAVED_WARNING : undefined
  })
  async function send(element: HTMLFormElement) {
    const content = serializeForm(element)
    draft.current.isSent = true
    setBusy(true)
    setProblem(undefined)
    try {
      await action(readFormValues(element))
      draft.current.saved = content
    } catch (error) {
      setProblem(placeProblem(error, element))
    }
    draft.current.isSent = false
    setBusy(false)
  }
  return (
    <form
      ref={form}
      className="flex flex-col gap-4"
      // The browser cannot point at a bad field inside a folded section.
      onInvalid={({ target }) => (target as Element).closest('details')?.setAttribute('open', '')}
      // A choice from a list is made again in a moment, and lists also change as they load.
      onChange={({ target }) => void (draft.current.isEdited ||= !(target instanceof HTMLSelectElement))}
      onSubmit={(event) => {
        event.preventDefault()
        if (!isBusy && !substitute) void send(event.currentTarget)
      }}
    >
      <StatusContext value={{ isBusy, clearProblem: () => setProblem(undefined), countConflicts, setSubstitutes }}>
        <FormErrorContext value={problem}>{children}</FormErrorContext>
      </StatusContext>
      {problem && !problem.isPlaced && (
        <ErrorNotice
          problem={problem.code === 'CONFLICT' && conflicts > 0 ? { ...problem, message: CHOOSE_FIRST } : problem}
          retry={() => form.current?.requestSubmit()}
        />
      )}
      {substitute}
      <div className={clsx('flex gap-2', onCancel && 'justify-end')}>
        {onCancel && <Button onClick={onCancel}>Cancel</Button>}
        {!substitute && (
          <Button
            type="submit"
            look={danger ? 'danger' : 'primary'}
            busy={isBusy}
            className={clsx(full && 'h-9 w-full')}
          >
            {submit}
          </Button>
        )}
      </div>
    </form>
  )
}
