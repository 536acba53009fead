// Keeps track of what closing a dialog or leaving the page would lose, so that the user is asked first.
import { use, useLayoutEffect } from 'react'
import { InDialogContext } from '../../api/dialog-freeze.ts'

export interface DiscardWarning {
  title: string
  about: string
  stay: string
  leave: string
  /** It is on its way to the server, and may itself lead to another page. */
  isBeingSaved?: boolean
}

const watched = new Set<{ isInDialog: boolean; loss(): DiscardWarning | undefined }>()

/** `loss` says what would be lost just now, if anything. */
export function useUnsavedChanges(loss: () => DiscardWarning | undefined) {
  const isInDialog = use(InDialogContext)
  useLayoutEffect(() => {
    const entry = { isInDialog, loss }
    watched.add(entry)
    return () => void watched.delete(entry)
  }, [isInDialog, loss])
}

export const listUnsaved = (place: 'dialog' | 'page') =>
  [...watched].flatMap(({ isInDialog, loss }) => (place === 'page' || isInDialog ? (loss() ?? []) : []))

export interface DiscardPrompt {
  loss: DiscardWarning
  answer(mayDiscard: boolean): void
}

export const discardPrompts = new EventTarget()

export async function confirmDiscard([loss]: DiscardWarning[]) {
  if (!loss) return true
  return new Promise<boolean>((answer) =>
    discardPrompts.dispatchEvent(new CustomEvent<DiscardPrompt>('ask', { detail: { loss, answer } })),
  )
}
