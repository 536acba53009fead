// The relay between the executor and a runner. The runner here answers with plain functions, in this process.
import { randomUUID } from 'node:crypto'
import { ForgeClient } from '@broks-forge/sdk/client/client'
import { expect, onTestFinished, test } from 'vitest'
import { callScorer, createCodeAnswerer } from '../../src/cli/runner/call-code.ts'
import { serveJob } from '../../src/cli/runner/serve-job.ts'
import { codeOf, expectConsistent, inProject, useForge } from '../support/forge.ts'
import { barrier, echoItems, jsonl } from '../support/mock-agent.ts'

const forge = useForge()

const codeHash = 'a'.repeat(64)
const agent = { module: './agent.ts', codeHash }
const scorer = (label, more = {}) => ({ type: 'CODE', label, codeHash, ...more })
const returning = (value) => ({ json: JSON.stringify(value) })

/** A MEMBER's key that acts as a runner. `code` gets a call's request and the scorer's label, and gives its outcome. */
async function runner({ team, url = forge.server.url } = {}) {
  team ??= await forge.tenant()
  const { token } = await team.key('MEMBER')
  const client = new ForgeClient({ url, token })
  const runnerToken = randomUUID()
  client.actAsRunner(runnerToken)
  const api = inProject(forge.as(token, { 'x-forge-runner': runnerToken }), team.project)
  function serve({ id }, code) {
    const named = (label?) => ({
      call: async (request, { signal }) => ({ latencyMs: 7, ...(await code(JSON.parse(request), label, signal)) }),
    })
    const stop = serveJob(client, id, (call, signal) =>
      call.scorers
        ? Promise.all(call.scorers.map((label) => callScorer(named(label), call, signal)))
        : createCodeAnswerer(named())(call, signal),
    )
    onTestFinished(stop)
    return stop
  }
  async function evaluate(settings, code) {
    const job = await api.start({ agent, ...settings })
    serve(job, code)
    return api.ended(job.id)
  }
  return { ...api, team, serve, evaluate }
}

const withRoles = (items, roles) => ({ format: 'JSONL', text: jsonl(items), checks: 'checks', ...roles })

const echo = ({ input }) => returning(input)

test('a function gets the input and its context, and nothing that holds an answer', async () => {
  const { evaluate, runs } = await runner()
  const requests = []
  const items = [
    { input: 'one', expected: 'hidden', topic: 'billing', checks: [{ type: 'CONTAINS', value: 'hidden' }] },
    { turns: [{ user: 'hi' }, { user: 'again', checks: [{ type: 'CONTAINS', value: 'hidden' }] }] },
  ]
  const job = await evaluate(
    { dataset: withRoles(items, { turns: 'turns' }), concurrency: 1, model: 'large' },
    (request) => {
      requests.push(request)
      return returning({ output: `re ${request.input}`, toolCalls: [{ name: 'look', arguments: {} }] })
    },
  )
  expect(JSON.stringify(requests)).not.toContain('hidden')
  const [single, first, second] = requests
  expect(single).toEqual({
    input: 'one',
    context: {
      columns: { topic: 'billing' },
      messages: [{ role: 'user', content: 'one' }],
      session: expect.any(String),
      model: 'large',
      parameters: {},
      traceparent: expect.stringMatching(`^00-${(await runs(job.id))[0].id.replace(/run:|-/g, '')}-[0-9a-f]{16}-01$`),
    },
  })
  expect(second.context.messages.map(({ content }) => content)).toEqual(['hi', 're hi', 'again'])
  expect(second.context.session).toBe(first.context.session)
  expect(first.context.session).not.toBe(single.context.session)
  expect((await runs(job.id))[0]).toMatchObject({ output: 're one', latencyMs: 7, toolCalls: [{ name: 'look' }] })
})

