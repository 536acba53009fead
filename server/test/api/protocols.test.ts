import fs from 'node:fs'
import { describe, expect, test } from 'vitest'
import { parseForgeFile } from '../../src/cli/forge-file/parse.ts'
import { fingerprint } from '../../src/platform/fingerprint.ts'
import { useForge } from '../support/forge.ts'
import { barrier, mockAgent } from '../support/mock-agent.ts'

const forge = useForge()

const HELLO = [{ input: 'Hi', expected: 'Hello' }]
const TURNS = [
  { role: 'user', content: 'I am Ada' },
  { role: 'assistant', content: 'Noted' },
  { role: 'user', content: 'Who am I?' },
]
const TURNS_CSV = { format: 'CSV', text: `messages\n"${JSON.stringify(TURNS).replaceAll('"', '""')}"\n` }

const sse = (events, prefix = '') =>
  events.map((event) => `${prefix}data: ${typeof event === 'string' ? event : JSON.stringify(event)}\n\n`).join('')
const stream = (response) => response.writeHead(200, { 'content-type': 'text/event-stream' })

async function runsOf(url, agent, rest = {}) {
  const team = await forge.tenant()
  return team.runs((await team.evaluate({ url, agent, items: HELLO, retries: 0, ...rest })).id)
}

const attempt = (team, version, input = 'Hi') =>
  team.run(
    `mutation ($input: TryAgentInput!) { tryAgent(input: $input) {
      url request calls reply format output error httpStatus finishReason toolCalls { name arguments } usage { inputTokens outputTokens costUsd } } }`,
    { input: { project: team.project, version, input } },
  )

