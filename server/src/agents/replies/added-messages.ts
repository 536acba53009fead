// A graph's state, or a list of messages, repeats the conversation. Only what this turn added to it is the reply.
import { getMember, stringifyJson, type Json } from '@broks-forge/sdk/json'
import {
  hasResultWithoutCall,
  isBlockList,
  isToolMessage,
  isUserMessage,
  messageRole,
  unwrapMessage,
} from './blocks.ts'
import { isQuestion, readText } from './earlier-messages.ts'
import { recognizeDocument } from './formats.ts'
import { chatMessage } from './formats/chat-message.ts'
import { UNSEEN_CALL } from './tool-calls.ts'
import { readUsage } from './usage.ts'

/** What a reply answers. */
export interface Conversation {
  /** It ends with the question. */
  messages(): Json[]
  session?: { turn: number } | undefined
}

/** The messages in a list, in their plain form. Undefined for any other value. */
export function parseMessages(value: Json | undefined) {
  const messages = isBlockList(value) ? value.map(unwrapMessage) : []
  return messages.some(messageRole) ? messages : undefined
}

const isLangChainMessage = (message: Json) => messageRole(message) !== undefined && !getMember(message, 'role')

/** For each session, the turn in which each message was first seen. */
const firstTurns = new WeakMap<object, Map<string, number>>()

/** LangGraph gives each message an id, by which one that a thread has kept is told from one that is said again. */
function dropSeen(messages: Json[], { session }: Conversation) {
  if (!session) return messages
  const turns = firstTurns.get(session) ?? new Map<string, number>()
  firstTurns.set(session, turns)
  return messages.filter((message) => {
    if (!isLangChainMessage(message) || !getMember(message, 'id')) return true
    const key = stringifyJson(message)
    if (!turns.has(key)) turns.set(key, session.turn)
    return turns.get(key) === session.turn
  })
}

/** Code may put the input in a template, or take one field of it. */
const overlaps = (a: string, b: string) => a !== '' && b !== '' && (a.includes(b) || b.includes(a))

/** `isWhole` is false if messages of this turn may be missing, or those of another may be among them. */
function findAdded(messages: Json[], said: Json[]) {
  const questions = said.filter(isQuestion).map(readText)
  const newest = questions.at(-1) ?? ''
  const echo = messages.findLastIndex((message) => isQuestion(message) && readText(message) === newest)
  if (echo >= 0) return { added: messages.slice(echo + 1), isWhole: true }

  const answers = new Set(said.filter((message) => messageRole(message) === 'agent').map(readText))
  const isOldAnswer = (message: Json) => messageRole(message) === 'agent' && answers.has(readText(message))
  const asked = messages.filter((message) => isUserMessage(message) && isQuestion(message))
  const last = asked.at(-1)
  const rest = messages.slice(last === undefined ? 0 : messages.lastIndexOf(last) + 1)
  // The list has only earlier questions, so this turn starts after the answer to the last of them.
  if (last !== undefined && questions.includes(readText(last)))
    return { added: rest.slice(rest.findIndex(isOldAnswer) + 1), isWhole: false }
  if (last !== undefined)
    return { added: rest, isWhole: asked.length <= questions.length && overlaps(readText(last), newest) }
  const start = rest.slice(0, -1).findLastIndex(isOldAnswer) + 1
  return { added: rest.slice(start), isWhole: start === 0 }
}

/** `reading` is null if the agent added nothing. In a graph, the last message is the answer, even if it is a tool's. */
export function readAddedMessages(messages: Json[], conversation: Conversation) {
  const isGraph = messages.some(isLangChainMessage)
  const found = findAdded(dropSeen(messages, conversation), conversation.messages())
  const added = found.added.filter((message) => messageRole(message) !== 'other' || isToolMessage(message))
  const isWhole = found.isWhole && !hasResultWithoutCall(added)
  // A graph's critic speaks as the user, and the calls before it are this turn's too.
  const steps = isGraph ? added.filter((message) => messageRole(message) !== 'asker') : added
  const reading = recognizeDocument(steps, [chatMessage])
  if (reading && !isWhole)
    Object.assign(reading, { parts: [UNSEEN_CALL, ...reading.parts], usage: readUsage(undefined) })
  const last = added.at(-1)
  const hasAnswer = last !== undefined && !(isUserMessage(last) && isQuestion(last))
  /** A thread keeps every key of its state, so one beside the messages may hold what an earlier turn said. */
  const isCarriedOver = (output: string | undefined) =>
    isGraph &&
    added.length === 0 &&
    messages.some((message) => messageRole(message) === 'agent' && readText(message) === output)
  return {
    reading,
    isGraph,
    isWhole,
    hasAnswer,
    isCarriedOver,
    output: (isGraph && hasAnswer && readText(last)) || undefined,
  }
}
