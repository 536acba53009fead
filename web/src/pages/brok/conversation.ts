// A conversation is kept as its questions, in the tab's storage. The answers are read again whenever it is shown.
import { useCallback, useEffect, useState } from 'react'
import type { Schema } from '../../api/graphql.ts'
import { useProject, useWorkspace } from '../../ui/navigation/workspace.ts'

/** The context that a question inherits from the previous answer. */
export interface FollowUpContext {
  about: string | null
  lastIntent: Schema<'Intent'> | null
}

export type QuestionRequest = FollowUpContext & { question: string }
export type BriefRequest = { brief: Schema<'BriefKind'> }
export type BrokRequest = QuestionRequest | BriefRequest

interface Conversation extends FollowUpContext {
  turns: { number: number; request: BrokRequest }[]
  /** Until the last turn is answered, the subject of the next is not known. */
  isWaiting: boolean
}

const MAX_TURNS = 20
const EMPTY: Conversation = { turns: [], about: null, lastIntent: null, isWaiting: false }

export function useConversation() {
  const key = `brok ${useWorkspace().me.id} ${useProject().id}`
  const [conversation, set] = useState(
    () => (JSON.parse(sessionStorage.getItem(key) ?? 'null') as Conversation | null) ?? EMPTY,
  )
  useEffect(() => sessionStorage.setItem(key, JSON.stringify(conversation)), [key, conversation])
  const send = useCallback(
    (request: BrokRequest) =>
      set((before) => ({
        ...before,
        turns: [...before.turns, { number: (before.turns.at(-1)?.number ?? 0) + 1, request }].slice(-MAX_TURNS),
        isWaiting: true,
      })),
    [],
  )
  const carry = useCallback(
    (carried: Partial<FollowUpContext>) => set((before) => ({ ...before, ...carried, isWaiting: false })),
    [],
  )
  return { ...conversation, send, carry, clear: () => set(EMPTY) }
}
