import { randomUUID } from 'node:crypto'
import { convertToModelMessages, validateUIMessages } from 'ai'
import { describe, expect, test } from 'vitest'
import { useForge } from '../support/forge.ts'
import { dataUrl, png, withFiles } from '../support/media.ts'
import { jsonl, mockAgent } from '../support/mock-agent.ts'

const forge = useForge()

async function converse(answer, agent, said, rest = {}) {
  const [team, { url }] = [await forge.tenant(), await mockAgent(answer)]
  const dataset = { format: 'JSONL', turns: 'turns', text: jsonl([{ turns: said, expected: 'Done' }]) }
  const job = await team.evaluate({ url, agent, dataset, spanWaitMs: 0, ...rest })
  return (await team.runs(job.id))[0]
}

const named = (...names) => names.map((name) => ({ name }))

describe('a LangGraph thread', () => {
  const LANGGRAPH = { protocol: 'LANGGRAPH' }
  const QUESTION = { ...LANGGRAPH, body: '{"question":"{{input}}"}' }
  const usage_metadata = { input_tokens: 10, output_tokens: 2 }
  const NO_DELETION = { metrics: [{ type: 'TOOL_CALL_MATCH', forbidden: ['delete'] }] }

  /** Calls the tools that the user names, and then keeps what `keep` gives. */
  function graph(keep = (messages) => messages, createId = randomUUID) {
    let messages = []
    return ({ input }) => {
      const steps = (input.question ?? input.messages[0].content).split(' ').flatMap((name) => [
        { type: 'ai', content: '', tool_calls: [{ name, args: {} }], usage_metadata },
        { type: 'tool', content: 'ok' },
      ])
      const added = [...(input.messages ?? []), ...steps, { type: 'ai', content: 'Done', usage_metadata }]
      messages = keep([...messages, ...added.map((message) => ({ ...message, id: createId() }))])
      return { messages }
    }
  }
  const last = (count) => (messages) => messages.slice(-count)

  test.each([
    ['with no message of the user', graph(), QUESTION],
    ['with no ids either', graph(undefined, () => null), QUESTION],
    ['that drops only earlier turns', graph(last(5)), LANGGRAPH],
    ['that drops earlier turns, with no ids', graph(last(4), () => null), LANGGRAPH],
  ])('%s counts each call and token once', async (_what, answer, agent) => {
    expect(await converse(answer, agent, ['find', 'refund', 'refund'])).toMatchObject({
      toolCalls: named('find', 'refund', 'refund'),
      inputTokens: 60,
    })
  })

  test.each([
    [LANGGRAPH, ['find', 'delete find'], 'UNSCORED'],
    [LANGGRAPH, ['find', 'find delete'], 'FAILED'],
    [QUESTION, ['find', 'delete find'], 'UNSCORED'],
    [QUESTION, ['find', 'find delete'], 'FAILED'],
  ])('that is trimmed, with %j and %j, is %s', async (agent, said, outcome) => {
    const run = await converse(graph(last(3)), agent, said, NO_DELETION)
    expect(run).toMatchObject({ outcome, toolCalls: null, inputTokens: null, costUsd: null })
  })

  test.each([
    ['delete find', 'UNSCORED'],
    ['find delete', 'FAILED'],
  ])('a trimmed single reply to "%s" is %s', async (input, outcome) => {
    const run = await converse(graph(last(3)), LANGGRAPH, [], {
      ...NO_DELETION,
      dataset: undefined,
      items: [{ input }],
    })
    expect(run).toMatchObject({ outcome, toolCalls: null, inputTokens: null })
    expect(run.results[0].detail).toMatch(outcome === 'FAILED' ? /forbidden/ : /every call\. The graph dropped/)
  })
})

