// A transcript as chat messages, for those who read it whole.
import type { JsonObject } from '@broks-forge/sdk/json'
import { toMessages } from '../agents/protocols/chat-messages.ts'
import { listTurns, type Transcript } from '../agents/transcript.ts'

/** Each of the agent's has what it called, retrieved and reported on the way, or null where that is unknown. */
export const listMessages = (transcript: Transcript): JsonObject[] =>
  listTurns(transcript).flatMap(({ input, output, toolCalls, documents, extracted }) => [
    ...toMessages(input),
    { role: 'assistant', content: output, toolCalls, documents, extracted },
  ])
