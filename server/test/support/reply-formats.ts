// One turn of an agent, written in each reply format. The AI SDK and AG-UI write their own bytes.
import { EventEncoder } from '@ag-ui/encoder'
import { generateText, simulateReadableStream, stepCountIs, streamText, tool } from 'ai'
import { MockLanguageModelV3 } from 'ai/test'
import * as z from 'zod'
import { createReplyReader } from '../../src/agents/replies/reader.ts'

export interface Turn {
  thinking: string
  text: string
  /** With it, the agent first says REMARK, where its format has room for that. */
  call?: { name: string; arguments: object }
}

export const REMARK = 'Let me check.'
/** 100 tokens in, of which 40 cached, and 30 out, of which 20 reasoning. */
export const USED = { inputTokens: 100, outputTokens: 30 }

const halves = (text) => [[...text].slice(0, 3).join(''), [...text].slice(3).join('')]
const argumentsOf = (call) => JSON.stringify(call.arguments)
const when = (call, make) => (call ? make() : [])

const json = (document) => ({ type: 'application/json', pieces: [JSON.stringify(document)] })
const lines = (list, type = 'application/x-ndjson') => ({
  type,
  pieces: list.map((line) => `${JSON.stringify(line)}\n`),
})
const sse = (events, isNamed = false) => ({
  type: 'text/event-stream',
  pieces: events.map((event) => `${isNamed ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`),
})

const chatUsage = {
  prompt_tokens: 100,
  completion_tokens: 30,
  total_tokens: 130,
  prompt_tokens_details: { cached_tokens: 40 },
}
const chatCall = (call, text = argumentsOf(call)) => ({
  id: 'c1',
  type: 'function',
  function: { name: call.name, arguments: text },
})
const chunk = (delta, finish_reason = null) => ({
  id: 'x',
  object: 'chat.completion.chunk',
  choices: [{ index: 0, delta, finish_reason }],
})

const responseMessage = (text) => ({
  type: 'message',
  id: `m${text.length}`,
  role: 'assistant',
  status: 'completed',
  content: [{ type: 'output_text', text, annotations: [] }],
})
const response = ({ thinking, text, call }) => ({
  id: 'resp_1',
  object: 'response',
  status: 'completed',
  error: null,
  text: { format: { type: 'text' } },
  output: [
    { type: 'reasoning', id: 'r', summary: [{ type: 'summary_text', text: thinking }] },
    ...when(call, () => [
      responseMessage(REMARK),
      { type: 'function_call', id: 'f', call_id: 'c1', name: call.name, arguments: argumentsOf(call) },
    ]),
    responseMessage(text),
  ],
  usage: { input_tokens: 100, input_tokens_details: { cached_tokens: 40 }, output_tokens: 30, total_tokens: 130 },
})

function responseEvents(turn) {
  const whole = response(turn)
  const events = whole.output.flatMap((item, output_index) => {
    const place = { output_index, item_id: item.id, content_index: 0 }
    const [part] = item.content ?? []
    const pieces = when(part, () => [
      { type: 'response.content_part.added', ...place, part: { ...part, text: '' } },
      ...halves(part.text).map((delta) => ({ type: 'response.output_text.delta', ...place, delta })),
      { type: 'response.output_text.done', ...place, text: part.text },
    ])
    return [
      { type: 'response.output_item.added', output_index, item: part ? { ...item, content: [] } : item },
      ...pieces,
      { type: 'response.output_item.done', output_index, item },
    ]
  })
  const opening = { type: 'response.created', response: { ...whole, status: 'in_progress', output: [], usage: null } }
  return [opening, ...events, { type: 'response.completed', response: whole }].map((event, sequence_number) => ({
    ...event,
    sequence_number,
  }))
}

const anthropicMessage = ({ thinking, text, call }) => ({
  id: 'msg_1',
  type: 'message',
  role: 'assistant',
  content: [
    { type: 'thinking', thinking, signature: 's' },
    ...when(call, () => [
      { type: 'text', text: REMARK },
      { type: 'tool_use', id: 'c1', name: call.name, input: call.arguments },
    ]),
    { type: 'text', text },
  ],
  stop_reason: 'end_turn',
  usage: { input_tokens: 60, cache_read_input_tokens: 40, output_tokens: 30 },
})

