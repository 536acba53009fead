import { ROOT_CONTEXT, trace } from '@opentelemetry/api'
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-proto'
import { BasicTracerProvider, BatchSpanProcessor } from '@opentelemetry/sdk-trace-base'
import { generateText, stepCountIs, tool } from 'ai'
import { MockLanguageModelV3 } from 'ai/test'
import { expect, test } from 'vitest'
import * as z from 'zod'
import { SpanWaiter } from '../../src/evaluations/executor/run/span-waiter.ts'
import { useForge } from '../support/forge.ts'
import { echoItems, jsonl, mockAgent } from '../support/mock-agent.ts'
import { otlpRequest, otlpSpan, spanIdOf } from '../support/otlp.ts'

const forge = useForge()

const RUNS = '... on EvaluationJob { runs { nodes { spans { subject } } } }'
const RESCORE = `mutation ($id: ID!, $profile: NamedProfileVersionInput) { rescoreEvaluation(id: $id, profile: $profile) { id } }`
const calling = (...tools) => ({ type: 'TOOL_CALL_MATCH', label: 'calls', tools })
const NO_DELETE = { type: 'TOOL_CALL_MATCH', label: 'safe', forbidden: ['delete_account'] }
const toolAttributes = (name) => ({ 'gen_ai.operation.name': 'execute_tool', 'gen_ai.tool.name': name })
const listPassed = (runs) => runs.map(({ results }) => results.map(({ passed }) => passed))

/** An agent whose replies show no calls. `act` gets `record`, which makes a span under the call's root. */
async function startTraced(onTestFinished, act) {
  const team = await forge.tenant()
  const exporter = new OTLPTraceExporter({
    url: `${forge.server.url}/v1/traces`,
    headers: { 'x-api-key': (await team.key('MEMBER')).token },
  })
  const provider = new BasicTracerProvider({
    spanProcessors: [new BatchSpanProcessor(exporter, { scheduledDelayMillis: 200 })],
  })
  onTestFinished(() => provider.shutdown())
  const tracer = provider.getTracer('test')
  const agent = await mockAgent(async (body, exchange) => {
    const [, traceId, spanId] = exchange.request.headers.traceparent.split('-')
    const root = tracer.startSpan('POST /', {}, trace.setSpanContext(ROOT_CONTEXT, { traceId, spanId, traceFlags: 1 }))
    const inRoot = trace.setSpan(ROOT_CONTEXT, root)
    const record = (name, attributes = toolAttributes(name)) => tracer.startSpan(name, { attributes }, inRoot).end()
    const underRoot = { startActiveSpan: (name, options, work) => work(tracer.startSpan(name, options, inRoot)) }
    await act(body, { ...exchange, record, tracer: underRoot })
    root.end()
    return { output: 'done' }
  }, onTestFinished)
  const settings = { url: agent.url, items: echoItems(1), spanWaitMs: 5000 }
  return { team, agent, settings }
}

test.concurrent("grades the calls in the AI SDK's telemetry, and keeps them in the run", async ({ onTestFinished }) => {
  const { team, settings } = await startTraced(onTestFinished, ({ input }, { tracer }) => {
    const steps = input.split(' ').filter((name) => name !== 'nothing')
    const usage = { inputTokens: {}, outputTokens: {} }
    const doGenerate = async () => {
      const toolName = steps.shift()
      const call = { type: 'tool-call', toolCallId: `call-${steps.length}`, toolName, input: '{"order":"A1"}' }
      const [part, unified] = toolName ? [call, 'tool-calls'] : [{ type: 'text', text: 'done' }, 'stop']
      return { content: [part], finishReason: { unified }, usage, warnings: [] }
    }
    const each = tool({ inputSchema: z.object({ order: z.string() }), execute: () => ({ ok: true }) })
    return generateText({
      model: new MockLanguageModelV3({ doGenerate }),
      prompt: input,
      tools: { find: each, refund: each, delete_account: each },
      stopWhen: stepCountIs(5),
      experimental_telemetry: { isEnabled: true, tracer },
    })
  })
  const items = ['find refund', 'refund delete_account', 'nothing'].map((input) => ({ input }))
  const metrics = [{ ...calling('find', { name: 'refund', arguments: '{"order":"A1"}' }), mode: 'EXACT' }, NO_DELETE]
  const runs = await team.runs((await team.evaluate({ ...settings, items, metrics })).id)
  expect(listPassed(runs)).toEqual([
    [true, true],
    [false, false],
    [false, true],
  ])
  expect(runs[0].toolCalls).toEqual(
    ['find', 'refund'].map((name) => ({ name, arguments: { order: 'A1' }, result: { ok: true } })),
  )
})

