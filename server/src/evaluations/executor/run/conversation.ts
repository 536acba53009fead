// Holds one conversation with the agent, and starts it again in a new session when a turn fails.
import { randomUUID } from 'node:crypto'
import { stringifyJson, type Json } from '@broks-forge/sdk/json'
import type { Session } from '../../../agents/protocols/protocol.ts'
import type { Conversation, Turn } from '../../../agents/transcript.ts'
import type { TurnRequest } from '../../../agents/turn-request.ts'
import { UnreadableReply } from '../../../platform/network/send.ts'
import type { CallLog, CallTurn, TurnFailure } from './agent-turn.ts'
import { RestartConversation, type ConversationRetries } from '../calls/call-with-retries.ts'
import type { RunInProgress } from './run-in-progress.ts'

const MAX_TRANSCRIPT_LENGTH = 20_000_000

/** Gives the user's next message, or says how the conversation has ended. */
export type User = (turns: Turn[]) => Promise<UserMove> | UserMove
export type UserMove = { says: Json } | Pick<Conversation, 'ending' | 'failure'>

export const createScriptedUser =
  (messages: Json[]): User =>
  ({ length }) =>
    length < messages.length ? { says: messages[length] ?? '' } : { ending: 'SCRIPT_ENDED' }

interface Parties {
  task: RunInProgress
  log: CallLog
  user: User
  callTurn: CallTurn
  buildRequest(said: Json, earlier: Turn[]): TurnRequest
}

export interface HeldConversation extends Conversation {
  failed?: TurnFailure
}

async function attemptConversation(parties: Parties, retries: ConversationRetries): Promise<HeldConversation> {
  const { task, log, user, callTurn, buildRequest } = parties
  const session: Session = { id: randomUUID(), turn: 0 }
  const turns: Turn[] = []
  let length = 0
  for (;;) {
    const move = await user(turns)
    if (!('says' in move)) return { turns, ...move }
    // A job that is stopping makes no further call. The conversation starts again when it is resumed.
    task.control.windDown.throwIfAborted()
    session.turn++
    const fail = (failed: TurnFailure) => ({ turns, ending: 'AGENT_FAILED', unanswered: move.says, failed }) as const
    const turn = await callTurn(task, log, buildRequest(move.says, turns), move.says, { session, retries })
    if ('error' in turn) return fail(turn)
    const { output, reasoning, toolCalls, documents, extracted } = turn
    length += output.length + (reasoning?.length ?? 0) + stringifyJson([toolCalls, documents, extracted]).length
    if (length > MAX_TRANSCRIPT_LENGTH)
      return fail({ error: new UnreadableReply('The conversation has passed 20 MB.'), latencyMs: turn.latencyMs })
    turns.push(turn)
  }
}

/** The agent may have acted on a turn that failed, so no turn is ever sent twice in one session, except after a 429. */
export async function holdConversation(parties: Parties) {
  const retries: ConversationRetries = new Map()
  let held: HeldConversation | undefined
  try {
    while (!held) {
      held = await attemptConversation(parties, retries).catch((error: unknown) => {
        if (error instanceof RestartConversation) return undefined
        throw error
      })
    }
    return held
  } finally {
    for (const policy of retries.values()) policy.end(held !== undefined && !held.failed)
  }
}
