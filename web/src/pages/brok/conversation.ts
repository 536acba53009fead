// A conversation is kept as its questions, in the tab's storage. The answers are read again whenever it is shown.
import { useCallback, useEffect, useState } from 'react'
import type { Schema } from '../../api/graphql.ts'
import { useProject, useWorkspace } from '../../ui/workspace.ts'

/** The context that a question inherits from the previous answer. */
export interface Carried {
  about: string | null
  lastIntent: Schema<'Intent'> | null
}

export type Question = Carried & { question: string }
export type BriefRequest = { brief: Schema<'BriefKind'> }
export type Request = Question | BriefRequest

interface Conversation extends Carried {
  turns: { number: number; request: Request }[]
  /** Until the last turn is answered, the subject of the next is not known. */
  isWaiting: boolean
}

const MOST_TURNS = 20
const EMPTY: Conversation = { turns: [], about: null, lastIntent: null, isWaiting: false }

export function useConversation() {
  const key = `brok ${useWorkspace().me.id} ${useProject().id}`
  const [conversation, set] = useState(
    () => (JSON.parse(sessionStorage.getItem(key) ?? 'null') as Conversation | null) ?? EMPTY,
  )
  useEffect(() => sessionStorage.setItem(key, JSON.stringify(conversation)), [key, conversation])
  const send = useCallback(
    (request: Request) =>
      set((before) => ({
        ...before,
        turns: [...before.turns, { number: (before.turns.at(-1)?.number ?? 0) + 1, request }].slice(-MOST_TURNS),
        isWaiting: true,
      })),
    [],
  )
  const carry = useCallback(
    (carried: Partial<Carried>) => set((before) => ({ ...before, ...carried, isWaiting: false })),
    [],
  )
  return { ...conversation, send, carry, clear: () => set(EMPTY) }
}
