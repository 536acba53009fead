// A model that plays the user. It sees its goal and the agent's replies, and none of their tools, reasoning or state.
import { truncate } from '@broks-forge/sdk/format'
import { jsonToText, type Json } from '@broks-forge/sdk/json'
import { UnreadableReply } from '../platform/network/send.ts'
import { TRUNCATING_REASONS } from '../providers/backends/finish-reason.ts'
import type { Completion } from '../providers/model-client.ts'
import type { Turn } from './transcript.ts'

const STOP = '###STOP###'

const RULES = `You play a person who is writing to an AI assistant. You are never the assistant.

- Write only that person's next message, as they would type it.
- Work towards the goal one step at a time, and give a detail when the goal says that you would.
- Invent no fact. If you are asked for something that the goal does not tell you, say that you do not know it.
- Once the goal is reached, or plainly cannot be, reply with ${STOP} and nothing else. Do not stop while the assistant is waiting for your answer.`

/** To the model that plays the user, the agent is the other party. */
export const buildSimulatorMessages = (goal: string, turns: Turn[], instructions: string | undefined): Json[] => [
  { role: 'system', content: [RULES, instructions ?? [], `Your goal:\n${goal}`].flat().join('\n\n') },
  { role: 'user', content: '(The chat is open. Write your first message.)' },
  ...turns.flatMap(({ input, output }) => [
    { role: 'assistant', content: jsonToText(input) },
    { role: 'user', content: output.trim() === '' ? '(The assistant wrote nothing.)' : output },
  ]),
]

/** The user's next message, or null if they have ended the conversation. Throws for a reply that is neither. */
export function readSimulatorReply({ text, finishReason }: Completion, isFirst: boolean) {
  const fault = (what: string) => new UnreadableReply(`Its model ${what}.`, truncate(text, 300) || undefined)
  if (text.includes(STOP)) {
    if (isFirst) throw fault('ended the conversation before it began')
    return null
  }
  if (finishReason === 'content_filter') throw fault('refused')
  if (TRUNCATING_REASONS.includes(finishReason ?? '')) throw fault('was cut off')
  if (text.trim() === '') throw fault('wrote nothing')
  return text.trim()
}
