// The Agent2Agent protocol over JSON-RPC, in its versions 0.3 and 1.0.
import { randomUUID } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import { getBaseName, hasAttachments, listParts, readReference } from '@broks-forge/sdk/attachments'
import {
  dig,
  getMember,
  isJsonObject,
  stringifyJson,
  jsonToText,
  tryParseJson,
  type Json,
  type JsonObject,
} from '@broks-forge/sdk/json'
import type { AgentSettings } from '@broks-forge/sdk/schema/agent'
import { toBase64, type WritePart } from '../../datasets/attachments/content-parts.ts'
import { replyText, type Reply } from '../../platform/network/outbound.ts'
import { awakeMs } from '../../platform/concurrency/pauses.ts'
import { CallFailed, UnreadableReply } from '../../platform/network/send.ts'
import { finalText } from '../../providers/backends/final-text.ts'
import { contentText, ONLY_INPUT } from './chat-messages.ts'
import type { Protocol, AgentRequest, Session } from './protocol.ts'
import { toAnswer, visibleToolCalls, type Answer } from '../replies/answer.ts'
import {
  firstAt,
  isContent,
  partsOfType,
  reasoningPart,
  stringOrNull,
  textPart,
  type ReplyPart,
} from '../replies/parsed-reply.ts'
import { callPart, readToolCall, createToolCall } from '../replies/tool-calls.ts'
import { readCallId, resultPart } from '../replies/tool-results.ts'
import { readUsage } from '../replies/usage.ts'

interface Dialect {
  headers: Record<string, string>
  send: string
  get: string
  text(text: string): JsonObject
  file: WritePart
  params(message: JsonObject): JsonObject
}

const V0_3: Dialect = {
  headers: {},
  send: 'message/send',
  get: 'tasks/get',
  text: (text) => ({ kind: 'text', text }),
  file: (file) => ({
    kind: 'file',
    file: { name: getBaseName(file.name), mimeType: file.mediaType, bytes: toBase64(file) },
  }),
  params: (message) => ({
    message: { kind: 'message', role: 'user', ...message },
    configuration: { blocking: true },
  }),
}

const V1_0: Dialect = {
  headers: { 'a2a-version': '1.0' },
  send: 'SendMessage',
  get: 'GetTask',
  text: (text) => ({ text }),
  file: (file) => ({ filename: getBaseName(file.name), mediaType: file.mediaType, raw: toBase64(file) }),
  params: (message) => ({ message: { role: 'ROLE_USER', ...message } }),
}

/** Method not found, and version not supported. The agent has done no work for either. */
const WRONG_VERSION = ['-32601', '-32009']

const MIN_POLL_MS = 50
const MAX_POLL_MS = 2000

const WRAPPED = firstAt('result.task', 'result.message', 'result')
const PART = firstAt('text', 'data')
/** Google's ADK, and kagent after it, mark the parts that are not said to the user. */
const IS_THOUGHT = firstAt('metadata.adk_thought', 'metadata.kagent_thought')
const MARK = firstAt('metadata.adk_type', 'metadata.kagent_type')

const listAt = (value: Json | undefined, key: string) => [getMember(value, key) ?? []].flat()

/** A message cannot carry earlier turns, so a conversation goes as its transcript, with each file in its place. */
function toParts(messages: JsonObject[], dialect: Dialect) {
  const parts: JsonObject[] = []
  let text = ''
  for (const [index, { role, content }] of messages.entries()) {
    if (messages.length > 1) text += `${index > 0 ? '\n\n' : ''}${String(role)}: `
    const pieces = hasAttachments(content) ? listParts(content) : undefined
    if (!pieces) text += contentText(content)
    for (const [position, piece] of (pieces ?? []).entries()) {
      const file = readReference(piece)
      if (file) {
        parts.push(...(text ? [dialect.text(text)] : []), dialect.file(file))
        text = ''
      } else text += (position > 0 && text ? '\n' : '') + jsonToText(getMember(piece, 'text') ?? piece)
    }
  }
  return text || parts.length === 0 ? [...parts, dialect.text(text)] : parts
}

/** `TASK_STATE_INPUT_REQUIRED` is the newer spelling of `input-required`. A message has no state. */
const readTaskState = (result: Json) =>
  stringOrNull(dig(result, 'status', 'state'))
    ?.replace('TASK_STATE_', '')
    .replaceAll('_', '-')
    .toLowerCase()