function anthropicEvents(turn) {
  const whole = anthropicMessage(turn)
  const blocks = whole.content.flatMap((block, index) => {
    const { type } = block
    const deltas =
      type === 'tool_use'
        ? halves(JSON.stringify(block.input)).map((partial_json) => ({ type: 'input_json_delta', partial_json }))
        : halves(block[type]).map((piece) => ({ type: `${type}_delta`, [type]: piece }))
    return [
      {
        type: 'content_block_start',
        index,
        content_block: { ...block, ...(type === 'tool_use' ? { input: {} } : { [type]: '' }) },
      },
      ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
      { type: 'content_block_stop', index },
    ]
  })
  return [
    {
      type: 'message_start',
      message: { ...whole, content: [], stop_reason: null, usage: { ...whole.usage, output_tokens: 1 } },
    },
    { type: 'ping' },
    ...blocks,
    {
      type: 'message_delta',
      delta: { stop_reason: 'end_turn' },
      usage: { input_tokens: 60, cache_read_input_tokens: null, output_tokens: 30 },
    },
    { type: 'message_stop' },
  ]
}

const geminiParts = ({ thinking, text, call }) => [
  { text: thinking, thought: true },
  ...when(call, () => [
    { text: REMARK },
    { functionCall: { name: call.name, args: call.arguments }, thoughtSignature: 's' },
  ]),
  ...halves(text).map((piece) => ({ text: piece })),
]
const geminiReply = (parts, isLast) => ({
  candidates: [{ content: { role: 'model', parts }, ...(isLast && { finishReason: 'STOP' }) }],
  usageMetadata: {
    promptTokenCount: 100,
    cachedContentTokenCount: 40,
    ...(isLast && { candidatesTokenCount: 10, thoughtsTokenCount: 20 }),
  },
})

const ollamaLine = (message, done = false) => ({
  model: 'm',
  message: { role: 'assistant', content: '', ...message },
  done,
  ...(done && { done_reason: 'stop', prompt_eval_count: 100, eval_count: 30 }),
})
const ollamaCalls = (call) => ({ tool_calls: call && [{ function: call }] })

/** What `streamText` sends for a model that takes this turn, running the tool between its two steps. */
export async function aiSdkReply({ thinking, text, call }: Turn, abortSignal?: AbortSignal) {
  const block = (type, said) => [
    { type: `${type}-start`, id: type },
    ...halves(said).map((delta) => ({ type: `${type}-delta`, id: type, delta })),
    { type: `${type}-end`, id: type },
  ]
  const finish = (unified, input, output) => ({
    type: 'finish',
    finishReason: { unified, raw: unified },
    usage: { inputTokens: { total: input }, outputTokens: { total: output } },
  })
  const steps = [
    ...when(call, () => [
      [
        ...block('text', REMARK),
        { type: 'tool-call', toolCallId: 'c1', toolName: call.name, input: argumentsOf(call) },
        finish('tool-calls', 0, 0),
      ],
    ]),
    [...block('reasoning', thinking), ...block('text', text), finish('stop', 100, 30)],
  ]
  const sent = streamText({
    model: new MockLanguageModelV3({
      doStream: async () => ({
        stream: simulateReadableStream({ chunks: steps.shift(), initialDelayInMs: null, chunkDelayInMs: null }),
      }),
    }),
    prompt: 'q',
    tools: call && { [call.name]: tool({ inputSchema: z.looseObject({}), execute: async () => 'found' }) },
    stopWhen: stepCountIs(2),
    abortSignal,
  }).toUIMessageStreamResponse({
    messageMetadata: ({ part }) => (part.type === 'finish' ? { usage: part.totalUsage } : undefined),
  })
  return { type: sent.headers.get('content-type'), pieces: (await sent.text()).split(/(?<=\n\n)/), closers: 2 }
}

/** What `generateText` returns for the same turn. */
export function aiSdkResult({ thinking, text, call }: Turn) {
  const step = (content, unified, input, output) => ({
    content,
    finishReason: { unified, raw: unified },
    usage: { inputTokens: { total: input }, outputTokens: { total: output } },
    warnings: [],
  })
  const calling = () => [
    { type: 'text', text: REMARK },
    { type: 'tool-call', toolCallId: 'c1', toolName: call.name, input: argumentsOf(call) },
  ]
  const said = [
    { type: 'reasoning', text: thinking },
    { type: 'text', text },
  ]
  const steps = call
    ? [step(calling(), 'tool-calls', 40, 10), step(said, 'stop', 60, 20)]
    : [step(said, 'stop', 100, 30)]
  return generateText({
    model: new MockLanguageModelV3({ doGenerate: async () => steps.shift() }),
    prompt: 'q',
    tools: call && { [call.name]: tool({ inputSchema: z.looseObject({}), execute: async () => 'found' }) },
    stopWhen: stepCountIs(2),
  })
}