describe('OPENAI_CHAT', () => {
  const chat = { protocol: 'OPENAI_CHAT', model: 'small' }
  const completion = (message, finish_reason = 'stop') => ({
    choices: [{ index: 0, message: { role: 'assistant', ...message }, finish_reason }],
    usage: { prompt_tokens: 7, completion_tokens: 2 },
  })
  const chunk = (delta, finish_reason = null) => ({ choices: [{ index: 0, delta, finish_reason }], usage: null })

  test('a base URL, parameters as given, and a conversation from JSON Lines or CSV', async () => {
    const agent = await mockAgent(() => completion({ content: 'Hello' }))
    const parameters = { temperature: 0, stop: ['{{input}}'] }
    expect(await runsOf(`${agent.url}v1/`, { ...chat, parameters })).toMatchObject([
      { outcome: 'PASSED', inputTokens: 7, outputTokens: 2 },
    ])
    await runsOf(`${agent.url}v1/chat/completions?v=1`, chat, { items: [{ input: TURNS }] })
    await runsOf(agent.url, chat, { dataset: TURNS_CSV })
    expect(agent.requests.map(({ url, body }) => [url, body])).toEqual([
      ['/v1/chat/completions', { model: 'small', messages: [{ role: 'user', content: 'Hi' }], ...parameters }],
      ['/v1/chat/completions?v=1', { model: 'small', messages: TURNS }],
      ['/v1/chat/completions', { model: 'small', messages: TURNS }],
    ])
  })

  test('a version may lack a model, but its job may not', async () => {
    const team = await forge.tenant()
    const agent = await mockAgent(() => completion({ content: 'Hello' }))
    const settings = { url: agent.url, agent: { protocol: 'OPENAI_CHAT' }, items: HELLO }
    await expect(team.start(settings)).rejects.toThrow(/needs a model/)
    expect(agent.requests).toEqual([])
    expect((await team.evaluate({ ...settings, model: 'large' })).summary.passed).toBe(1)
    expect(agent.requests[0].body.model).toBe('large')
  })

  test('a stream that stays open ends at [DONE], and one cut by length is marked', async () => {
    const team = await forge.tenant()
    const agent = await mockAgent(({ messages }, { response }) => {
      const chunks = [
        chunk({ role: 'assistant', content: '' }),
        chunk({ content: 'He' }),
        chunk({ content: 'llo' }, messages[0].content === 'long' ? 'length' : 'stop'),
        { choices: [], usage: { prompt_tokens: 7, completion_tokens: 2 } },
      ]
      stream(response).write(`${sse(chunks)}data: [DO`, () => response.write('NE]\n\n'))
    })
    const items = ['a', 'long', 'b'].map((input) => ({ input, expected: 'Hello' }))
    const job = await team.evaluate({ url: agent.url, agent: { ...chat, stream: true }, items, concurrency: 1 })
    expect(job.summary).toMatchObject({ passed: 3, truncated: 1, inputTokens: 21, outputTokens: 6 })
    expect(agent.requests).toHaveLength(3)
    expect(agent.requests[0].body).toMatchObject({ stream: true, stream_options: { include_usage: true } })
    await expect.poll(() => agent.inFlight).toBe(0)
  })

  test("a prompt that Azure's filter stops is a refusal", async () => {
    const error = { code: 'content_filter', param: 'prompt', message: 'The response was filtered' }
    const agent = await mockAgent((_body, { response }) => response.writeHead(400).end(JSON.stringify({ error })))
    expect(await runsOf(agent.url, chat)).toMatchObject([{ outcome: 'FAILED', finishReason: 'content_filter' }])
  })

  test('"Try it" shows streamed tool calls, merged by index', async () => {
    const piece = (index, call, id?) => chunk({ tool_calls: [{ index, id, function: call }] })
    const chunks = [
      piece(0, { name: 'weather', arguments: '' }, 'a'),
      piece(1, { name: 'time', arguments: '{"id":12345678901' }, 'b'),
      piece(0, { arguments: '{"city":' }),
      piece(1, { arguments: '23456789}' }),
      piece(0, { arguments: '"Oslo"}' }),
      chunk({}, 'tool_calls'),
      { choices: [], usage: { prompt_tokens: 7, completion_tokens: 2 } },
      '[DONE]',
    ]
    const agent = await mockAgent((_body, { response }) => stream(response).end(sse(chunks)))
    for (const settings of [{ ...chat, stream: true }, {}]) {
      expect(await attempt(await forge.tenant(), { url: agent.url, ...settings })).toMatchObject({
        format: 'OpenAI chat',
        output: '',
        finishReason: 'tool_calls',
        usage: { inputTokens: 7, outputTokens: 2, costUsd: null },
        toolCalls: [
          { name: 'weather', arguments: '{"city":"Oslo"}' },
          { name: 'time', arguments: '{"id":1234567890123456789}' },
        ],
      })
    }
  })

  test.each([
    ['no content', completion({ content: null }, 'length'), { outcome: 'FAILED', output: '', finishReason: 'length' }],
    ['a refusal', completion({ content: null, refusal: 'No.' }), { outcome: 'FAILED', output: 'No.' }],
    ['blocks', completion({ content: [{ type: 'text', text: 'Hello' }] }), { outcome: 'PASSED' }],
    ['an error', { error: { message: 'overloaded' } }, { error: expect.stringContaining('overloaded') }],
    ['a filtered prompt', completion({ content: null }, 'content_filter'), { outcome: 'FAILED', toolCalls: [] }],
    ['another shape', { output: 'Hello' }, { error: expect.stringContaining('JSON protocol') }],
    ['a late error', sse([chunk({ content: 'He' }), { error: 'lost' }]), { error: expect.stringContaining('lost') }],
    ['a cut stream', sse([chunk({ content: 'He' })]), { error: expect.stringContaining('may be cut') }],
  ])('a 200 with %s', async (_name, reply, run) => {
    const agent = await mockAgent((_body, { response }) =>
      typeof reply === 'string' ? stream(response).end(reply) : reply,
    )
    expect(await runsOf(agent.url, chat)).toMatchObject([run])
  })
})