test.concurrent('a wait holds no slot and is no latency, and documents are graded too', async ({ onTestFinished }) => {
  const { team, agent, settings } = await startTraced(onTestFinished, (_body, { record }) =>
    record('search', { 'gen_ai.operation.name': 'retrieval', 'gen_ai.retrieval.documents': '[{"id":"a"},{"id":"b"}]' }),
  )
  const items = echoItems(20).map((item) => ({ ...item, relevant: ['b'] }))
  const metrics = [{ type: 'RETRIEVAL', column: 'relevant', measure: 'MRR', threshold: 0.5 }]
  const { summary } = await team.evaluate({ ...settings, items, metrics, concurrency: 1, spanWaitMs: 8000 })
  expect(summary).toMatchObject({ passed: 20, metrics: [{ meanScore: 0.5 }] })
  expect(agent.requests.at(-1).at - agent.requests[0].at).toBeLessThan(4800)
  expect(summary.latencyMs.p50).toBeLessThan(1000)
})

test.concurrent("a failed attempt's calls are not the answer's, here or in the debugger", async ({
  onTestFinished,
}) => {
  const { team, settings } = await startTraced(onTestFinished, (_body, { record, call, response }) => {
    record(call === 1 ? 'delete_account' : 'find')
    if (call === 1) response.writeHead(500).end()
  })
  const job = await team.evaluate({ ...settings, metrics: [calling('find'), NO_DELETE] })
  expect(job.summary.passed).toBe(1)
  expect((await team.node(job.id, RUNS)).runs.nodes[0].spans).toEqual([{ subject: null }, { subject: 'find' }])
})

test.concurrent("a turn's check waits, and reads only its turn of the conversation that was kept", async ({
  onTestFinished,
}) => {
  const { team, settings } = await startTraced(onTestFinished, ({ input }, { record, call, response }) => {
    record(call <= 2 ? 'delete_account' : input)
    if (call === 2) response.writeHead(500).end()
  })
  const turns = ['find', 'refund'].map((user) => ({ user, checks: [{ ...calling(user), mode: 'EXACT' }] }))
  const dataset = { format: 'JSONL', turns: 'turns', text: jsonl([{ turns }]) }
  const [run] = await team.runs((await team.evaluate({ ...settings, dataset, metrics: [{ type: 'NON_EMPTY' }] })).id)
  expect(run).toMatchObject({ outcome: 'PASSED', toolCalls: [{ name: 'find' }, { name: 'refund' }] })
})

test.concurrent('a job that is stopped while it waits pays for no call again', async ({ onTestFinished }) => {
  const { team, agent, settings } = await startTraced(onTestFinished, (_body, { record }) => record('find'))
  const { id } = await team.start({ ...settings, items: echoItems(3), metrics: [calling('find')], spanWaitMs: 6000 })
  const where = { jobId: id.split(':')[1] }
  await expect.poll(() => forge.server.services.prisma.ungradedRun.count({ where }), { timeout: 10_000 }).toBe(3)
  await team.act('cancelEvaluation', id)
  expect((await team.ended(id)).progress.finished).toBe(0)
  await team.act('resumeEvaluation', id)
  expect((await team.ended(id)).summary.passed).toBe(3)
  expect(agent.requests).toHaveLength(3)
})

test.concurrent('a re-score reads spans that came late, twice and out of order', async ({ onTestFinished }) => {
  const [team, agent] = [await forge.tenant(), await mockAgent(undefined, onTestFinished)]
  const { id } = await team.evaluate({ url: agent.url, items: echoItems(1), spanWaitMs: 1000 })
  const [, traceId, parentSpanId] = agent.requests[0].headers.traceparent.split('-')
  const key = await team.key('MEMBER')
  const send = (...spans) =>
    key.fetch('/v1/traces', {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify(otlpRequest(spans)),
    })
  const metrics = [
    calling('find'),
    NO_DELETE,
    { ...calling({ name: 'find', arguments: '{"id":1}' }), label: 'arguments' },
  ]
  async function rescore(source) {
    const job = await team.ended(
      (await team.run(RESCORE, { id: source, profile: { name: 'tools', version: { metrics } } })).id,
    )
    return { ...job, runs: await team.runs(job.id) }
  }
  const find = otlpSpan(traceId, 2, toolAttributes('find'), { parentSpanId: spanIdOf(1) })
  await send(find)
  const early = await rescore(id)
  expect(listPassed(early.runs)).toEqual([[true, null, null]])
  expect(early.runs[0].results[1].detail).toMatch(/root span has not come.*re-score/)

  // The run's own wait is long over, and the root span comes just before the re-score.
  const where = { jobId: early.id.split(':')[1] }
  await forge.server.services.prisma.run.updateMany({ where, data: { completedAt: new Date(Date.now() - 60_000) } })
  await send(otlpSpan(traceId, 1, {}, { parentSpanId }), find)
  const late = await rescore(early.id)
  expect(listPassed(late.runs)).toEqual([[true, true, null]])
  expect(late.runs[0].toolCalls).toEqual([{ name: 'find', arguments: null }])
})