describe("a LangGraph server's stream", () => {
  const LANGGRAPH = { protocol: 'LANGGRAPH' }
  const usage_metadata = { input_tokens: 10, output_tokens: 2 }
  const done = () => ({ type: 'ai', content: 'Done', id: randomUUID(), usage_metadata })
  const step = (name, id = randomUUID()) => [
    { type: 'ai', content: '', tool_calls: [{ name, args: {}, id }], id: `ai-${id}`, usage_metadata },
    { type: 'tool', content: 'ok', tool_call_id: id, id: `tool-${id}` },
  ]
  const update = (write, place = '') => [`updates${place}`, { node: write }]
  const inSubgraph = (messages) => messages.map((message) => update({ messages: [message] }, '|node:1'))

  /** `run` gives a turn's events, from the thread's state with the input in it. */
  function serve(run) {
    let state = { messages: [] }
    return ({ input }, { response }) => {
      const asked = (input.messages ?? []).map(({ content }) => ({ type: 'human', content, id: randomUUID() }))
      state = { ...state, ...input, messages: [...state.messages, ...asked] }
      const events = [['metadata', {}], ['values', state], ...run(state, input.question ?? asked[0].content)]
      state = events.findLast(([name]) => name === 'values')[1]
      const text = events.map(([name, data]) => `event: ${name}\r\ndata: ${JSON.stringify(data)}\r\n\r\n`)
      response.writeHead(200, { 'content-type': 'text/event-stream' }).end(text.join(''))
    }
  }

  const writing =
    (write) =>
    ({ messages }, name) => {
      const [steps, answer] = [step(name), done()]
      return [...write([...steps, answer], messages), ['values', { messages: [...messages, answer], mark: name }]]
    }
  const withoutIds = (messages) => messages.map((message) => ({ ...message, id: null }))

  test.each([
    ['removes each call with its result', (added) => [update({ messages: added })]],
    ['keeps them inside a subgraph', (added) => [...inSubgraph(added), update({ messages: added.slice(-1) })]],
    ["repeats a subgraph's history", (added, old) => [...inSubgraph(added), update({ messages: [...old, ...added] })]],
    ['writes them with no ids', (added) => [...inSubgraph(withoutIds(added)), update({ messages: added })]],
    ['overwrites a list of its own', (added) => [update([{ own_messages: { __overwrite__: added } }])]],
    [
      'blanks a call afterwards',
      (added) => [update({ messages: added }), update({ messages: { ...added[0], tool_calls: [] } })],
    ],
    ['loads a history', (added, old) => [update({ messages: [...step('old'), ...old] }), update({ messages: added })]],
    [
      'sends over 10 MB of states',
      (added) => [
        update({ messages: added }),
        ...['values', 'values|node:1'].flatMap((name) => Array(11).fill([name, { notes: 'é '.repeat(350_000) }])),
      ],
    ],
  ])('shows each call once, of a graph that %s', async (_what, write) => {
    const metrics = [{ type: 'TOOL_CALL_MATCH', forbidden: ['delete'] }]
    const agent = { ...LANGGRAPH, extract: { mark: '$.mark' } }
    expect(await converse(serve(writing(write)), agent, ['delete', 'find'], { metrics })).toMatchObject({
      outcome: 'FAILED',
      output: 'Done',
      toolCalls: named('delete', 'find'),
      inputTokens: 40,
    })
  })

  test.each([
    [['error', { error: 'ValueError', message: 'bad state' }], /graph failed.*bad state/],
    [['end', { status: 'timeout' }], /graph failed.*timeout/],
    [['updates', { __interrupt__: [] }], /interrupt/],
  ])('has no answer after %j', async (event, error) => {
    const run = await converse(serve(writing(() => [event])), LANGGRAPH, ['find'])
    expect(run).toMatchObject({ outcome: 'ERRORED', error: expect.stringMatching(error) })
  })

  const kept = { outcome: 'ERRORED', error: expect.stringMatching(/did not set "answer"/) }
  test.each([
    ['writes nothing', () => null, kept],
    ['returns the state as it is', (state) => state, kept],
    ['only calls a tool', () => ({ messages: step('find') }), kept],
    ['sets the same answer', () => ({ answer: 'Done' }), { outcome: 'PASSED' }],
    ['returns the state, and says the same', (state) => ({ ...state, messages: [done()] }), { outcome: 'PASSED' }],
  ])('with an `output` path, a second turn that %s', async (_what, second, run) => {
    const graph = serve((state, question) => {
      const write = question === 'a' ? { answer: 'Done' } : second(state)
      return [update(write), ['values', { ...state, ...write }]]
    })
    const agent = { ...LANGGRAPH, body: '{"question":"{{input}}"}', output: 'answer' }
    expect(await converse(graph, agent, ['a', 'b'])).toMatchObject(run)
  })

  test('is asked for once, of a server that has none', async () => {
    const urls = []
    const answer = (_body, { request, response }) => {
      urls.push(request.url.split('/').at(-1))
      return urls.at(-1) === 'wait' ? { messages: [done()] } : response.writeHead(404).end()
    }
    expect(await converse(answer, LANGGRAPH, ['a', 'b'])).toMatchObject({ outcome: 'PASSED' })
    expect(urls).toEqual(['stream', 'wait', 'wait'])
  })
})

test.each([
  ['ends with the question', (all) => all, '[-1]', 'ERRORED'],
  ['ends with the last answer', (all) => all.slice(0, -1), '[-1]', 'ERRORED'],
  ['has only the last answer', (all) => all, "[?@.role=='assistant']", 'ERRORED'],
  ['has the same answer again', (all, answer) => [...all, answer], '[-1]', 'PASSED'],
  ['starts with the same answer again', (all, answer) => [answer, ...all.toReversed()], '[0]', 'PASSED'],
])('a reply whose history %s', async (_what, second, step, outcome) => {
  const answer = { role: 'assistant', content: 'Done' }
  const first = (all) => (step === '[0]' ? [answer, ...all] : [...all, answer])
  const reply = ({ all }) => ({ history: all.length === 1 ? first(all) : second(all, answer) })
  const agent = { body: '{"all":"{{run.messages}}"}', output: `history${step}.content` }
  const { error, ...run } = await converse(reply, agent, ['a', 'b'])
  expect([run.outcome, /earlier message/.test(error)]).toEqual([outcome, outcome === 'ERRORED'])
})

