// In each format an agent calls `a` and `b` together, and then `c`. Each tool answers with its name in capitals.
import { expect, test } from 'vitest'
import { createProtocol } from '../../src/agents/protocols/protocols.ts'
import { readWritten } from '../support/reply-formats.ts'

const STEPS = [['a', 'b'], ['c']]
const upper = (name) => name.toUpperCase()
/** The results of a step come in the other order, so that only ids or names pair them. */
const play = (toCalls, toResult, wrap = (results) => results) =>
  STEPS.flatMap((names) => [toCalls(names), wrap(names.toReversed().map(toResult))].flat())

const whole = (document) => ({ type: 'application/json', pieces: [JSON.stringify(document)] })
const stream = (events) => ({
  type: 'text/event-stream',
  pieces: events.map((event) => `data: ${JSON.stringify(event)}\n\n`),
})
const summarize = ({ output, toolCalls }) =>
  `${toolCalls.map(({ name, result, withPrevious }) => `${withPrevious ? '+' : ' '}${name}=${result?.output ?? result}`).join('')} ${output}`.trim()

const done = { role: 'assistant', content: 'Done' }
const openAi = [
  ...play(
    (names) => ({
      role: 'assistant',
      tool_calls: names.map((id) => ({ id, function: { name: id, arguments: '{}' } })),
    }),
    (id) => ({ role: 'tool', tool_call_id: id, content: upper(id) }),
  ),
  done,
]
const langChain = [
  ...play(
    (names) => ({ type: 'ai', content: '', tool_calls: names.map((id) => ({ id, name: id, args: {} })) }),
    (id) => ({ type: 'tool', id: 'message', tool_call_id: id, content: upper(id) }),
  ),
  { type: 'ai', content: 'Done' },
]
const aiSdkCall = (id) => ({ type: 'tool-call', toolCallId: id, toolName: id, input: {} })

const REPLIES = {
  'OpenAI-style messages': whole(openAi),
  'a list beside its messages': whole({ output: 'Done', tool_calls: ['a', 'b', 'c'], messages: openAi }),
  'LangChain messages': whole({ output: langChain }),
  'Anthropic messages': whole([
    ...play(
      (names) => ({ role: 'assistant', content: names.map((id) => ({ type: 'tool_use', id, name: id, input: {} })) }),
      (id) => ({ type: 'tool_result', tool_use_id: id, content: [{ type: 'text', text: upper(id) }] }),
      (content) => ({ role: 'user', content }),
    ),
    done,
  ]),
  'AI SDK messages': whole([
    ...play(
      (names) => ({ role: 'assistant', content: names.map(aiSdkCall) }),
      (id) => ({ type: 'tool-result', toolCallId: id, output: { type: 'text', value: upper(id) } }),
      (content) => ({ role: 'tool', content }),
    ),
    done,
  ]),
  'an AI SDK UI message': whole({
    role: 'assistant',
    parts: [
      ...STEPS.flatMap((names) => [
        { type: 'step-start' },
        ...names.map((id) => ({ type: `tool-${id}`, input: {}, output: upper(id) })),
      ]),
      { type: 'text', text: 'Done' },
    ],
  }),
  Gemini: whole({
    candidates: [{ content: { parts: [{ text: 'Done' }] }, finishReason: 'STOP' }],
    automaticFunctionCallingHistory: play(
      (names) => ({ role: 'model', parts: names.map((name) => ({ functionCall: { name, args: {} } })) }),
      (name) => ({ functionResponse: { name, response: { output: upper(name) } } }),
      (parts) => ({ role: 'user', parts }),
    ),
  }),
  Responses: whole({
    object: 'response',
    output: [
      ...play(
        (names) => names.map((name) => ({ type: 'function_call', id: 'item', call_id: name, name, arguments: '{}' })),
        (id) => ({ type: 'function_call_output', call_id: id, output: upper(id) }),
      ),
      { type: 'message', ...done },
    ],
  }),
  'AG-UI': stream([
    ...play(
      (names) => names.map((id) => ({ type: 'TOOL_CALL_START', toolCallId: id, toolCallName: id })),
      (id) => ({ type: 'TOOL_CALL_RESULT', toolCallId: id, content: upper(id) }),
    ),
    { type: 'TEXT_MESSAGE_CHUNK', messageId: 'm', delta: 'Done' },
    { type: 'RUN_FINISHED' },
  ]),
  'an AG-UI snapshot': stream([{ type: 'MESSAGES_SNAPSHOT', messages: openAi }, { type: 'RUN_FINISHED' }]),
  Dify: stream([
    ...STEPS.flatMap((names, id) =>
      ['', JSON.stringify(Object.fromEntries(names.map((name) => [name, upper(name)])))].map((observation) => ({
        event: 'agent_thought',
        id,
        tool: names.join(';'),
        observation,
      })),
    ),
    { event: 'agent_message', answer: 'Done' },
    { event: 'message_end' },
  ]),
  'a plain stream': stream([
    ...play(
      (names) => names.map((name) => ({ type: 'tool_call', name })),
      (name) => ({ type: 'tool_result', name, result: upper(name) }),
    ),
    { delta: 'Done' },
  ]),
}