function agUiEvents({ thinking, text, call }) {
  const message = (kind, messageId, role, said) => [
    { type: `${kind}_MESSAGE_START`, messageId, role },
    ...halves(said)
      .filter(Boolean)
      .map((delta) => ({ type: `${kind}_MESSAGE_CONTENT`, messageId, delta })),
    { type: `${kind}_MESSAGE_END`, messageId },
  ]
  const [run, toolCallId] = [{ threadId: 't', runId: 'r' }, 'c1']
  return [
    { type: 'RUN_STARTED', ...run },
    ...message('REASONING', 'm0', 'reasoning', thinking),
    ...when(call, () => [
      ...message('TEXT', 'm1', 'assistant', REMARK),
      { type: 'TOOL_CALL_START', toolCallId, toolCallName: call.name, parentMessageId: 'm1' },
      ...halves(argumentsOf(call)).map((delta) => ({ type: 'TOOL_CALL_ARGS', toolCallId, delta })),
      { type: 'TOOL_CALL_END', toolCallId },
      { type: 'TOOL_CALL_RESULT', messageId: 'm2', toolCallId, content: 'found' },
    ]),
    ...message('TEXT', 'm3', 'assistant', text),
    {
      type: 'RUN_FINISHED',
      ...run,
      usage: [
        { inputTokens: 60, outputTokens: 10 },
        { inputTokens: 40, outputTokens: 20 },
      ],
    },
  ]
}

const tagged = ({ thinking, text }) => `<thinking>${thinking}</thinking>${text}`
const usedTools = (call) => [{ tool: call.name, toolInput: call.arguments }]
const langChainUsage = { input_tokens: 100, output_tokens: 30 }

/**
 * By a format's name, then `whole` or `stream`. Each gives its content type and its bytes, an event a piece. `closers`
 * counts the last pieces of which any one ends the stream, and `lacks` names what the format has no place for.
 */
