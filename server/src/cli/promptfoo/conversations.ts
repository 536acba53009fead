// Tests whose prompt replays `_conversation`, as the turns of Forge's conversations.
import { isDeepStrictEqual } from 'node:util'
import { CONVERSATION_PLACE, escapeBraces } from '@broks-forge/sdk/prompt'
import type { Check } from './checks/checks.ts'
import { renderPrompt, type Prompt } from './config/prompts.ts'
import type { Reading } from './config/reading.ts'
import type { Vars } from './config/template.ts'
import type { Case } from './config/tests.ts'
import { Report } from './report.ts'
import { isRecord, parseOrUndefined } from './runtime/assertion.ts'

const MAX_TURNS = 100

interface Conversation {
  /** Each with the position of its case. */
  turns: { index: number; user: string }[]
  /** What promptfoo keeps in `_conversation`. */
  history: Vars[]
  messages: unknown[]
}

/**
 * Undefined unless every test sends what Forge would: the same opening messages, the conversation so far, and one message
 * of the user's. That is tried with stand-ins for the replies.
 */
export function findConversations(prompts: Prompt[], cases: Case[], { env }: Reading) {
  const [prompt, other] = prompts
  if (!prompt || other || !/\b_conversation\b/.test(prompt.raw)) return undefined
  const conversations = new Map<unknown, Conversation>()
  let opening: unknown[] | undefined
  for (const [index, { vars, metadata, options, prompt: own, conversation: variant }] of cases.entries()) {
    if (own || options.prefix || options.suffix || options.disableConversationVar) return undefined
    const key = metadata?.conversationId ?? variant
    const conversation = conversations.get(key) ?? { turns: [], history: [], messages: [] }
    const { turns, history, messages } = conversation
    const render = () => renderPrompt(prompt.raw, { ...vars, _conversation: history }, env)
    const sent = parseOrUndefined(new Report().attempt('', render) ?? '')
    const newest: unknown = Array.isArray(sent) ? sent.at(-1) : undefined
    const user = isRecord(newest) ? newest.content : undefined
    if (typeof user !== 'string' || user.trim() === '' || turns.length === MAX_TURNS) return undefined
    opening ??= (sent as unknown[]).slice(0, -1)
    if (!isDeepStrictEqual(sent, [...opening, ...messages, { role: 'user', content: user }])) return undefined
    const output = `reply ${index}`
    turns.push({ index, user })
    history.push({ prompt: sent, input: user, output })
    messages.push(newest, { role: 'assistant', content: output })
    conversations.set(key, conversation)
  }
  const plain = (opening ?? []).flatMap((message) => {
    const { role, content, ...rest } = isRecord(message) ? message : {}
    return typeof content === 'string' && Object.keys(rest).length === 0 ? { role, content: escapeBraces(content) } : []
  })
  if (plain.length !== opening?.length) return undefined
  return {
    prompt: { name: 'prompt', messages: [...plain, CONVERSATION_PLACE, { role: 'user', content: '{{input}}' }] },
    groups: [...conversations.values()].map(({ turns }) => turns),
  }
}

export type Conversations = NonNullable<ReturnType<typeof findConversations>>

/** A turn has no columns of its own, and the suite's metrics would grade only the last. */
export const toTurnChecks = (checks: Check[], { blockers }: Case, { report }: Reading) =>
  checks.flatMap((check) => {
    if (check.metric && !check.metric.context) return { ...check, isDefault: false }
    report.leaveOver(check.assertion.place, "In a conversation, only Forge's own metrics are converted.", blockers)
    return []
  })

/** `items` has one for each case. */
export const joinTurns = ({ groups }: Conversations, items: Vars[], leftOverColumn: string) =>
  groups.map((turns) => ({
    turns: turns.map(({ index, user }) => ({ user, checks: items[index]?.checks })),
    [leftOverColumn]: turns.flatMap(({ index }) => items[index]?.[leftOverColumn] ?? []).join('\n') || undefined,
  }))
