import { describe, expect, test } from 'vitest'
import { exportOf } from '../support/builds.ts'
import { expectConsistent, useForge } from '../support/forge.ts'
import { barrier, jsonl, mockAgent, tooMany } from '../support/mock-agent.ts'
import { completion, mockProvider, refuse } from '../support/mock-provider.ts'

const forge = useForge()

const scripted = (...conversations) => ({
  format: 'JSONL',
  turns: 'turns',
  text: jsonl(conversations.map((said) => ({ turns: said.map((user) => ({ user })), expected: said.join('+') }))),
})
const withGoal = { format: 'JSONL', goal: 'goal', text: jsonl([{ goal: 'Cancel order A17' }]) }
const THREADED = { body: '{"thread":"{{run.session}}","message":"{{input}}"}' }

/** Answers with all that it has heard in the thread. It acts on a message before `trouble` may fail the call. */
function remembering(trouble = (_body, _exchange) => undefined) {
  const threads = new Map()
  const answer = async (body, exchange) => {
    const heard = [...(threads.get(body.thread) ?? []), body.message]
    threads.set(body.thread, heard)
    await trouble(body, exchange)
    return { output: heard.join('+'), usage: { input_tokens: 3, output_tokens: 2, cost: 0.25 } }
  }
  return Object.assign(answer, { threads })
}

const readJob = (team, { id }, fields) => team.node(id, `... on EvaluationJob { ${fields} }`)

const heardIn = (messages) => messages.flatMap(({ role, content }) => (role === 'user' ? content : [])).join('+')