test('a function does not get the columns that its answer is held against, and a scorer gets it as it was said', async () => {
  const { evaluate } = await runner()
  const keys = { tools: ['hidden'], relevant: ['hidden'], city: 'hidden', facts: { answer: 'hidden' } }
  const open = { topic: 'billing', name: 'Ada' }
  const items = [{ input: 'one', ...keys, ...open, word: 'hidden', checks: [{ type: 'CONTAINS', value: '{{word}}' }] }]
  const metrics = [
    { type: 'TOOL_CALL_MATCH', column: 'tools' },
    { type: 'RETRIEVAL', column: 'relevant' },
    { type: 'EXACT_MATCH', value: '{{City}}', when: { topic: ['billing'] } },
    { type: 'CONTAINS', value: '{{name}}: {{facts.answer}}' },
    scorer('Own'),
  ]
  const [said, seen] = ['nul\0 half\ud83d', {}]
  await evaluate({ dataset: withRoles(items), template: '{{name}} asks {{input}}', metrics }, (request, label) => {
    seen[label ?? 'agent'] = request
    return returning(label ? true : said)
  })
  expect(seen.agent.context.columns).toEqual(open)
  expect(seen.Own).toMatchObject({ output: said, columns: { ...keys, ...open } })
})

test("a function's spans join its run, and are graded if the job waits for them", async () => {
  const { evaluate, fetch } = await runner()
  const metrics = [{ type: 'TOOL_CALL_MATCH', tools: ['find_order'] }]
  const job = await evaluate({ items: echoItems(1), metrics, spanWaitMs: 500 }, async ({ context }) => {
    const [, traceId, parentSpanId] = context.traceparent.split('-')
    const attributes = Object.entries({ 'gen_ai.operation.name': 'execute_tool', 'gen_ai.tool.name': 'find_order' })
    const span = {
      traceId,
      parentSpanId,
      spanId: 'a'.repeat(16),
      name: 'tool',
      startTimeUnixNano: '1',
      endTimeUnixNano: '2',
      attributes: attributes.map(([key, stringValue]) => ({ key, value: { stringValue } })),
    }
    const body = JSON.stringify({ resourceSpans: [{ scopeSpans: [{ spans: [span] }] }] })
    await fetch('/v1/traces', { method: 'POST', headers: { 'content-type': 'application/json' }, body })
    return returning('Found it.')
  })
  expect(job.summary.passed).toBe(1)
})

test('what code gives back, or throws, decides its run', async () => {
  const { evaluate, runs } = await runner()
  const cases = {
    text: [returning('{"output": "kept as text"}'), { output: '{"output": "kept as text"}' }],
    number: [returning(42), { output: '42' }],
    printed: [{ stdout: '{"name": "Ada"}\n' }, { output: '{"name": "Ada"}' }],
    'printed with a usual key': [{ stdout: '{"answer": "Paris"}\n' }, { output: '{"answer": "Paris"}' }],
    state: [
      returning({ messages: [{ role: 'user', content: 'state' }] }),
      { error: expect.stringMatching(/added no answer/) },
    ],
    'printed reply': [{ stdout: '{"output": "yes"}\n' }, { output: 'yes' }],
    nothing: [
      { json: undefined },
      { errorClass: 'UNREADABLE_REPLY', error: expect.stringMatching(/returned nothing/) },
    ],
    thrown: [{ error: 'no at agent.ts:3:9' }, { errorClass: 'CODE_ERROR', error: 'no at agent.ts:3:9', attempts: 1 }],
    hung: [{ timedOut: true }, { errorClass: 'TIMEOUT' }],
    overloaded: [
      { error: 'busy', status: 503 },
      { output: 'later', attempts: 2 },
    ],
    dropped: [
      { error: 'closed', isNetwork: true },
      { output: 'later', attempts: 2 },
    ],
    streamed: [
      {
        reply: {
          status: 200,
          headers: { 'content-type': 'application/x-ndjson' },
          chunks: [{ text: '{"delta":"a"}\n{"delta":"b"}\n', atMs: 3 }],
        },
      },
      { output: 'ab' },
    ],
    limited: [
      { error: 'slow down', status: 429, retryAfterMs: 1 },
      { output: 'later', attempts: 2 },
    ],
  }
  const seen = new Set()
  const items = Object.keys(cases).map((input) => ({ input }))
  const job = await evaluate({ items, retries: 1, metrics: [{ type: 'NON_EMPTY' }] }, ({ input }) => {
    const [outcome] = cases[input]
    return (outcome.status || outcome.isNetwork) && seen.size === seen.add(input).size ? returning('later') : outcome
  })
  expect(await runs(job.id)).toMatchObject(Object.values(cases).map(([, run]) => run))
})

