// A message's content as a list of blocks. Formats name them differently, and frameworks pass them on under any key.
import { isJsonObject, getMember, jsonToText, type Json } from '@broks-forge/sdk/json'
import {
  firstAt,
  isContent,
  listOrEmpty,
  messageBreak,
  agentPausedError,
  reasoningPart,
  stringOrNull,
  textPart,
  typeField,
  type ReplyPart,
} from './parsed-reply.ts'
import { callPart, callParts, callsNotShown, readToolCall, createToolCall, withOwnResult } from './tool-calls.ts'
import { readCallId, resultPart, STEP_END } from './tool-results.ts'

const TEXT = firstAt('text', 'refusal')
const REASONING = firstAt('thinking', 'reasoning', 'text', 'summary', 'content', 'reasoning_content.text')
const NAME = firstAt('name', 'toolName')
const ARGUMENTS = firstAt('arguments', 'input', 'args', 'action', 'operation')

function readReasoningBlock(block: Json): ReplyPart[] {
  const thought = REASONING(block)
  if (!Array.isArray(thought)) return reasoningPart(thought)
  const pieces = [
    ...thought,
    ...(thought === getMember(block, 'content') ? [] : listOrEmpty(getMember(block, 'content'))),
  ]
  return reasoningPart(pieces.flatMap((piece) => stringOrNull(getMember(piece, 'text')) ?? []).join('\n\n'))
}

/** A provider's own tool has no name but its type, as in `web_search_call`. The AI SDK puts the name in the type. */
const readCallBlock = (block: Json, type: string) => [
  callPart(
    readToolCall(block) ??
      withOwnResult(
        createToolCall(
          NAME(block) ??
            /^tool-(?!call|invocation)(.+)|^(?!function|tool_call)(.+)_call$/.exec(type)?.findLast(Boolean),
          ARGUMENTS(block),
        ),
        block,
      ),
    readCallId(block),
  ),
]

const KINDS: [types: RegExp, read: (block: Json, type: string) => ReplyPart[] | null][] = [
  [/^(text|output_text|refusal)$/, (block) => (typeof TEXT(block) === 'string' ? textPart(TEXT(block)) : null)],
  [/^(redacted[_-])?(thinking|reasoning)(_content|_text)?$/, readReasoningBlock],
  [/(^|_)tool[_-](result|error)$|_call_(output|result)$/, (block) => [resultPart(block)]],
  [/^(program|tool_search)_output$|^tool-approval-/, () => []],
  [/^step-start$/, () => [STEP_END]],
  [/(^|_)tool_use$|_call$|^tool-|^(dynamic-tool|mcp_approval_request|program)$/, readCallBlock],
  [/^(image|image_url|file|audio|video|document|container_upload)$/, () => [{ type: 'file' }]],
  [
    /^(source|source-\w+|data-.+|citation|reference|compaction|fallback|additional_tools|mcp_(list_tools|tool_listing|approval_response))$/,
    () => [],
  ],
]

/** Gemini and Bedrock tell their blocks apart by key. */
const KEYS: [key: string, read: (value: Json, block: Json) => ReplyPart[]][] = [
  ['text', (text, block) => (getMember(block, 'thought') === true ? reasoningPart(text) : textPart(text))],
  ...['functionCall', 'function_call', 'toolUse'].map((key): (typeof KEYS)[number] => [key, callParts]),
  ['toolCall', (call) => [callPart(createToolCall(getMember(call, 'toolType'), getMember(call, 'args')))]],
  ['executableCode', (code) => [callPart(createToolCall('code_execution', code))]],
  ['reasoningContent', (content) => reasoningPart(getMember(getMember(content, 'reasoningText'), 'text'))],
  ['citationsContent', (cited) => readBlocks(listOrEmpty(getMember(cited, 'content')))],
  ...['inlineData', 'fileData', 'image', 'document', 'video', 'audio'].map((key): (typeof KEYS)[number] => [
    key,
    () => [{ type: 'file' }],
  ]),
  ...['functionResponse', 'function_response', 'toolResult'].map((key): (typeof KEYS)[number] => [
    key,
    (result) => [resultPart(result, readCallId(result))],
  ]),
  ['toolResponse', (result) => [resultPart({ name: getMember(result, 'toolType') ?? null, result })]],
  ['codeExecutionResult', (result) => [resultPart({ name: 'code_execution', result })]],
  ...['thoughtSignature', 'guardContent'].map((key): (typeof KEYS)[number] => [key, () => []]),
]

export function readBlock(block: Json): ReplyPart[] {
  if (typeof block === 'string') return textPart(block)
  if (getMember(block, 'state') === 'approval-requested') throw agentPausedError(jsonToText(block))
  const type = typeField(block)
  if (type) return KINDS.find(([types]) => types.test(type))?.[1](block, type) ?? [{ type: 'unknown', kind: type }]
  for (const [key, read] of KEYS) {
    const value = getMember(block, key)
    if (value != null) return read(value, block)
  }
  const [kind] = isJsonObject(block) ? Object.keys(block) : []
  return kind === undefined ? [] : [{ type: 'unknown', kind }]
}