test.each(Object.keys(REPLIES))('%s', (name) => expect(summarize(readWritten(REPLIES[name]))).toBe('a=A+b=B c=C Done'))

const mark = (adk_type, data) => ({ data, metadata: { adk_type } })
const a2aHistory = play(
  (names) => ({ role: 'agent', parts: names.map((id) => mark('function_call', { id, name: id, args: {} })) }),
  (id) => ({ role: 'user', parts: [mark('function_response', { id, name: id, response: { output: upper(id) } })] }),
)

test.each([
  ['LANGGRAPH', { messages: [{ type: 'human', content: 'q' }, ...langChain] }],
  [
    'A2A',
    { result: { status: { state: 'completed' }, history: a2aHistory, artifacts: [{ parts: [{ text: 'Done' }] }] } },
  ],
])('%s', async (protocol, document) => {
  const send = async () => ({ status: 200, headers: {}, chunks: [{ bytes: Buffer.from(JSON.stringify(document)) }] })
  const messages = () => [{ role: 'user', content: 'q' }]
  const request = { send, uuid: 'u', messages, newMessages: messages }
  expect(summarize(await createProtocol({ url: 'http://agent.test/', protocol }).ask(request))).toBe('a=A+b=B c=C Done')
})

test.each([
  {
    output: 'Done',
    tool_calls: [
      { name: 'a', result: 'A' },
      { function: { name: 'b' }, output: 'B' },
    ],
  },
  {
    text: 'Done',
    toolCalls: ['a', 'b'].map(aiSdkCall),
    toolResults: ['b', 'a'].map((id) => ({ toolCallId: id, output: upper(id) })),
  },
  {
    text: 'Done',
    chatMessageId: 'm',
    usedTools: ['a', 'b'].map((tool) => ({ tool, toolInput: {}, toolOutput: upper(tool) })),
  },
])('a plain list has results and no steps: %j', (document) => {
  expect(summarize(readWritten(whole(document)))).toBe('a=A b=B Done')
})

test('a completion that stops to call made its calls together, and one that has finished may not have', () => {
  const read = (finish_reason) =>
    readWritten(whole({ choices: [{ message: { ...openAi[0], content: 'x' }, finish_reason }] }))
  expect(['tool_calls', 'stop'].map((reason) => read(reason).toolCalls[1].withPrevious)).toEqual([true, undefined])
})

test('results are cut, one by one and in all', () => {
  const deep = JSON.parse(`${'['.repeat(300)}${']'.repeat(300)}`)
  const results = [deep, ...Array(20).fill('x'.repeat(60_000))]
  const { toolCalls } = readWritten(
    whole({ output: 'Done', tool_calls: results.map((result) => ({ name: 'a', result })) }),
  )
  expect(toolCalls.map(({ result }) => /^x*/.exec(result)[0].length)).toEqual([
    0,
    ...Array(10).fill(50_000),
    ...Array(10).fill(0),
  ])
  expect(toolCalls.every(({ result }) => result.endsWith('too long to keep]'))).toBe(true)
})