describe('LANGGRAPH', () => {
  const usage_metadata = { input_tokens: 5, output_tokens: 1 }
  const state = ({ input }) => ({
    topic: 'greeting',
    messages: [
      ...input.messages.map(({ role, content }) => ({ type: role === 'user' ? 'human' : 'ai', content })),
      { type: 'ai', content: '', tool_calls: [{ name: 'look', args: { q: 1 } }], usage_metadata },
      { type: 'tool', content: 'found' },
      { type: 'ai', content: [{ type: 'text', text: 'Hello' }], tool_calls: [], usage_metadata },
    ],
  })

  test('the last message is the answer, and every step counts', async () => {
    const agent = await mockAgent(state)
    const settings = { protocol: 'LANGGRAPH', assistant: 'support', model: 'small', parameters: { k: 2 } }
    expect(await runsOf(agent.url, settings, { dataset: TURNS_CSV })).toMatchObject([
      { output: 'Hello', inputTokens: 10, outputTokens: 2, toolCalls: [{ name: 'look', arguments: { q: 1 } }] },
    ])
    expect(agent.requests[0].url).toBe('/runs/stream')
    expect(agent.requests[0].body).toEqual({
      assistant_id: 'support',
      input: { messages: TURNS },
      context: { k: 2, model: 'small' },
      config: { configurable: { k: 2, model: 'small' } },
      stream_mode: ['values', 'updates'],
      stream_subgraphs: true,
    })
    expect(await runsOf(`${agent.url}threads/7/runs/wait`, { protocol: 'LANGGRAPH', output: 'topic' })).toMatchObject([
      { output: 'greeting', inputTokens: 10 },
    ])
    expect(agent.requests[1]).toMatchObject({ url: '/threads/7/runs/stream', body: { assistant_id: 'agent' } })
  })

  test('a server that takes only one place for the model gets it in `context`', async () => {
    const detail = 'Cannot specify both configurable and context. Prefer setting context alone.'
    const agent = await mockAgent((body, { response }) =>
      body.config ? response.writeHead(400).end(JSON.stringify({ detail })) : state(body),
    )
    const runs = await runsOf(agent.url, { protocol: 'LANGGRAPH', model: 'small' }, { trials: 2, concurrency: 1 })
    expect(runs).toMatchObject([{ outcome: 'PASSED' }, { outcome: 'PASSED' }])
    expect(agent.requests.map(({ body }) => [body.context.model, 'config' in body])).toEqual([
      ['small', true],
      ['small', false],
      ['small', false],
    ])
  })

  const asked = { type: 'human', content: 'Hi' }
  const looks = { type: 'ai', content: '', tool_calls: [{ name: 'look', args: {} }], usage_metadata }
  const hello = { type: 'ai', content: 'Hello', usage_metadata }
  const critique = { type: 'human', content: 'Critique: try again' }
  const whole = { output: 'Hello', inputTokens: 10, toolCalls: [{ name: 'look' }] }
  const noAnswer = { outcome: 'ERRORED', error: expect.stringMatching(/no answer|nothing at/) }
  test.each([
    ['a graph that adds nothing', { messages: [asked] }, noAnswer],
    ['a path to the question', { messages: [asked] }, noAnswer, { output: 'messages[-1].content' }],
    ['a state with no usual key', { city: 'Hello' }, noAnswer],
    [
      'an input under a usual key',
      { text: 'Hi', answer: 'Hello' },
      { output: 'Hello' },
      { body: '{"text":"{{input}}"}' },
    ],
    ['a critique', { messages: [asked, looks, critique, hello] }, whole],
    ['the question asked again', { messages: [asked, looks, asked, hello] }, whole],
    ['a critique at the end', { messages: [asked, hello, critique] }, noAnswer],
    ['the same, with an answer in the state', { messages: [asked, looks, hello, critique], answer: 'Hello' }, whole],
    ['dropped messages', { messages: [hello] }, { output: 'Hello', toolCalls: null }],
    ['dropped messages, with a call left', { messages: [looks, hello] }, { toolCalls: null, inputTokens: null }],
    ["a tool's message alone", { messages: [asked, { type: 'tool', content: 'ok' }, hello] }, { toolCalls: null }],
    [
      "a thread's earlier run",
      { messages: [asked, looks, hello, asked, hello] },
      { inputTokens: 5, toolCalls: [] },
      {},
      'threads/7',
    ],
  ])('%s, labelled as text as the JavaScript server does', async (_what, reply, run, settings = {}, path = '') => {
    const agent = await mockAgent((_body, { response }) =>
      response.writeHead(200, { 'content-type': 'text/plain; charset=UTF-8' }).end(JSON.stringify(reply)),
    )
    expect(await runsOf(agent.url + path, { protocol: 'LANGGRAPH', ...settings })).toMatchObject([run])
  })

  test('a graph with a state of its own', async () => {
    const agent = await mockAgent(({ input }) => ({ ...input, answer: `${input.question}!` }))
    expect(await runsOf(agent.url, { protocol: 'LANGGRAPH', body: '{"question":"{{input}}"}' })).toMatchObject([
      { output: 'Hi!' },
    ])
  })

  test.each([
    [{ __error__: { error: 'ValueError', message: 'bad state' } }, /graph failed.*bad state/],
    [{ messages: [], __interrupt__: [{ value: 'Approve?' }] }, /interrupt.*Approve/],
    [{ messages: [{ type: 'ai', content: 'Hello' }], __interrupt__: [] }, /interrupt/],
    [{ messages: [{ type: 'human', content: 'Hi' }] }, /no answer/],
  ])('%j is no answer', async (reply, error) => {
    const agent = await mockAgent(() => reply)
    expect(await runsOf(agent.url, { protocol: 'LANGGRAPH' })).toMatchObject([
      { outcome: 'ERRORED', error: expect.stringMatching(error) },
    ])
  })
})