test("a scorer's result is a verdict, no score at all, or leaves the run unscored", async () => {
  const { evaluate, runs, node } = await runner()
  const graded = (passed, score, detail = null) => [{ metric: 'own', passed, score, detail }]
  const unscored = (detail) => graded(null, null, expect.stringMatching(detail))
  const cases = [
    [returning(true), 'PASSED', graded(true, 1)],
    [returning(false), 'FAILED', graded(false, 0)],
    [returning(0.8), 'PASSED', graded(true, 0.8)],
    [returning(0.79), 'FAILED', graded(false, 0.79)],
    [returning({ score: 0.9, passed: false, detail: 'rude' }), 'FAILED', graded(false, 0.9, 'rude')],
    [returning({ passed: true }), 'PASSED', graded(true, 1)],
    [returning(null), 'PASSED', []],
    [returning(7), 'UNSCORED', unscored(/It returned 7\./)],
    [returning('true'), 'UNSCORED', unscored(/must return/)],
    [returning({ pass: false, score: 1 }), 'UNSCORED', unscored(/must return/)],
    [{ json: undefined }, 'UNSCORED', unscored(/It returned nothing/)],
    [{ error: 'boom at score.ts:1:1' }, 'UNSCORED', unscored(/boom at score.ts:1:1/)],
    [{ timedOut: true }, 'UNSCORED', unscored(/no answer within/)],
  ]
  const metrics = [scorer('own', { threshold: 0.8 }), { type: 'NON_EMPTY' }]
  const job = await evaluate({ items: echoItems(cases.length), metrics }, (request, label) =>
    label ? cases[request.expected.split('-')[1]][0] : echo(request),
  )
  const stored = await runs(job.id)
  expect(stored.map(({ outcome, results }) => [outcome, results.filter(({ type }) => type === 'CODE')])).toMatchObject(
    cases.map(([, outcome, results]) => [outcome, results]),
  )
  const { summary } = await node(job.id, '... on EvaluationJob { summary { metrics { unscored notApplicable } } }')
  expect(summary.metrics[0]).toEqual({ unscored: 6, notApplicable: 1 })
})

test('a run to which no scorer applies is not passed, and an edited scorer is another metric', async () => {
  const { evaluate, run } = await runner()
  const grade = (verdict) => (request, label) => (label ? returning(verdict) : echo(request))
  expect((await evaluate({ metrics: [scorer('own')] }, grade(null))).summary).toMatchObject({ passed: 0, unscored: 5 })
  const before = await evaluate({ metrics: [scorer('own')] }, grade(true))
  const compare = async (metric) => {
    const { id } = await evaluate({ metrics: [metric] }, grade(true))
    return run(`{ comparison(baseline: "${before.id}", candidate: "${id}") { verdict unchanged } }`)
  }
  expect((await compare(scorer('own', { module: './moved.ts' }))).unchanged).toBe(5)
  expect((await compare(scorer('own', { codeHash: 'b'.repeat(64) }))).verdict).toBe('NOT_COMPARABLE')
})

test('the server takes no code that it would have to run, and no dataset names any', async () => {
  const team = await forge.tenant()
  const { start } = await runner({ team })
  await expect(team.start({ agent })).rejects.toThrow(/runs on your own machine.*`forge eval`/)
  await expect(start({ agent: { ...agent, runOn: 'SERVER' } })).rejects.toThrow(/never runs your code/)
  await expect(start({ agent: { module: './agent.ts' } })).rejects.toThrow(/needs its codeHash/)
  const headers = [{ name: 'x-key', value: 'secret' }]
  await expect(start({ url: 'http://127.0.0.1:1', agent: { runOn: 'CLIENT', headers } })).rejects.toThrow(
    /must not hold/,
  )
  const items = [{ input: 'a', checks: [{ type: 'CODE', module: './evil.ts', codeHash }] }]
  await expect(start({ agent, dataset: withRoles(items) })).rejects.toThrow(/is CODE\. A dataset is only data/)
})