const ROLES: Record<string, 'asker' | 'agent' | 'other'> = {
  user: 'asker',
  human: 'asker',
  assistant: 'agent',
  model: 'agent',
  ai: 'agent',
  AIMessage: 'agent',
  AIMessageChunk: 'agent',
  system: 'other',
  developer: 'other',
  tool: 'other',
}

/** The result of a tool, which shows that it was called. */
export const isToolMessage = (value: Json | undefined) => (getMember(value, 'role') ?? typeField(value)) === 'tool'

const BODY = firstAt('content', 'parts', 'tool_calls', 'toolCalls')
const CALLS = firstAt('tool_calls', 'toolCalls', 'function_call')
const MESSAGE_THOUGHT = firstAt('reasoning_content', 'reasoning', 'thinking', 'additional_kwargs.reasoning_content')

/** Who speaks in a chat message. Undefined for anything that is not one. */
export function messageRole(value: Json | undefined) {
  const role = stringOrNull(getMember(value, 'role')) ?? typeField(value)
  return Object.hasOwn(ROLES, role) && BODY(value) !== undefined ? ROLES[role] : undefined
}

/** One agent of several may speak as a user, under its name. */
export const isUserMessage = (message: Json | undefined) =>
  messageRole(message) === 'asker' && !getMember(message, 'name')

export function hasResultWithoutCall(messages: Json[]) {
  const first = messages.find((message) => messageRole(message) === 'agent' || isToolMessage(message))
  return first !== undefined && isToolMessage(first)
}

/** LangChain serializes a message as its class and `kwargs`, and stores one as its type and `data`. */
export function unwrapMessage(message: Json): Json {
  const className = getMember(message, 'lc') ? stringOrNull(listOrEmpty(getMember(message, 'id')).at(-1)) : null
  const type = className ? /^(\w+)Message(Chunk)?$/.exec(className)?.[1]?.toLowerCase() : typeField(message)
  const fields = getMember(message, className ? 'kwargs' : 'data')
  const plain = type && isJsonObject(fields) ? { ...fields, type } : null
  return messageRole(plain) ? plain : message
}

export const listsCalls = (message: Json | undefined) => Array.isArray(CALLS(message))

/** A refusal is what the model said, so it is graded like any answer. */
export function readMessage(message: Json | undefined): ReplyPart[] {
  const content = getMember(message, 'content') || getMember(message, 'refusal') || getMember(message, 'parts')
  const blocks = content == null ? [] : readBlocks([content].flat())
  const listed = [...callParts(CALLS(message)), ...callParts(getMember(message, 'invalid_tool_calls'))]
  // LangChain lists again the calls that are blocks of the content.
  return [...reasoningPart(MESSAGE_THOUGHT(message)), ...blocks, ...callsNotShown(blocks, listed)]
}

/** The AI SDK and Gemini hold several results in one message of a tool's. */
export function readToolMessage(message: Json): ReplyPart[] {
  const isResultBlock = (block: Json) => typeField(block) === 'tool-result' || getMember(block, 'functionResponse')
  const blocks = listOrEmpty(BODY(message)).filter(isResultBlock)
  return blocks.length > 0 ? blocks.flatMap(readBlock) : [resultPart(message)]
}

/**
 * Of a list that holds whole messages, only what the agent added after it was last spoken to is its reply. A call before
 * that may be this run's too, as when a critic speaks as the user, so it rules out "none".
 */
export function readBlocks(blocks: Json[]): ReplyPart[] {
  let parts: ReplyPart[] = []
  const hasCall = () => parts.some(({ type }) => type === 'tool-call')
  for (const block of blocks) {
    const speaker = messageRole(block) ?? (typeField(block) === 'message' ? 'agent' : undefined)
    if (speaker === undefined) parts.push(...readBlock(block))
    else if (speaker === 'agent') parts.push(...messageBreak(parts), ...readMessage(block))
    else if (speaker === 'asker') {
      // Anthropic and Gemini return a tool's result as a message of the user's.
      const said = readMessage(block)
      if (said.some(isContent)) parts = hasCall() ? [callPart(null)] : []
      else parts.push(...said)
    } else if (isToolMessage(block)) parts.push(...(hasCall() ? readToolMessage(block) : [callPart(null)]))
  }
  if (blocks.some((block) => typeField(block) === 'step-start')) parts.push(STEP_END)
  return parts
}

export const isBlockList = (value: Json | undefined): value is Json[] =>
  Array.isArray(value) && value.length > 0 && value.every((entry) => typeField(entry) || messageRole(entry))