function readPart(part: Json): ReplyPart[] {
  const [content, mark] = [PART(part), MARK(part)]
  if (content === undefined) return [{ type: 'file' }]
  if (mark === 'function_call') return [callPart(readToolCall(content), readCallId(content))]
  if (mark === 'executable_code') return [callPart(createToolCall('code_execution', content))]
  if (mark === 'function_response') return [resultPart(content, readCallId(content))]
  if (mark === 'code_execution_result') return [resultPart({ name: 'code_execution', result: content })]
  return IS_THOUGHT(part) ? reasoningPart(jsonToText(content)) : textPart(jsonToText(content))
}

/** Takes messages or artifacts. */
function readParts(holders: Json[]) {
  const parts: ReplyPart[] = []
  for (const read of holders.map((holder) => listAt(holder, 'parts').flatMap(readPart)))
    parts.push(
      ...(partsOfType(read, 'text').length > 0 && partsOfType(parts, 'text').length > 0 ? textPart('\n') : []),
      ...read,
    )
  return parts
}

/** A task that asked a question back still holds what it held then. An artifact that was replaced is new. */
function withoutEarlier(task: Json, earlier: Json | undefined): Json {
  if (!isJsonObject(task) || !earlier || task.id !== getMember(earlier, 'id')) return task
  const readId = (message: Json | undefined) => getMember(message, 'messageId')
  const said = new Set([...listAt(earlier, 'history'), dig(earlier, 'status', 'message')].map(readId).filter(Boolean))
  const indexArtifacts = (holder: Json) =>
    listAt(holder, 'artifacts').map(
      (artifact, index) => [getMember(artifact, 'artifactId') ?? index, listAt(artifact, 'parts')] as const,
    )
  const made = new Map(indexArtifacts(earlier))
  const artifacts = indexArtifacts(task).map(([id, parts]) => {
    const seen = (made.get(id) ?? []).map((part) => stringifyJson(part))
    const isAppended = seen.every((part, index) => part === stringifyJson(parts[index] ?? null))
    const isEarlierCall = (part: Json) => MARK(part) && dig(part, 'data', 'id') && seen.includes(stringifyJson(part))
    return { parts: isAppended ? parts.slice(seen.length) : parts.filter((part) => !isEarlierCall(part)) }
  })
  return { ...task, artifacts, history: listAt(task, 'history').filter((message) => !said.has(readId(message))) }
}

/** The history repeats the status message, and an artifact may repeat a call, so one with an id counts once. */
function readCalls(result: Json) {
  const isAgents = (message: Json) => /agent$/i.test(String(getMember(message, 'role')))
  const all = listAt(result, 'history')
  const isUsers = (message: Json) => !isAgents(message) && partsOfType(readParts([message]), 'text').length > 0
  // A task that asked a question back also holds its earlier turns.
  const history = all.slice(all.findLastIndex(isUsers) + 1)
  const holders = [...history, dig(result, 'status', 'message'), ...listAt(result, 'artifacts'), result]
  const marked = holders
    .flatMap((holder) => listAt(holder, 'parts'))
    .filter((part) => readPart(part)[0]?.type.startsWith('tool-'))
  const once = new Map(
    marked.map((part) => [stringifyJson([MARK(part) ?? null, dig(part, 'data', 'id') ?? part]), part]),
  )
  return visibleToolCalls({ parts: [...once.values()].flatMap(readPart), showsTools: false })
}

function requireNoFailure(result: Json) {
  const state = readTaskState(result)
  if (!state || /^(submitted|working|completed|input-required)$/.test(state)) return
  const note = readParts(listAt(getMember(result, 'status'), 'message'))
  throw new UnreadableReply(`The task ended in the state "${state}".`, finalText(note) || undefined)
}

/**
 * A task's result is its artifacts, if it has any. Where they are only files, a message is just a note about them. The
 * history is never the answer: it holds the notes of progress too, and nothing tells them apart.
 */
