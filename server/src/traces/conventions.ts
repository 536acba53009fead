// What a span's attributes mean, by the OpenTelemetry GenAI conventions, OpenInference, the AI SDK and OpenLLMetry.
import { getMember, jsonToText, tryParseJson, type Json } from '@broks-forge/sdk/json'

export type Attributes = Record<string, string>

export const SPAN_KINDS = {
  AGENT: 'An agent, a workflow or a chain.',
  PROMPT: 'Fills in a prompt.',
  MEMORY_READ: 'Searches a memory.',
  MEMORY_WRITE: 'Adds to a memory, changes it or deletes from it.',
  RETRIEVER: 'Finds documents.',
  RERANKER: 'Orders documents that were found.',
  EMBEDDING: 'Turns text into vectors.',
  TOOL: 'Runs a tool.',
  MODEL: 'Calls a language model.',
  PARSER: "Reads a model's output.",
  OTHER: 'Anything else.',
}

export type SpanKind = keyof typeof SPAN_KINDS

const indexKinds = (names: Partial<Record<SpanKind, string[]>>) =>
  new Map(Object.entries(names).flatMap(([kind, list]) => list.map((name) => [name, kind as SpanKind] as const)))

const GEN_AI = indexKinds({
  AGENT: ['invoke_agent', 'create_agent', 'invoke_workflow'],
  MEMORY_READ: ['search_memory'],
  MEMORY_WRITE: ['create_memory', 'update_memory', 'upsert_memory', 'delete_memory'],
  RETRIEVER: ['retrieval'],
  EMBEDDING: ['embeddings'],
  TOOL: ['execute_tool'],
  MODEL: ['chat', 'text_completion', 'generate_content'],
})

const OPEN_INFERENCE = indexKinds({
  AGENT: ['AGENT', 'CHAIN'],
  PROMPT: ['PROMPT'],
  RETRIEVER: ['RETRIEVER'],
  RERANKER: ['RERANKER'],
  EMBEDDING: ['EMBEDDING'],
  TOOL: ['TOOL'],
  MODEL: ['LLM'],
})

/** By the last part of `ai.operationId`, as in `ai.generateText.doGenerate`. */
const AI_SDK = indexKinds({
  AGENT: ['generateText', 'streamText', 'generateObject', 'streamObject'],
  RERANKER: ['doRerank'],
  EMBEDDING: ['doEmbed'],
  TOOL: ['toolCall'],
  MODEL: ['doGenerate', 'doStream'],
})

const OPEN_LLMETRY = indexKinds({ AGENT: ['agent', 'workflow'], TOOL: ['tool'] })

/** What OpenInference writes in place of a value that it was told to hide. */
export const HIDDEN = '__REDACTED__'
/** OpenTelemetry's name for how many attributes the sender left out. */
export const DROPPED_ATTRIBUTES = 'otel.dropped_attributes_count'

export function classifySpan(name: string, attributes: Attributes): SpanKind {
  const operation = attributes['gen_ai.operation.name']
  const declared = attributes['openinference.span.kind']?.toUpperCase()
  // Neither convention has a kind for a parser. LangChain's arrive as chains, under the name of their class.
  if (declared === 'CHAIN' && /parser/i.test(name)) return 'PARSER'
  const kind = GEN_AI.get(operation ?? '') ?? OPEN_INFERENCE.get(declared ?? '')
  if (kind || operation || declared) return kind ?? 'OTHER'
  const ofSdk = AI_SDK.get(attributes['ai.operationId']?.split('.').at(-1) ?? '')
  const other = ofSdk ?? OPEN_LLMETRY.get(attributes['traceloop.span.kind'] ?? '')
  if (other) return other
  if ('gen_ai.request.model' in attributes) return 'MODEL'
  return 'gen_ai.prompt.name' in attributes ? 'PROMPT' : 'OTHER'
}

const findAttribute = (attributes: Attributes, keys: string[]) =>
  keys.map((key) => attributes[key]).find((value) => value !== undefined) ?? null

export const TOOL_NAMES = ['gen_ai.tool.name', 'tool.name', 'ai.toolCall.name']

const SUBJECTS: Partial<Record<SpanKind, string[]>> = {
  AGENT: ['gen_ai.agent.name', 'agent.name', 'ai.telemetry.functionId'],
  PROMPT: ['gen_ai.prompt.name'],
  MEMORY_READ: ['gen_ai.memory.store.id'],
  MEMORY_WRITE: ['gen_ai.memory.store.id'],
  RETRIEVER: ['gen_ai.data_source.id'],
  RERANKER: ['reranker.model_name', 'ai.model.id'],
  EMBEDDING: ['gen_ai.response.model', 'gen_ai.request.model', 'embedding.model_name', 'llm.model_name', 'ai.model.id'],
  TOOL: [...TOOL_NAMES, 'traceloop.entity.name'],
  MODEL: ['gen_ai.response.model', 'gen_ai.request.model', 'llm.model_name'],
}