describe('A2A', () => {
  const a2a = { protocol: 'A2A' }
  const rpc = (answer) => mockAgent((body, { request }) => ({ jsonrpc: '2.0', id: body.id, ...answer(body, request) }))
  const task = (state, rest = {}) => ({ id: 't1', status: { state }, ...rest })

  test('0.3 sends a conversation as its transcript, and polls a working task', async () => {
    const replies = [
      task('submitted'),
      task('working'),
      task('completed', { artifacts: [{ parts: [{ kind: 'text', text: 'Ada' }] }] }),
    ]
    const agent = await rpc(() => ({ result: { kind: 'task', ...replies.shift() } }))
    expect(await runsOf(agent.url, a2a, { dataset: TURNS_CSV })).toMatchObject([{ output: 'Ada' }])
    const text = 'user: I am Ada\n\nassistant: Noted\n\nuser: Who am I?'
    const message = { kind: 'message', role: 'user', messageId: expect.any(String), parts: [{ kind: 'text', text }] }
    expect(agent.requests.map(({ body }) => [body.method, body.params])).toEqual([
      ['message/send', { message, configuration: { blocking: true } }],
      ['tasks/get', { id: 't1' }],
      ['tasks/get', { id: 't1' }],
    ])
  })

  test('1.0 is spoken when it is stated, or once the agent has refused 0.3', async () => {
    const agent = await rpc(({ method }, { headers }) => {
      if (headers['a2a-version'] !== '1.0') return { error: { code: -32009, message: 'Version not supported' } }
      if (method === 'SendMessage') return { result: { task: task('TASK_STATE_WORKING') } }
      return { result: task('TASK_STATE_COMPLETED', { artifacts: [{ parts: [{ text: 'Hello' }] }] }) }
    })
    const methods = () => agent.requests.splice(0).map(({ body }) => body.method)
    expect(await attempt(await forge.tenant(), { url: agent.url, ...a2a, a2aVersion: '1.0' })).toMatchObject({
      output: 'Hello',
      calls: 2,
    })
    expect(agent.requests[0].body.params.message).toMatchObject({ role: 'ROLE_USER', parts: [{ text: 'Hi' }] })
    expect(methods()).toEqual(['SendMessage', 'GetTask'])
    expect(await runsOf(agent.url, a2a, { trials: 2, concurrency: 1 })).toMatchObject([
      { outcome: 'PASSED' },
      { outcome: 'PASSED' },
    ])
    expect(methods()).toEqual(['message/send', 'SendMessage', 'GetTask', 'SendMessage', 'GetTask'])
    expect((await runsOf(agent.url, { ...a2a, a2aVersion: '0.3' }))[0].error).toMatch(/Version not supported/)
  })

  const saying = (state, text) => ({ id: 't1', status: { state, message: { parts: [{ text }] } } })
  const made = (...parts) => task('completed', { artifacts: [{ parts }] })
  const call = { data: { id: 'c', name: 'refund', args: {} }, metadata: { adk_type: 'function_call' } }
  const response = { data: { id: 'c', response: 'ok' }, metadata: { adk_type: 'function_response' } }
  const history = (...parts) => ({ history: [{ role: 'agent', parts }] })
  const refunded = { output: 'Hello', toolCalls: [{ name: 'refund' }] }
  test.each([
    [task('completed', history({ text: 'Looking up Hello...' })), { error: expect.stringContaining('no answer') }],
    [made({ text: 'Hm?', metadata: { adk_thought: true } }, { text: 'Hello' }), { output: 'Hello', toolCalls: null }],
    [{ ...made(call, response, { text: 'Hello' }), ...history(call) }, refunded],
    [{ ...made({ text: 'Hello' }), ...history(call, response) }, refunded],
    [
      { ...made({ text: 'Hello' }), status: { state: 'input-required', message: { parts: [call] } } },
      { outcome: 'ERRORED' },
    ],
    [{ kind: 'message', parts: [{ kind: 'text', text: 'Hello' }] }, { outcome: 'PASSED' }],
    [{ message: { parts: [{ data: { n: 1 } }] } }, { output: '{"n":1}' }],
    [saying('input-required', 'Which?'), { output: 'Which?', finishReason: 'input-required' }],
    [{ task: saying('TASK_STATE_FAILED', 'No index') }, { error: expect.stringMatching(/"failed".*No index/) }],
    [{ ...saying('completed', 'Hello'), artifacts: [{ parts: [{ kind: 'file', file: {} }] }] }, { outcome: 'ERRORED' }],
    [task('completed'), { errorClass: 'UNREADABLE_REPLY' }],
    [task('working'), { errorClass: 'TIMEOUT', error: expect.stringContaining('still unfinished') }],
  ])('the result %j', async (result, run) => {
    const agent = await rpc(() => ({ result }))
    expect(await runsOf(agent.url, a2a, { timeoutMs: 1500 })).toMatchObject([run])
  })

  test('cancelling a job ends its polling', async () => {
    const team = await forge.tenant()
    const polled = barrier()
    const agent = await rpc(({ method }) => (method === 'tasks/get' && polled.open(), { result: task('working') }))
    const { id } = await team.start({ url: agent.url, agent: a2a, items: HELLO, timeoutMs: 600_000 })
    await polled.opened
    await team.act('cancelEvaluation', id)
    expect(await team.ended(id)).toMatchObject({ status: 'CANCELLED', summary: { errored: 0 } })
  })
})