function readAnswer(result: Json): Answer {
  requireNoFailure(result)
  const state = readTaskState(result)
  const note = readParts(state ? listAt(getMember(result, 'status'), 'message') : [result])
  // An agent that asks a question back has answered, and the metrics decide whether it should have.
  const asksBack = state === 'input-required'
  const made = readParts(listAt(result, 'artifacts'))
  const isNote = asksBack ? note.some(isContent) : partsOfType(made, 'text', 'file').length === 0
  const parts = isNote ? note : made
  if (partsOfType(parts, 'text').length === 0) {
    const where = state
      ? 'The task has no new text or data in its artifacts or its last status'
      : 'The reply has no text or data part'
    throw new UnreadableReply(`${where}, so there is no answer.`, jsonToText(result))
  }
  const usage = readUsage(dig(result, 'metadata', 'usage'))
  const reading = { format: 'A2A', parts, showsTools: false, usage, finishReason: state ?? null }
  return toAnswer(reading, finalText(parts), readCalls(result))
}

function unwrapResult(response: Json) {
  const error = getMember(response, 'error')
  if (error) throw new UnreadableReply('The reply reports a JSON-RPC error.', jsonToText(error))
  const result = WRAPPED(response)
  if (result === undefined) throw new UnreadableReply('The reply has no JSON-RPC result.', jsonToText(response))
  return result
}

/** What the next turn goes on from: the context, and the task too if it waits for input. */
function findContext(result: Json, { id, issuedId }: Session): JsonObject {
  const contextId = getMember(result, 'contextId') ?? getMember(issuedId, 'contextId') ?? id
  return readTaskState(result) === 'input-required'
    ? { contextId, taskId: getMember(result, 'id') ?? null }
    : { contextId }
}

export function a2aProtocol({ url: address, a2aVersion }: AgentSettings): Protocol {
  const url = new URL(address)
  let spoken = a2aVersion === '1.0' ? V1_0 : V0_3

  async function invoke(question: AgentRequest, dialect: Dialect, method: string, params: Json) {
    const { send, uuid, messages, session } = question
    const body = stringifyJson({ jsonrpc: '2.0', id: uuid, method, params })
    // Lets an overloaded agent be tried again. Only polling a task that has failed would change nothing.
    function read(reply: Reply) {
      const result = unwrapResult(tryParseJson(replyText(reply)) ?? null)
      if (session || method === dialect.send) requireNoFailure(result)
    }
    // A task's history repeats the files.
    const call = { url, headers: dialect.headers, body, read }
    const text = replyText(await send(hasAttachments(messages()) ? { ...call, cutsBase64: true } : call))
    const response = tryParseJson(text)
    if (response === undefined) throw new UnreadableReply("The reply is not valid JSON. Check the agent's URL.", text)
    return response
  }

  async function begin(question: AgentRequest, dialect: Dialect): Promise<Json> {
    const { uuid, session, newMessages } = question
    const ids = session ? { messageId: randomUUID(), ...(session.issuedId as JsonObject) } : { messageId: uuid }
    const params = dialect.params({ ...ids, parts: toParts(newMessages(), dialect) })
    const response = await invoke(question, dialect, dialect.send, params)
    const isNewer = !a2aVersion && dialect === V0_3 && WRONG_VERSION.includes(String(dig(response, 'error', 'code')))
    if (isNewer) return begin(question, V1_0)
    const result = unwrapResult(response)
    spoken = dialect
    return result
  }

  async function ask(question: AgentRequest) {
    const { signal, timeoutMs, session } = question
    let result = await begin(question, spoken)
    const deadline = awakeMs() + timeoutMs
    for (let pauseMs = MIN_POLL_MS; /^(submitted|working)$/.test(readTaskState(result) ?? ''); pauseMs *= 1.5) {
      const leftMs = deadline - awakeMs()
      if (leftMs <= 0) {
        const message = `The task was still unfinished after ${timeoutMs} ms. Raise the timeout (\`timeoutMs\`).`
        throw new CallFailed({ errorClass: 'TIMEOUT', message, retryable: false })
      }
      await sleep(Math.min(pauseMs, MAX_POLL_MS, leftMs), undefined, { signal })
      result = unwrapResult(await invoke(question, spoken, spoken.get, { id: getMember(result, 'id') ?? null }))
    }
    const answer = readAnswer(withoutEarlier(result, session?.lastState))
    if (session) Object.assign(session, { issuedId: findContext(result, session), lastState: result })
    return answer
  }

  return { placeholders: ONLY_INPUT, ask }
}
