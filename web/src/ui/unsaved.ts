// Keeps track of what closing a dialog or leaving the page would lose, so that the user is asked first.
import { use, useLayoutEffect } from 'react'
import { InDialog } from '../api/covered.ts'

export interface Loss {
  title: string
  about: string
  stay: string
  leave: string
  /** It is on its way to the server, and may itself lead to another page. */
  isBeingSaved?: boolean
}

const watched = new Set<{ isInDialog: boolean; loss(): Loss | undefined }>()

/** `loss` says what would be lost just now, if anything. */
export function useUnsaved(loss: () => Loss | undefined) {
  const isInDialog = use(InDialog)
  useLayoutEffect(() => {
    const entry = { isInDialog, loss }
    watched.add(entry)
    return () => void watched.delete(entry)
  }, [isInDialog, loss])
}

export const unsavedIn = (place: 'dialog' | 'page') =>
  [...watched].flatMap(({ isInDialog, loss }) => (place === 'page' || isInDialog ? (loss() ?? []) : []))

export interface Question {
  loss: Loss
  answer(mayDiscard: boolean): void
}

export const questions = new EventTarget()

export async function mayDiscard([loss]: Loss[]) {
  if (!loss) return true
  return new Promise<boolean>((answer) =>
    questions.dispatchEvent(new CustomEvent<Question>('ask', { detail: { loss, answer } })),
  )
}