describe('a scripted conversation', () => {
  test('makes a call for each turn, in a session of its own for each trial, and adds up its usage', async () => {
    const [team, answer] = [await forge.tenant(), remembering()]
    const { url } = await mockAgent(answer)
    const job = await team.evaluate({ url, agent: THREADED, dataset: scripted(['a', 'b', 'c'], ['d']), trials: 2 })
    expect([...answer.threads.values()].map(String).sort()).toEqual(['a,b,c', 'a,b,c', 'd', 'd'])
    const [first] = await expectConsistent(team, job.id)
    expect(first).toMatchObject({ outcome: 'PASSED', output: 'a+b+c', attempts: 3, inputTokens: 9, costUsd: 0.75 })
    expect(job.summary).toMatchObject({ passed: 4, costUsd: 2 })
  })

  test.each([
    ['no prompt', undefined, ['user a', 'assistant ok', 'user b']],
    ['a text prompt', 'Be brief: {{input}}', ['user a', 'assistant ok', 'user Be brief: b']],
    ['a system message', '[{"role":"system","content":"S"}]', ['system S', 'user a', 'assistant ok', 'user b']],
    [
      'a place for the conversation',
      '[{"role":"system","content":"S"},{{run.messages}},{"role":"system","content":"T"}]',
      ['system S', 'user a', 'assistant ok', 'user b', 'system T'],
    ],
  ])('sends what was said so far, with %s', async (_name, template, wanted) => {
    const [team, agent] = [await forge.tenant(), await mockAgent(() => ({ output: 'ok' }))]
    const settings = { body: '{"messages":"{{run.messages}}"}' }
    await team.evaluate({ url: agent.url, agent: settings, dataset: scripted(['a', 'b']), template })
    expect(agent.requests[1].body.messages.map(({ role, content }) => `${role} ${content}`)).toEqual(wanted)
  })

  test('needs no setting for OPENAI_CHAT or a model', async () => {
    const [team, { url }] = [await forge.tenant(), await mockProvider({ chat: ({ messages }) => heardIn(messages) })]
    const providers = [{ name: 'model', type: 'CUSTOM', url, model: 'm' }]
    for (const agent of [{ url, protocol: 'OPENAI_CHAT', model: 'm' }, { provider: 'model' }])
      expect((await team.evaluate({ agent, providers, dataset: scripted(['a', 'b']) })).summary.passed).toBe(1)
  })

  test('keeps a LangGraph thread, and takes from its state only the calls of the newest turn', async () => {
    const [team, threads] = [await forge.tenant(), new Map()]
    const agent = await mockAgent(({ input }, { request }) => {
      const asked = [...(threads.get(request.url) ?? []), ...input.messages]
      const call = { type: 'ai', content: '', tool_calls: [{ name: 'look', args: {} }] }
      const messages = [...asked, call, { type: 'tool', content: 'x' }, { type: 'ai', content: heardIn(asked) }]
      threads.set(request.url, messages)
      return { messages }
    })
    const job = await team.evaluate({ url: agent.url, agent: { protocol: 'LANGGRAPH' }, dataset: scripted(['a', 'a']) })
    expect([...threads.keys()]).toEqual([expect.stringMatching(/^\/threads\/[\da-f-]{36}\/runs\/stream$/)])
    expect(agent.requests[1].body).toMatchObject({ if_not_exists: 'create', input: { messages: [{ content: 'a' }] } })
    expect(await team.runs(job.id)).toMatchObject([
      { outcome: 'PASSED', toolCalls: [{ name: 'look' }, { name: 'look' }] },
    ])
  })

  test("keeps an A2A agent's context, and its task while that waits for input", async () => {
    const team = await forge.tenant()
    const agent = await mockAgent((_body, { call }) => {
      const message = { role: 'agent', parts: [{ kind: 'text', text: 'a+b+c' }] }
      const status = { state: call === 1 ? 'input-required' : 'completed', message }
      return { result: { kind: 'task', id: `task-${call}`, contextId: 'context', status } }
    })
    await team.evaluate({ url: agent.url, agent: { protocol: 'A2A' }, dataset: scripted(['a', 'b', 'c']) })
    const sent = agent.requests.map(({ body }) => body.params.message)
    expect(sent.map(({ contextId, taskId, parts }) => [contextId, taskId, parts[0].text])).toEqual([
      [undefined, undefined, 'a'],
      ['context', 'task-1', 'b'],
      ['context', undefined, 'c'],
    ])
    expect(new Set(sent.map(({ messageId }) => messageId)).size).toBe(3)
  })

  test('says so where the body gives the agent no history', async () => {
    const [team, { url }] = [await forge.tenant(), await mockAgent()]
    const { gate } = await team.evaluate({ url, dataset: scripted(['a', 'b']) })
    expect(gate.reasons).toContainEqual(expect.stringMatching(/each turn without those before it/))
  })

  test('gives pass^k over its trials', async () => {
    const team = await forge.tenant()
    const { url } = await mockAgent(({ message }, { call }) => ({ output: call === 2 ? 'no' : message }))
    const job = await team.evaluate({ url, agent: THREADED, dataset: scripted(['a'], ['b']), trials: 2 })
    expect(await readJob(team, job, 'summary { trials { passHatK passAtK scoredItems } }')).toEqual({
      summary: { trials: { passHatK: [0.75, 0.5], passAtK: [0.75, 1], scoredItems: 2 } },
    })
  })

  test('sends back the id that the agent issued, and errors where it issued none', async () => {
    const team = await forge.tenant()
    const agent = await mockAgent(({ message }) => ({ output: 'a+b', chat: message === 'a' ? 7 : undefined }))
    const settings = { ...THREADED, session: '$.chat' }
    const dataset = scripted(['a', 'b', 'c'], ['x', 'y'])
    const job = await team.evaluate({ url: agent.url, agent: settings, dataset, concurrency: 1 })
    expect(agent.requests.map(({ body }) => body)).toEqual([
      { message: 'a' },
      { thread: 7, message: 'b' },
      { thread: 7, message: 'c' },
      { message: 'x' },
    ])
    expect((await team.runs(job.id))[1].error).toMatch(/No reply had a session id at \$\.chat/)
  })
})