test.each([
  [{ stream: true }, /stream would be ignored by this protocol \(`JSON`/],
  [{ protocol: 'OPENAI_CHAT', body: '{}', output: 'a' }, /body would be ignored.*\noutput would be ignored/],
  [{ protocol: 'OPENAI_CHAT', parameters: { stream: true } }, /must not hold "stream"/],
  [{ protocol: 'A2A', model: 'small' }, /model would be ignored/],
  [{ auth: { bearer: 'a', apiKey: 'b' } }, /exactly one/],
  [{ auth: { bearer: 'a' }, headers: [{ name: 'authorization', value: 'b' }] }, /both set Authorization/],
])('a version with %j is refused', async (settings, message) => {
  const team = await forge.tenant()
  const input = { project: team.project, name: 'bot', version: { url: (await mockAgent()).url, ...settings } }
  await expect(
    team.run('mutation ($input: CreateAgentInput!) { createAgent(input: $input) { id } }', { input }),
  ).rejects.toThrow(message)
})

test('new settings leave the fingerprint of a version without them alone', async () => {
  const { url } = await mockAgent()
  const job = await (await forge.tenant()).evaluate({ url, agent: { stream: false } })
  const stored = await forge.server.services.prisma.version.findUnique({
    where: { id: job.agentVersion.id.split(':')[1] },
  })
  expect(stored.fingerprint).toBe(fingerprint({ url, protocol: 'JSON', headerNames: [] }))
})

test('JSON sends a conversation in a CSV cell as a list under `messages`, and as written elsewhere', async () => {
  const agent = await mockAgent()
  await runsOf(agent.url, { body: '{"messages":"{{input}}","input":"{{input}}"}' }, { dataset: TURNS_CSV })
  expect(agent.requests[0].body).toEqual({ messages: TURNS, input: JSON.stringify(TURNS) })
})

test.each([
  [{ bearer: 'token-value' }, 'authorization', 'Bearer token-value'],
  [{ apiKey: 'key-value' }, 'x-api-key', 'key-value'],
  [{ apiKey: 'key-value', header: 'Api-Key' }, 'api-key', 'key-value'],
  [{ username: 'ada', password: 'pä:ss' }, 'authorization', 'Basic YWRhOnDDpDpzcw=='],
])('auth %j is a secret header', async (auth, name, value) => {
  const team = await forge.tenant()
  const agent = await mockAgent((_body, { request }) => ({ output: request.headers[name] }))
  expect((await attempt(team, { url: agent.url, auth })).output).toBe('[secret]')
  const job = await team.evaluate({ url: agent.url, agent: { auth }, items: HELLO })
  expect(agent.requests.map(({ headers }) => headers[name])).toEqual([value, value])
  const stored = await forge.server.services.prisma.version.findUnique({
    where: { id: job.agentVersion.id.split(':')[1] },
  })
  expect(stored.content).toEqual({ url: agent.url, protocol: 'JSON', headerNames: [name] })
})

describe('the settings in docs/agents.md', () => {
  const page = fs.readFileSync(new URL('../../../docs/agents.md', import.meta.url), 'utf8')
  const recipes = new Map([...page.matchAll(/```yaml\n# (.+)\n([^`]+)```/g)].map(([, title, yaml]) => [title, yaml]))

  const json = (reply) => ['application/json', JSON.stringify(reply)]
  const events = (...rest) => ['text/event-stream', sse(...rest)]
  const bearer = { authorization: 'Bearer the-secret' }
  const difyUsage = { usage: { prompt_tokens: 7, completion_tokens: 2, total_price: '0.0012', currency: 'USD' } }
  const thought = { event: 'agent_thought', id: 't1', tool: 'look', tool_input: '{"look": {"q": 1}}' }
  const usedTools = [{ tool: 'look', toolInput: { q: 1 }, toolOutput: 'found' }]
  const looked = { toolCalls: [{ name: 'look', arguments: { q: 1 } }] }
  const n8nLines = [
    { type: 'begin' },
    { type: 'item', content: 'He' },
    { type: 'item', content: 'llo' },
    { type: 'end' },
  ]

  const SERVERS = {
    LangServe: {
      takes: { url: '/chain/invoke', body: { input: { question: 'Hi' } } },
      replies: [[json({ output: 'Hello', metadata: { run_id: 'r' } })]],
      failure: [...json({ detail: 'broken' }), 500],
    },
    'LangServe, streamed': {
      takes: { url: '/chain/stream', body: { input: { question: 'Hi' } } },
      replies: [
        ['"He"', '"llo"'],
        [{ content: 'He' }, { content: 'llo' }],
      ].map((pieces) => [
        [
          'text/event-stream',
          `${sse([{ run_id: 'r' }], 'event: metadata\n')}${sse(pieces, 'event: data\n')}event: end\n\n`,
        ],
      ]),
      failure: events([{ status_code: 500, message: 'broken' }], 'event: error\n'),
    },
    'Vercel AI SDK, a route for useChat': {
      takes: { url: '/api/chat', body: { messages: [{ role: 'user', parts: [{ type: 'text', text: 'Hi' }] }] } },
      replies: [
        [
          events([
            { type: 'start' },
            { type: 'text-start', id: 't' },
            { type: 'text-delta', id: 't', delta: 'Hello' },
            { type: 'text-end', id: 't' },
            { type: 'finish' },
            '[DONE]',
          ]),
        ],
      ],
      failure: events([{ type: 'start' }, { type: 'error', errorText: 'broken' }, '[DONE]']),
    },
    n8n: {
      takes: { body: { action: 'sendMessage', sessionId: expect.stringMatching(/^[\w-]{36}$/), chatInput: 'Hi' } },
      replies: [
        [json({ output: 'Hello' })],
        [['application/json', n8nLines.map((line) => `${JSON.stringify(line)}\n`).join('')]],
      ],
      failure: ['application/json', '{"type":"begin"}\n{"type":"error","content":"broken"}\n'],
    },
    'Dify chat or agent': {
      takes: {
        url: '/v1/chat-messages',
        headers: bearer,
        body: { inputs: {}, query: 'Hi', user: 'forge', response_mode: 'streaming' },
      },
      replies: [
        [
          events([
            { event: 'message', answer: 'He' },
            { event: 'ping' },
            { event: 'message', answer: 'llo' },
            { event: 'message_end', metadata: difyUsage },
          ]),
          { inputTokens: 7, outputTokens: 2, costUsd: 0.0012 },
        ],
        [
          events([
            thought,
            { ...thought, observation: 'found' },
            { event: 'agent_message', answer: 'He' },
            { event: 'agent_message', answer: 'llo' },
            { event: 'message', answer: 'Hello' },
            { event: 'message_end' },
          ]),
          looked,
        ],
        [
          events([
            { event: 'message', answer: 'Rude' },
            { event: 'message_replace', answer: 'Hello' },
            { event: 'message_end' },
          ]),
        ],
      ],
      failure: events([
        { event: 'message', answer: 'He' },
        { event: 'error', status: 400, message: 'broken' },
      ]),
    },
    'Dify workflow': {
      takes: { url: '/v1/workflows/run', headers: bearer, body: { inputs: { question: 'Hi' }, user: 'forge' } },
      replies: [[json({ data: { status: 'succeeded', outputs: { answer: 'Hello' }, error: null } })]],
      failure: json({ data: { status: 'failed', outputs: null, error: 'broken' } }),
    },
    Flowise: {
      takes: { url: '/api/v1/prediction/FLOW_ID', headers: bearer, body: { question: 'Hi', streaming: true } },
      replies: [
        [json({ text: 'Hello', question: 'Hi', usedTools }), looked],
        [
          events(
            [
              ['start', 'He'],
              ['token', 'He'],
              ['token', 'llo'],
              ['usedTools', usedTools],
              ['metadata', { chatId: 'c' }],
              ['end', '[DONE]'],
            ].map(([event, data]) => ({ event, data })),
            'message:\n',
          ),
          looked,
        ],
      ],
      failure: events(
        [
          { event: 'token', data: 'He' },
          { event: 'error', data: 'broken' },
        ],
        'message:\n',
      ),
    },
  }

  test('each has a server here', () => expect([...recipes.keys()]).toEqual(Object.keys(SERVERS)))

  test.each(Object.entries(SERVERS))('%s', async (title, { takes, replies, failure }) => {
    const file = `project: p\ndataset: { name: d, file: d.csv }\n${recipes.get(title)}`
    const env = { DIFY_KEY: 'the-secret', FLOWISE_KEY: 'the-secret' }
    const { name: _name, url, ...settings } = parseForgeFile(file, 'forge.yaml', env).agent
    async function runAgainst([type, body, status = 200]) {
      const agent = await mockAgent((_body, { response }) =>
        response.writeHead(status, { 'content-type': type }).end(body),
      )
      const [run] = await runsOf(new URL(new URL(url).pathname, agent.url).href, settings)
      expect(agent.requests).toMatchObject([takes])
      return run
    }
    for (const [reply, more] of replies) expect(await runAgainst(reply)).toMatchObject({ output: 'Hello', ...more })
    expect(await runAgainst(failure)).toMatchObject({ outcome: 'ERRORED', error: expect.stringContaining('broken') })
  })
})