const INPUTS = [
  'gen_ai.tool.call.arguments',
  'gen_ai.retrieval.query.text',
  'gen_ai.memory.query.text',
  'gen_ai.input.messages',
  'reranker.query',
  'input.value',
  'llm.prompt_template.template',
  'ai.toolCall.args',
  'ai.prompt.messages',
  'ai.prompt',
  'traceloop.entity.input',
]
const OUTPUTS = [
  'gen_ai.tool.call.result',
  'gen_ai.output.messages',
  'output.value',
  'ai.toolCall.result',
  'ai.response.text',
  'ai.response.object',
  'ai.response.toolCalls',
  'traceloop.entity.output',
]
export const INPUT_TOKENS = [
  'gen_ai.usage.input_tokens',
  'gen_ai.usage.prompt_tokens',
  'llm.token_count.prompt',
  'ai.usage.inputTokens',
  'ai.usage.promptTokens',
]
export const OUTPUT_TOKENS = [
  'gen_ai.usage.output_tokens',
  'gen_ai.usage.completion_tokens',
  'llm.token_count.completion',
  'ai.usage.outputTokens',
  'ai.usage.completionTokens',
]

/** OpenInference flattens a list into keys such as `retrieval.documents.0.document.id`. */
export function unflatten(attributes: Attributes, pattern: RegExp) {
  const entries = new Map<number, Attributes>()
  for (const [key, value] of Object.entries(attributes)) {
    const [, index, field] = pattern.exec(key) ?? []
    if (field) entries.set(Number(index), { ...entries.get(Number(index)), [field]: value })
  }
  return [...entries].sort(([a], [b]) => a - b).map(([, entry]) => entry)
}

const INPUT_MESSAGES = /^llm\.input_messages\.(\d+)\.message\.(role|content)$/
const OUTPUT_MESSAGES = /^llm\.output_messages\.(\d+)\.message\.(role|content)$/

const formatMessages = (attributes: Attributes, pattern: RegExp) =>
  unflatten(attributes, pattern)
    .map(({ role, content = '' }) => (role ? `${role}: ${content}` : content))
    .join('\n\n') || null

export const parseTokenCount = (value: string | null) =>
  value !== null && /^\d{1,9}$/.test(value) ? Number(value) : null

export function interpretSpan(name: string, attributes: Attributes) {
  const kind = classifySpan(name, attributes)
  const records = (of: SpanKind) => (kind === of ? attributes['gen_ai.memory.records'] : undefined)
  return {
    kind,
    subject: findAttribute(attributes, SUBJECTS[kind] ?? []),
    input: records('MEMORY_WRITE') ?? findAttribute(attributes, INPUTS) ?? formatMessages(attributes, INPUT_MESSAGES),
    output: records('MEMORY_READ') ?? findAttribute(attributes, OUTPUTS) ?? formatMessages(attributes, OUTPUT_MESSAGES),
    inputTokens: parseTokenCount(findAttribute(attributes, INPUT_TOKENS)),
    outputTokens: parseTokenCount(findAttribute(attributes, OUTPUT_TOKENS)),
  }
}

export const FINISH_REASONS = [
  'gen_ai.response.finish_reasons',
  'ai.response.finishReason',
  'llm.finish_reason',
  'gen_ai.completion.0.finish_reason',
]

/** Whether a model's turn ended in a request for a tool. */
export const requestsTool = (attributes: Attributes) =>
  /tool[-_](call|use)/.test(findAttribute(attributes, FINISH_REASONS) ?? '') ||
  Object.keys(attributes).some((key) => /^llm\.output_messages\.\d+\.message\.tool_calls\./.test(key))

const NO_OUTPUT = /^\s*(\[\s*\]|\{\s*"\w+"\s*:\s*\[\s*\]\s*\})?\s*$/

/**
 * Whether a span that lists no document found none. OpenInference writes a key for each, so an empty list leaves none. An output that
 * is hidden, or that holds something, shows that they were only left out.
 */
export const isEmptyRetrieval = (attributes: Attributes) =>
  attributes['openinference.span.kind']?.toUpperCase() === 'RETRIEVER' &&
  NO_OUTPUT.test(attributes['output.value'] ?? '')

export interface SpanDocument {
  id: string | null
  score: number | null
  content: string | null
  metadata: string | null
}

const DOCUMENT_LIST_KEY = 'gen_ai.retrieval.documents'
const FLATTENED_DOCUMENT_KEY =
  /^(?:retrieval\.|reranker\.output_)documents\.(\d+)\.document\.(id|score|content|metadata)$/
/** Keeps the sum of any number of scores within a double. */
const MAX_SCORE = 1e100

function parseDocument(entry: Json): SpanDocument {
  const field = (name: string) => {
    const value = getMember(entry, name)
    return value == null ? null : jsonToText(value)
  }
  const score = Number(field('score')?.trim() || Number.NaN)
  return {
    id: field('id'),
    score: Math.abs(score) < MAX_SCORE ? score : null,
    content: typeof entry === 'string' ? entry : field('content'),
    metadata: field('metadata'),
  }
}

/** Splits a span's documents from its other attributes. They are null if it does not say what it found. */
export function splitDocuments(attributes: Attributes) {
  const listed = attributes[DOCUMENT_LIST_KEY] === undefined ? undefined : tryParseJson(attributes[DOCUMENT_LIST_KEY])
  const flattened = unflatten(attributes, FLATTENED_DOCUMENT_KEY)
  const entries = Array.isArray(listed) ? listed : flattened.length > 0 ? flattened : null
  if (!entries) return { documents: null, rest: attributes }
  const rest = Object.entries(attributes).filter(
    ([key]) => key !== DOCUMENT_LIST_KEY && !FLATTENED_DOCUMENT_KEY.test(key),
  )
  return { documents: entries.map(parseDocument), rest: Object.fromEntries(rest) }
}