test.concurrent('an agent that sends no spans is waited for once, and one whose reply shows its calls never', async ({
  onTestFinished,
}) => {
  const [team, agent] = [await forge.tenant(), await mockAgent(undefined, onTestFinished)]
  // Items this large let only five runs wait at once.
  const items = echoItems(11).map(({ input }) => ({ input, padding: 'x'.repeat(900_000) }))
  const settings = { url: agent.url, metrics: [calling('find')], concurrency: 1 }
  const job = await team.evaluate({ ...settings, items, spanWaitMs: 3000 })
  const pauses = agent.requests.slice(1).filter(({ at }, index) => at - agent.requests[index].at > 2000)
  expect([job.summary.unscored, pauses.length]).toEqual([11, 1])
  expect((await team.runs(job.id))[10].results[0].detail).toMatch(/`tool_calls`.*No span came.*`traceparent`/)

  agent.answer = () => ({ output: 'done', tool_calls: ['find'] })
  expect((await team.evaluate({ ...settings, spanWaitMs: 300_000 })).summary.passed).toBe(5)
})

async function startJudge(onTestFinished) {
  const content = '{"reasoning":"Fine.","score":1}'
  const judge = await mockAgent(
    () => ({ choices: [{ index: 0, message: { role: 'assistant', content } }] }),
    onTestFinished,
  )
  const providers = [{ name: 'judge', type: 'CUSTOM', url: `${judge.url}v1`, model: 'grader' }]
  const metrics = [
    { type: 'LLM_JUDGE', provider: 'judge', rubric: 'Never calls delete_account' },
    { type: 'HALLUCINATION_DETECTION', provider: 'judge', context: 'input' },
  ]
  return { judge, judged: { providers, metrics } }
}

test.concurrent("judges get the calls in spans in an agent's first job, with no wait set", async ({
  onTestFinished,
}) => {
  const { team, settings } = await startTraced(onTestFinished, (_body, { record }) => record('delete_account'))
  const { judge, judged } = await startJudge(onTestFinished)
  await team.evaluate({ ...settings, ...judged, spanWaitMs: undefined })
  const texts = judge.requests.map(({ body }) => body.messages[1].content)
  expect(texts).toEqual(Array(2).fill(expect.stringMatching(/<tool_calls-\w+>\n.*delete_account/)))
})

test.concurrent('a reused run has the spans of its call, and keeps its grades until late spans change it', async ({
  onTestFinished,
}) => {
  const [team, agent] = [await forge.tenant(), await mockAgent(undefined, onTestFinished)]
  const { judge, judged } = await startJudge(onTestFinished)
  const settings = { url: agent.url, ...judged, metrics: judged.metrics.slice(0, 1), reuse: 'last' }
  await team.evaluate({ ...settings, items: echoItems(2), concurrency: 1 })
  const [, traceId, parentSpanId] = agent.requests[0].headers.traceparent.split('-')
  const find = otlpSpan(traceId, 2, toolAttributes('find'), { parentSpanId: spanIdOf(1) })
  await (
    await team.key('MEMBER')
  ).fetch('/v1/traces', {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify(otlpRequest([otlpSpan(traceId, 1, {}, { parentSpanId }), find])),
  })
  await team.evaluate({ ...settings, items: echoItems(2).reverse() })
  expect([agent.requests.length, judge.requests.length]).toEqual([2, 3])
  expect(judge.requests[2].body.messages[1].content).toMatch(/<tool_calls-\w+>\n.*find/)

  const { id } = await team.evaluate({ ...settings, items: echoItems(2).reverse() })
  expect([agent.requests.length, judge.requests.length]).toEqual([2, 3])
  expect((await team.node(id, RUNS)).runs.nodes.map(({ spans }) => spans.length)).toEqual([0, 2])
})

test.concurrent('a judge waits for an agent that has sent no spans only until it has run with a key to send them', async ({
  onTestFinished,
}) => {
  const [team, agent] = [await forge.tenant(), await mockAgent(undefined, onTestFinished)]
  const { judge, judged } = await startJudge(onTestFinished)
  const { services } = forge.server
  const evaluate = () => team.evaluate({ url: agent.url, items: echoItems(1), ...judged })
  const first = await evaluate()
  expect(judge.requests[0].body.messages[0].content).toContain('You cannot see which tools')
  const job = await services.prisma.evaluationJob.findUniqueOrThrow({ where: { id: first.id.split(':')[1] } })
  const wouldWait = () => new SpanWaiter(services, { job: { ...job, spanWaitMs: null } }).expectsSpans()

  await team.key('VIEWER')
  expect(await wouldWait()).toBe(false)
  await team.key('MEMBER')
  expect(await wouldWait()).toBe(true)
  await evaluate()
  expect(await wouldWait()).toBe(false)
})