describe('a turn that fails', () => {
  test.each([[['a', 'b', 'c']], [['b']]])('starts %j again in a new session', async (said) => {
    let failures = 2
    const answer = remembering(
      ({ message }, { response }) => message === 'b' && failures-- > 0 && response.writeHead(500).end(),
    )
    const [team, { url }] = [await forge.tenant(), await mockAgent(answer)]
    const items = said.length > 1 ? { dataset: scripted(said) } : { items: [{ input: 'b', expected: 'b' }] }
    const job = await team.evaluate({ url, agent: THREADED, ...items })
    const untilFailure = said.slice(0, said.indexOf('b') + 1)
    expect([...answer.threads.values()]).toEqual([untilFailure, untilFailure, said])
    expect(await team.runs(job.id)).toMatchObject([
      { outcome: 'PASSED', attempts: 2 * untilFailure.length + said.length, failedAttempts: [{ attempts: 2 }] },
    ])
  })

  test('errors the run once its retries are spent', async () => {
    const answer = remembering(({ message }, { response }) => message === 'bad' && response.writeHead(500).end())
    const [team, { url }] = [await forge.tenant(), await mockAgent(answer)]
    const job = await team.evaluate({ url, agent: THREADED, dataset: scripted(['a', 'bad', 'c'], ['d']), retries: 1 })
    expect([...answer.threads.values()].map(String).sort()).toEqual(['a,bad', 'a,bad', 'd'])
    expect(await team.runs(job.id)).toMatchObject([
      { outcome: 'ERRORED', errorClass: 'SERVER_ERROR', output: null, costUsd: 0.25 },
      { outcome: 'PASSED' },
    ])
  })

  test('only waits after a 429', async () => {
    const [team, answer] = [await forge.tenant(), remembering()]
    const agent = await mockAgent((body, exchange) =>
      exchange.call === 2 ? tooMany(exchange.response) : answer(body, exchange),
    )
    const job = await team.evaluate({ url: agent.url, agent: THREADED, dataset: scripted(['a', 'b', 'c']), retries: 0 })
    expect([job.summary.passed, answer.threads.size, agent.requests.length]).toEqual([1, 1, 4])
  })
})

test('a cancelled job sends no further turn, and its conversations start afresh when it is resumed', async () => {
  const gate = barrier()
  const answer = remembering(({ message }) => message === 'b' && gate.opened)
  const [team, agent] = [await forge.tenant(), await mockAgent(answer)]
  const { id } = await team.start({ url: agent.url, agent: THREADED, dataset: scripted(['a', 'b', 'c']) })
  await expect.poll(() => agent.requests.length).toBe(2)
  await team.act('cancelEvaluation', id)
  await expect.poll(() => agent.inFlight).toBe(0)
  gate.open()
  await team.act('resumeEvaluation', id)
  expect((await team.ended(id)).summary).toMatchObject({ total: 1, passed: 1 })
  expect([...answer.threads.values()].map(String)).toEqual(['a,b', 'a,b,c'])
})

