// A message's content as a list of blocks. Formats name them differently, and frameworks pass them on under any key.
import { isJsonObject, member, textOf, type Json } from '@broks-forge/sdk/json'
import {
  firstAt,
  listOr,
  messageBreak,
  paused,
  reasoningPart,
  stringOr,
  textPart,
  typeOf,
  type Part,
} from './reading.ts'
import { callPart, callParts, callsBeyond, readToolCall, toolCall } from './tool-calls.ts'

const SAID = firstAt('text', 'refusal')
const THOUGHT = firstAt('thinking', 'reasoning', 'text', 'summary', 'content', 'reasoning_content.text')
const NAME = firstAt('name', 'toolName')
const GIVEN = firstAt('arguments', 'input', 'args', 'action', 'operation')

function thoughtIn(block: Json): Part[] {
  const thought = THOUGHT(block)
  if (!Array.isArray(thought)) return reasoningPart(thought)
  const pieces = [...thought, ...(thought === member(block, 'content') ? [] : listOr(member(block, 'content')))]
  return reasoningPart(pieces.flatMap((piece) => stringOr(member(piece, 'text')) ?? []).join('\n\n'))
}

/** A provider's own tool has no name but its type, as in `web_search_call`. The AI SDK puts the name in the type. */
const callIn = (block: Json, type: string) => [
  callPart(
    readToolCall(block) ??
      toolCall(
        NAME(block) ?? /^tool-(?!call|invocation)(.+)|^(?!function|tool_call)(.+)_call$/.exec(type)?.findLast(Boolean),
        GIVEN(block),
      ),
  ),
]

const KINDS: [types: RegExp, read: (block: Json, type: string) => Part[] | null][] = [
  [/^(text|output_text|refusal)$/, (block) => (typeof SAID(block) === 'string' ? textPart(SAID(block)) : null)],
  [/^(redacted[_-])?(thinking|reasoning)(_content|_text)?$/, thoughtIn],
  [/(^|_)tool[_-](result|error)$|_call_(output|result)$|^(program|tool_search)_output$|^tool-approval-/, () => []],
  [/(^|_)tool_use$|_call$|^tool-|^(dynamic-tool|mcp_approval_request|program)$/, callIn],
  [/^(image|image_url|file|audio|video|document|container_upload)$/, () => [{ type: 'file' }]],
  [
    /^(step-start|source|source-\w+|data-.+|citation|reference|compaction|fallback|additional_tools|mcp_(list_tools|tool_listing|approval_response))$/,
    () => [],
  ],
]

/** Gemini and Bedrock tell their blocks apart by key. */
const KEYS: [key: string, read: (value: Json, block: Json) => Part[]][] = [
  ['text', (text, block) => (member(block, 'thought') === true ? reasoningPart(text) : textPart(text))],
  ...['functionCall', 'function_call', 'toolUse'].map((key): (typeof KEYS)[number] => [key, callParts]),
  ['toolCall', (call) => [callPart(toolCall(member(call, 'toolType'), member(call, 'args')))]],
  ['executableCode', (code) => [callPart(toolCall('code_execution', code))]],
  ['reasoningContent', (content) => reasoningPart(member(member(content, 'reasoningText'), 'text'))],
  ['citationsContent', (cited) => readBlocks(listOr(member(cited, 'content')))],
  ...['inlineData', 'fileData', 'image', 'document', 'video', 'audio'].map((key): (typeof KEYS)[number] => [
    key,
    () => [{ type: 'file' }],
  ]),
  ...[
    'functionResponse',
    'function_response',
    'toolResponse',
    'toolResult',
    'codeExecutionResult',
    'thoughtSignature',
    'guardContent',
  ].map((key): (typeof KEYS)[number] => [key, () => []]),
]

export function readBlock(block: Json): Part[] {
  if (typeof block === 'string') return textPart(block)
  if (member(block, 'state') === 'approval-requested') throw paused(textOf(block))
  const type = typeOf(block)
  if (type) return KINDS.find(([types]) => types.test(type))?.[1](block, type) ?? [{ type: 'unknown', kind: type }]
  for (const [key, read] of KEYS) {
    const value = member(block, key)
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
  system: 'other',
  developer: 'other',
  tool: 'other',
}

/** The result of a tool, which shows that it was called. */
export const isToolMessage = (value: Json | undefined) => (member(value, 'role') ?? typeOf(value)) === 'tool'

const BODY = firstAt('content', 'parts', 'tool_calls', 'toolCalls')
const CALLS = firstAt('tool_calls', 'toolCalls', 'function_call')
const MESSAGE_THOUGHT = firstAt('reasoning_content', 'reasoning', 'thinking', 'additional_kwargs.reasoning_content')

/** Who speaks in a chat message. Undefined for anything that is not one. */
export function speakerOf(value: Json | undefined) {
  const role = stringOr(member(value, 'role')) ?? typeOf(value)
  return Object.hasOwn(ROLES, role) && BODY(value) !== undefined ? ROLES[role] : undefined
}

export const listsCalls = (message: Json | undefined) => Array.isArray(CALLS(message))

/** A refusal is what the model said, so it is graded like any answer. */
export function readMessage(message: Json | undefined): Part[] {
  const content = member(message, 'content') || member(message, 'refusal') || member(message, 'parts')
  const blocks = content == null ? [] : readBlocks([content].flat())
  const listed = [...callParts(CALLS(message)), ...callParts(member(message, 'invalid_tool_calls'))]
  // LangChain lists again the calls that are blocks of the content.
  return [...reasoningPart(MESSAGE_THOUGHT(message)), ...blocks, ...callsBeyond(blocks, listed)]
}

/**
 * Of a list that holds whole messages, only what the agent added after it was last spoken to is its reply. A call before
 * that may be this run's too, as when a critic speaks as the user, so it rules out "none".
 */
export function readBlocks(blocks: Json[]): Part[] {
  let parts: Part[] = []
  const hasCall = () => parts.some(({ type }) => type === 'tool-call')
  for (const block of blocks) {
    const speaker = speakerOf(block) ?? (typeOf(block) === 'message' ? 'agent' : undefined)
    if (speaker === undefined) parts.push(...readBlock(block))
    else if (speaker === 'agent') parts.push(...messageBreak(parts), ...readMessage(block))
    // Anthropic and Gemini return a tool's result as a message of the user's.
    else if (speaker === 'asker' && readMessage(block).length > 0) parts = hasCall() ? [callPart(null)] : []
    else if (isToolMessage(block) && !hasCall()) parts.push(callPart(null))
  }
  return parts
}

export const isBlockList = (value: Json | undefined): value is Json[] =>
  Array.isArray(value) && value.length > 0 && value.every((entry) => typeOf(entry) || speakerOf(entry))