export const WRITERS = {
  'OpenAI chat': {
    whole: ({ thinking, text, call }) =>
      json({
        choices: [
          {
            index: 0,
            finish_reason: 'stop',
            message: {
              role: 'assistant',
              content: text,
              reasoning_content: thinking,
              tool_calls: call && [chatCall(call)],
            },
          },
        ],
        usage: chatUsage,
      }),
    stream({ thinking, text, call }) {
      const [first, second] = halves(call ? argumentsOf(call) : '')
      const { type, pieces } = sse([
        chunk({ role: 'assistant', reasoning_content: thinking }),
        ...when(call, () => [
          chunk({ content: REMARK }),
          chunk({ tool_calls: [{ index: 0, ...chatCall(call, first) }] }),
          chunk({ tool_calls: [{ index: 0, function: { arguments: second } }] }),
        ]),
        ...halves(text).map((content) => chunk({ content })),
        chunk({}, 'stop'),
        { id: 'x', choices: [], usage: chatUsage },
      ])
      return { type, pieces: [...pieces, 'data: [DONE]\n\n'], closers: 3 }
    },
  },
  'OpenAI Responses': { whole: (turn) => json(response(turn)), stream: (turn) => sse(responseEvents(turn), true) },
  'Anthropic Messages': {
    whole: (turn) => json(anthropicMessage(turn)),
    stream: (turn) => sse(anthropicEvents(turn), true),
  },
  Gemini: {
    whole: (turn) => json(geminiReply(geminiParts(turn), true)),
    stream: (turn) => sse(geminiParts(turn).map((part, index, all) => geminiReply([part], index === all.length - 1))),
  },
  'Bedrock Converse': {
    whole: ({ thinking, text, call }) =>
      json({
        output: {
          message: {
            role: 'assistant',
            content: [
              { reasoningContent: { reasoningText: { text: thinking } } },
              ...when(call, () => [
                { text: REMARK },
                { toolUse: { toolUseId: 'c1', name: call.name, input: call.arguments } },
              ]),
              { text },
            ],
          },
        },
        stopReason: 'end_turn',
        usage: { inputTokens: 60, cacheReadInputTokens: 40, outputTokens: 30, totalTokens: 130 },
      }),
  },
  Ollama: {
    whole: ({ thinking, text, call }) => json(ollamaLine({ content: text, thinking, ...ollamaCalls(call) }, true)),
    stream: ({ thinking, text, call }) =>
      lines([
        ollamaLine({ thinking }),
        ...when(call, () => [ollamaLine({ content: REMARK }), ollamaLine(ollamaCalls(call))]),
        ...halves(text).map((content) => ollamaLine({ content })),
        ollamaLine({}, true),
      ]),
  },
  'AI SDK result': { whole: (turn) => aiSdkResult(turn).then(json) },
  'AI SDK UI stream': { stream: aiSdkReply },
  'AI SDK data stream': {
    stream: ({ thinking, text, call }) => ({
      type: 'text/plain',
      headers: { 'x-vercel-ai-data-stream': 'v1' },
      pieces: [
        ['f', { messageId: 'm' }],
        ['g', thinking],
        ...when(call, () => [
          ['0', REMARK],
          ['9', { toolCallId: 'c1', toolName: call.name, args: call.arguments }],
        ]),
        ...halves(text).map((piece) => ['0', piece]),
        ['d', { finishReason: 'stop', usage: { promptTokens: 100, completionTokens: 30 } }],
      ].map(([code, value]) => `${code}:${JSON.stringify(value)}\n`),
    }),
  },
  'AG-UI': {
    stream(turn) {
      const encoder = new EventEncoder()
      return { type: encoder.getContentType(), pieces: agUiEvents(turn).map((event) => encoder.encode(event)) }
    },
  },
  Dify: {
    whole: (turn) => ({
      ...json({ event: 'message', answer: tagged(turn), metadata: { usage: chatUsage } }),
      lacks: ['tools'],
      readAs: 'JSON',
    }),
    stream: ({ call, ...turn }) =>
      sse([
        ...when(call, () => [
          { event: 'agent_message', answer: REMARK },
          {
            event: 'agent_thought',
            id: 't',
            tool: call.name,
            tool_input: JSON.stringify({ [call.name]: call.arguments }),
          },
        ]),
        ...halves(tagged(turn)).map((answer) => ({ event: 'agent_message', answer })),
        { event: 'message_end', metadata: { usage: chatUsage } },
      ]),
  },
  Flowise: {
    whole: ({ call, ...turn }) => ({
      ...json({ text: tagged(turn), chatMessageId: 'm', usedTools: call && usedTools(call) }),
      lacks: ['usage'],
    }),
    stream: ({ call, ...turn }) => ({
      ...sse(
        [
          ...when(call, () => [
            ['token', REMARK],
            ['usedTools', usedTools(call)],
          ]),
          ...halves(tagged(turn)).map((piece) => ['token', piece]),
          ['metadata', { chatId: 'c' }],
          ['end', '[DONE]'],
        ].map(([event, data]) => ({ event, data })),
      ),
      lacks: ['usage'],
    }),
  },
  n8n: {
    stream: (turn) => ({
      ...lines(
        [{ type: 'begin' }, ...halves(tagged(turn)).map((content) => ({ type: 'item', content })), { type: 'end' }],
        'application/json',
      ),
      lacks: ['tools', 'usage'],
    }),
  },
  LangServe: {
    stream({ call, ...turn }) {
      const piece = (content, more = {}) => ({
        type: 'AIMessageChunk',
        content,
        tool_calls: [],
        tool_call_chunks: [],
        ...more,
      })
      const chunks = [
        ...when(call, () => [
          piece(REMARK),
          piece('', { tool_call_chunks: [{ index: 0, id: 'c1', name: call.name, args: argumentsOf(call) }] }),
        ]),
        ...halves(tagged(turn)).map((content) => piece(content)),
        piece('', { usage_metadata: langChainUsage }),
      ]
      return {
        type: 'text/event-stream',
        pieces: [
          'event: metadata\r\ndata: {"run_id":"r"}\r\n\r\n',
          ...chunks.map((each) => `event: data\r\ndata: ${JSON.stringify(each)}\r\n\r\n`),
          'event: end\r\n\r\n',
        ],
      }
    },
  },
  'Chat message': {
    whole: ({ call, ...turn }) =>
      json({
        output: {
          type: 'ai',
          content: tagged(turn),
          tool_calls: when(call, () => [{ name: call.name, args: call.arguments }]),
          usage_metadata: langChainUsage,
        },
      }),
  },
}

export function readWritten({ type, headers, pieces }, settings = {}) {
  const chunks = pieces.map((piece, atMs) => ({ bytes: Buffer.from(piece), atMs }))
  return createReplyReader(settings)({
    status: 200,
    headers: { 'content-type': type, ...headers },
    chunks,
    latencyMs: 1,
  })
}