test("a runner can write to no job but its own, even one of its key's project", async () => {
  const own = await runner()
  const [neighbour, stranger] = [await runner({ team: own.team }), await runner()]
  const job = await own.start({ agent, items: echoItems(1) })
  const other = await neighbour.start({ agent, items: echoItems(1) })
  const events = (await own.fetch(`/runner/${job.id}`)).body.pipeThrough(new TextDecoderStream()).getReader()
  let call
  while (!call) call = /"relay":"([\w-]+)","number":(\d+)/.exec((await events.read()).value)
  const reply = (text) => ({
    method: 'POST',
    body: JSON.stringify([
      {
        relay: call[1],
        number: Number(call[2]),
        outcome: { status: 200, headers: {}, chunks: [{ base64: btoa(text), atMs: 1 }], latencyMs: 1 },
      },
    ]),
  })
  const sameKey = forge.as(own.token, { 'x-forge-runner': randomUUID() })
  const refused = { CONFLICT: [neighbour, sameKey, forge.as(own.token)], NOT_FOUND: [stranger] }
  refused.FORBIDDEN = [await own.team.key('VIEWER')]
  refused.UNAUTHENTICATED = [forge.as()]
  for (const [code, callers] of Object.entries(refused))
    for (const caller of callers)
      for (const init of [{}, reply('forged')])
        expect(codeOf(await (await caller.fetch(`/runner/${job.id}`, init)).json())).toBe(code)
  // Through a job of its own, even with the other's address.
  expect((await neighbour.fetch(`/runner/${other.id}`, reply('forged'))).status).toBe(204)
  expect((await own.fetch(`/runner/${job.id}`, { method: 'POST', body: '[{"relay": 1}]' })).status).toBe(400)

  await own.fetch(`/runner/${job.id}`, reply('item-0'))
  expect((await own.ended(job.id)).summary.passed).toBe(1)
  await events.cancel()
  await neighbour.act('cancelEvaluation', other.id)
})

test('calls cross from a worker to another process, which may restart, and each is made once', async () => {
  const sibling = await forge.sibling()
  const { start, serve, ended, team } = await runner({ url: sibling.server.url })
  const [midway, restarted] = [barrier(), barrier()]
  const inputs = []
  const job = await start({ agent, items: echoItems(250), metrics: [scorer('own')] })
  serve(job, async (request, label) => {
    if (label) return returning(request.output === request.expected)
    if (inputs.push(request.input) === 100) midway.open()
    if (inputs.length >= 100) await restarted.opened
    return echo(request)
  })
  await midway.opened
  await sibling.close()
  restarted.open()
  await forge.sibling({}, Number(new URL(sibling.server.url).port))

  const { status, stopCause } = await ended(job.id)
  expect([status, stopCause]).toEqual(['COMPLETED', null])
  expect((await expectConsistent(team, job.id)).filter(({ outcome }) => outcome === 'PASSED')).toHaveLength(250)
  expect(inputs.toSorted()).toEqual(
    echoItems(250)
      .map(({ input }) => input)
      .toSorted(),
  )
  const { prisma } = forge.server.services
  expect(await prisma.runnerMessage.count({ where: { jobId: job.id.split(':')[1] } })).toBe(0)
})

test('a cancel reaches the code, and only a runner can resume the job', async () => {
  const { start, serve, act, team, ended } = await runner()
  const [called, aborted] = [barrier(), barrier()]
  const job = await start({ agent, items: echoItems(1) })
  const stop = serve(job, (_request, _label, signal) => {
    called.open()
    signal.addEventListener('abort', () => aborted.open())
    return new Promise(() => {})
  })
  await called.opened
  await act('cancelEvaluation', job.id)
  await aborted.opened
  stop()
  await expect(team.act('resumeEvaluation', job.id)).rejects.toThrow(`forge resume ${job.id}`)
  await act('resumeEvaluation', job.id)
  serve(job, echo)
  expect((await ended(job.id)).summary.passed).toBe(1)
})