describe('an A2A task that goes on after a question', () => {
  const artifact = (artifactId, ...parts) => ({ artifactId, parts })
  const [draft, done] = [{ text: 'Draft' }, { text: 'Done' }]
  const call = (name) => ({ data: { id: name, name, args: {} }, metadata: { adk_type: 'function_call' } })
  const says = (messageId, ...parts) => ({ messageId, role: 'agent', parts })
  const first = {
    id: 't',
    status: { state: 'input-required', message: says('m2', { text: 'Sure?' }) },
    history: [says('m1', call('find'))],
    artifacts: [artifact('a', call('refund'), draft)],
  }
  const [old] = first.artifacts

  test.each([
    ['a status message', { status: { state: 'completed', message: says('m4', done) } }],
    ['another artifact', { artifacts: [old, artifact('b', done)] }],
    ['an appended part', { artifacts: [artifact('a', ...old.parts, done)] }],
    ['a replaced artifact', { artifacts: [artifact('a', call('refund'), done)] }],
    ['a new task', { id: 'u', history: [], artifacts: [artifact('a', call('mail'), done)] }],
  ])('is graded on what is new: %s', async (_what, change) => {
    const history = [...first.history, first.status.message, says('m3', call('mail'))]
    const tasks = [first, { ...first, status: { state: 'completed' }, history, ...change }]
    expect(await converse(() => ({ result: tasks.shift() }), { protocol: 'A2A' }, ['a', 'b'])).toMatchObject({
      output: 'Done',
      toolCalls: named('find', 'refund', 'mail'),
    })
  })
})

const task = (state, text) => ({ result: { id: 't', status: { state, message: { parts: [{ text }] } } } })
const state = { messages: [{ type: 'ai', content: 'Done' }] }

test.each([
  ['LANGGRAPH', (message) => ({ __error__: { error: 'Error', message } }), state],
  ['A2A', (message) => ({ error: { code: -32603, message } }), task('completed', 'Done')],
  ['A2A', (message) => task('failed', message), task('completed', 'Done')],
])('%s is tried again if it says that it is overloaded, and only then', async (protocol, fail, reply) => {
  const failOnce =
    (message) =>
    (_body, { call }) =>
      call === 1 ? fail(message) : reply
  const ask = (message, rest) => converse(failOnce(message), { protocol }, ['a'], { retries: 1, ...rest })
  const single = { dataset: undefined, items: [{ input: 'a', expected: 'Done' }] }
  expect(await Promise.all([ask('model 503 overloaded'), ask('overloaded', single), ask('bad state')])).toMatchObject([
    { outcome: 'PASSED', attempts: 2 },
    { outcome: 'PASSED', attempts: 2 },
    { outcome: 'ERRORED', attempts: 1 },
  ])
})

test("{{run.uiMessages}} is a conversation that the AI SDK's useChat route takes", async () => {
  const [team, agent] = [await forge.tenant(), await mockAgent(() => ({ output: 'ok' }))]
  const image = png()
  const dataset = await withFiles(team, [{ turns: [{ user: ['Look', { file: 'a.png' }] }, 'And?'] }], {
    'a.png': image,
  })
  const prompt = { name: 'chat', version: { messages: [{ role: 'developer', content: 'Be brief' }] } }
  const settings = { body: '{"messages":"{{run.uiMessages}}"}' }
  const { gate } = await team.evaluate({ url: agent.url, agent: settings, dataset, prompt })
  expect(gate.reasons).not.toContainEqual(expect.stringMatching(/each turn without those before it/))
  const [first, messages] = agent.requests.map(({ body }) => body.messages)
  expect(messages.slice(0, 2)).toEqual(first)
  expect(new Set(messages.map(({ id }) => id)).size).toBe(4)
  const file = { type: 'file', mediaType: 'image/png', filename: 'a.png', data: dataUrl('image/png', image) }
  expect(await convertToModelMessages(await validateUIMessages({ messages }))).toEqual([
    { role: 'system', content: 'Be brief' },
    { role: 'user', content: [{ type: 'text', text: 'Look' }, file] },
    { role: 'assistant', content: [{ type: 'text', text: 'ok' }] },
    { role: 'user', content: [{ type: 'text', text: 'And?' }] },
  ])
})