describe('a simulated user', () => {
  async function simulate(chat, simulator = {}) {
    const [team, model] = [await forge.tenant(), await mockProvider({ chat })]
    const agent = await mockAgent(({ message }) => ({
      output: message === 'A17' ? 'Done.' : 'Which order?',
      tool_calls: [{ name: 'hidden_tool' }],
    }))
    const evaluate = (settings, gate?, metrics: object[] = [{ type: 'NON_EMPTY' }]) =>
      team.evaluate({
        url: agent.url,
        agent: THREADED,
        dataset: withGoal,
        retries: 0,
        gate,
        providers: [{ name: 'model', type: 'CUSTOM', url: model.url, model: 'm', prices: { input: 1000, output: 0 } }],
        profile: {
          name: 'checks',
          version: { metrics, simulator: { provider: 'model', ...settings } },
        },
      })
    const job = await evaluate(simulator)
    const said = agent.requests.map(({ body }) => body.message)
    return { team, job, model, evaluate, said, run: (await team.runs(job.id))[0] }
  }

  test('speaks first, sees only the replies, and ends the conversation', async () => {
    const lines = { 'Which order?': 'A17', 'Done.': 'Thanks! ###STOP###' }
    const { model, said, run } = await simulate(({ messages }) => lines[messages.at(-1).content] ?? 'Cancel it')
    expect([said, run.outcome, run.output]).toEqual([['Cancel it', 'A17'], 'PASSED', 'Done.'])
    expect(model.requests.at(-1).raw).toMatch(/Cancel order A17/)
    expect(model.requests.at(-1).raw).not.toMatch(/hidden_tool/)
  })

  test('stops at maxTurns', async () => {
    const { team, job, said, run } = await simulate(() => 'Hello', { maxTurns: 3 })
    expect([said, run.transcript.conversation.ending]).toEqual([['Hello', 'Hello', 'Hello'], 'MAX_TURNS'])
    expect(
      await readJob(team, job, 'spentUsd summary { reachedMaxTurns costUsd judgeCostUsd simulatorCostUsd }'),
    ).toEqual({
      spentUsd: 0.03,
      summary: { reachedMaxTurns: 1, costUsd: null, judgeCostUsd: null, simulatorCostUsd: 0.03 },
    })
  })

  test('is pinned, so that jobs with other simulators are not compared', async () => {
    const { team, job, evaluate } = await simulate(() => 'Hello', { maxTurns: 2 })
    const upload = async () => (await team.upload('baseline.json', await exportOf(team, job))).id
    for (const baseline of [() => job.id, upload]) {
      expect((await evaluate({ maxTurns: 2 }, { baseline: await baseline() })).gate.outcome).toBe('PASS')
      const { gate } = await evaluate({ maxTurns: 2, model: 'other' }, { baseline: await baseline() })
      expect([gate.outcome, gate.reasons[0]]).toEqual(['UNDECIDED', expect.stringMatching(/different simulated users/)])
    }
  })

  test('that failed is run again by a retry, and stays unscored in a re-score', async () => {
    const { team, job } = await simulate(
      (_body, { response, call }) => (call === 2 ? refuse(response, 500, 'Down') : 'Hello'),
      { maxTurns: 2 },
    )
    const derive = async (verb) => team.ended((await team.run(`mutation { ${verb}(id: "${job.id}") { id } }`)).id)
    expect((await derive('rescoreEvaluation')).summary).toMatchObject({ unscored: 1, passed: 0 })
    expect((await derive('retryErrors')).summary).toMatchObject({ unscored: 0, passed: 1 })
  })

  test.each([
    ['fails', (_body, { response, call }) => (call === 1 ? 'Hello' : refuse(response, 500, 'Down')), /HTTP 500/],
    ['stops at once', () => '###STOP###', /before it began/],
    ['is cut off', () => completion('Hel', { finish: 'length' }), /cut off/],
  ])('leaves the run unscored if it %s', async (_name, chat, why) => {
    const { run } = await simulate(chat)
    expect(run).toMatchObject({ outcome: 'UNSCORED', results: [{ passed: null, detail: expect.stringMatching(why) }] })
  })

  test('that fails leaves standing a failure that no later turn could mend, and a retry keeps that', async () => {
    const { team, evaluate } = await simulate(({ messages }, { response }) =>
      messages.length > 2 ? refuse(response, 400, 'Down') : 'Hello',
    )
    const rules = [{ forbidden: ['hidden_tool'] }, { tools: ['cancel'] }, { tools: ['hidden_tool'] }]
    const metrics = [
      ...rules.map((rule) => ({ type: 'TOOL_CALL_MATCH', ...rule })),
      { type: 'CONTAINS', value: 'Done' },
    ]
    const job = await evaluate({}, undefined, metrics)
    const [{ outcome, results }] = await team.runs(job.id)
    expect([outcome, ...results.map(({ passed }) => passed)]).toEqual(['FAILED', false, null, null, null])
    await expect(team.act('retryErrors', job.id)).rejects.toThrow(/no errored run/)
  })

  test('is needed for an item with a goal', async () => {
    const [team, { url }] = [await forge.tenant(), await mockAgent()]
    await expect(team.start({ url, dataset: withGoal })).rejects.toThrow(/need a profile with a simulator/)
  })
})
