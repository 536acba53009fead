import { ROOT_CONTEXT, trace } from '@opentelemetry/api'
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-proto'
import { BasicTracerProvider, BatchSpanProcessor } from '@opentelemetry/sdk-trace-base'
import { generateText, jsonSchema, stepCountIs, tool } from 'ai'
import { MockLanguageModelV3 } from 'ai/test'
import { expect, onTestFinished, test } from 'vitest'
import { builds, range } from '../support/builds.ts'
import { useForge } from '../support/forge.ts'
import { barrier, echoItems } from '../support/mock-agent.ts'
import { otlpRequest, otlpSpan } from '../support/otlp.ts'
import { recordStatements } from '../support/statements.ts'
import { read } from '../support/workshop.ts'

const forge = useForge()

const rootCauseOf = async (api, { id }) =>
  (await read(api, id, 'EvaluationJob', 'rootCause { headline findings { cause runs } }')).rootCause

const TOOL = { 'gen_ai.operation.name': 'execute_tool', 'gen_ai.tool.name': 'orders' }

/** Gives every run a span of a tool, which fails for the items in `expired`. */
async function report(team, job, expired, { retried = false, attributes = TOOL } = {}) {
  const spans = (await team.runs(job.id)).flatMap(({ id, sequence }) => {
    const traceId = id.slice('run:'.length).replaceAll('-', '')
    const status = expired.includes(sequence - 1) ? { code: 2, message: `token expired (request a${sequence}f)` } : {}
    const later = { name: 'call', startTimeUnixNano: '1800000000006000000', endTimeUnixNano: '1800000000007000000' }
    return [
      otlpSpan(traceId, 1, attributes, { name: 'call', status }),
      ...(retried ? [otlpSpan(traceId, 2, attributes, later)] : []),
    ]
  })
  const request = {
    method: 'POST',
    body: JSON.stringify(otlpRequest(spans)),
    headers: { 'content-type': 'application/json' },
  }
  expect(await (await (await team.key('MEMBER')).fetch('/v1/traces', request)).json()).toEqual({})
}

const [SOME, ALL] = [range(0, 6), range(0, 20)]

test.each([
  ['in every failed run and no other', { wrong: SOME }, SOME, {}, [['TOOL_ERROR', 6]]],
  [
    'in most failed runs',
    { wrong: range(0, 8) },
    SOME,
    {},
    [
      ['TOOL_ERROR', 6],
      ['WRONG_ANSWER', 2],
    ],
  ],
  ['behind a 500', { broken: SOME }, SOME, {}, [['TOOL_ERROR', 6]]],
  ['in a job that wholly failed', { wrong: ALL }, ALL, {}, [['TOOL_ERROR', 20]]],
  ['of a step that is no tool', { wrong: SOME }, SOME, { attributes: {} }, [['STEP_ERROR', 6]]],
  ['in every run', { wrong: SOME }, ALL, {}, [['WRONG_ANSWER', 6]]],
  ['as often in passing runs', { wrong: SOME }, ALL.filter((n) => n % 2), {}, [['WRONG_ANSWER', 6]]],
  ['that a second try overcame', { wrong: SOME }, SOME, { retried: true }, [['WRONG_ANSWER', 6]]],
])('the root cause, with an error in a span %s', async (_name, settings, expired, options, causes) => {
  const { team, run } = await builds(forge)
  const job = await run(settings)
  await report(team, job, expired, options)
  expect((await rootCauseOf(team, job)).findings.map(({ cause, runs }) => [cause, runs])).toEqual(causes)
})

test('where no run passed, an error that the last passing runs had too is no cause', async () => {
  const { team, run } = await builds(forge)
  await report(team, await run(), ALL)
  const job = await run({ wrong: ALL })
  await report(team, job, ALL)
  expect((await rootCauseOf(team, job)).findings.map(({ cause }) => cause)).toEqual(['WRONG_ANSWER'])
})

test('a re-score and the patterns name the same tool, in as many statements for any number of runs', async () => {
  const { team, run } = await builds(forge)
  const job = await run({ wrong: SOME })
  await report(team, job, SOME)
  const again = await team.ended((await team.act('rescoreEvaluation', job.id)).id)
  expect((await rootCauseOf(team, again)).headline).toMatch(
    /^A tool failed\. 6 of 20 runs: orders failed: token expired/,
  )
  const countOf = async (key) =>
    (await read(team, `pattern:${key}`, 'Pattern', `occurrenceCount(project: "${team.project}")`)).occurrenceCount
  expect([await countOf('STEP_FAILURE'), await countOf('WRONG_ANSWER')]).toEqual([2, 0])

  const large = await run({ wrong: range(0, 40), items: echoItems(80), datasetName: 'more' })
  await report(team, large, range(0, 40))
  for (const each of [job, large]) {
    const statements = await recordStatements(forge.server, () => rootCauseOf(team, each))
    expect(statements.filter((text) => text.includes('"Span"'))).toHaveLength(1)
  }
})

const usage = { inputTokens: { total: 100 }, outputTokens: { total: 10 } }

/** An agent on the real AI SDK, whose model asks for a tool and then answers. */
async function sdkAgent(execute, settings = {}) {
  const { team, run } = await builds(forge)
  const exporter = new OTLPTraceExporter({
    url: `${forge.server.url}/v1/traces`,
    headers: { 'x-api-key': (await team.key('MEMBER')).token },
  })
  const provider = new BasicTracerProvider({ spanProcessors: [new BatchSpanProcessor(exporter)] })
  onTestFinished(() => provider.shutdown())
  let answering
  async function answer({ input }, { request }) {
    const [, traceId, spanId] = request.headers.traceparent.split('-')
    // No context manager is installed, so the first span is made the parent of the rest by hand.
    let parent = trace.setSpanContext(ROOT_CONTEXT, { traceId, spanId, traceFlags: 1 })
    let root
    function startActiveSpan(name, options, work) {
      const span = provider.getTracer('ai').startSpan(name, options, parent)
      parent = trace.setSpan(parent, (root ??= span))
      return work(span)
    }
    const turns = [
      {
        content: [{ type: 'tool-call', toolCallId: '1', toolName: 'orders', input: '{"id":7}' }],
        finishReason: { unified: 'tool-calls' },
      },
      { content: [{ type: 'text', text: 'Sorry.' }], finishReason: { unified: 'stop' } },
    ]
    answering = generateText({
      model: new MockLanguageModelV3({ doGenerate: async () => ({ ...turns.shift(), usage, warnings: [] }) }),
      prompt: input,
      tools: { orders: tool({ inputSchema: jsonSchema({ type: 'object' }), execute }) },
      stopWhen: stepCountIs(2),
      experimental_telemetry: { isEnabled: true, tracer: { startActiveSpan } },
    })
    return { output: (await answering).text }
  }
  const job = await run({ answer, items: echoItems(1), ...settings })
  async function seen() {
    await provider.forceFlush()
    const TOKENS = 'spanTokens { inputTokens outputTokens runs }'
    const { runs, spanTokens } = await read(
      team,
      job.id,
      'EvaluationJob',
      `${TOKENS} runs { nodes { ${TOKENS} stages { name status detail explanation } spans { kind subject input } } }`,
    )
    const [only] = runs.nodes
    return { ...only, ...Object.fromEntries(only.stages.map((stage) => [stage.name, stage])), ofJob: spanTokens }
  }
  return { team, job, seen, answered: () => answering }
}

test("a tool that throws under the AI SDK's telemetry is an ERROR and the cause, and tokens count once", async () => {
  const { team, job, seen } = await sdkAgent(async () => {
    throw new Error('token expired')
  })
  const run = await seen()
  expect(run.TOOLS).toMatchObject({ status: 'ERROR', explanation: 'orders failed: token expired' })
  expect(run.MODEL).toMatchObject({ status: 'OK', detail: '2 calls, 200 tokens in, 20 tokens out' })
  expect(run.spans.map(({ kind }) => kind).sort()).toEqual(['AGENT', 'MODEL', 'MODEL', 'TOOL'])
  expect(run.spans).toContainEqual({ kind: 'TOOL', subject: 'orders', input: '{"id":7}' })
  const tokens = { inputTokens: 200, outputTokens: 20, runs: 1 }
  expect([run.spanTokens, run.ofJob]).toEqual([tokens, tokens])
  expect((await rootCauseOf(team, job)).headline).toBe('A tool failed. 1 of 1 run: orders failed: token expired.')
})

test('a tool that hangs past the timeout is the red stage once its span comes, and the model never is', async () => {
  const { open, opened } = barrier()
  const { seen, answered } = await sdkAgent(() => opened, { timeoutMs: 1500 })
  const before = await seen()
  expect(before.MODEL.status).toBe('OK')
  expect(before.TOOLS).toMatchObject({ status: 'WARN', explanation: expect.stringMatching(/^Cannot tell/) })
  open('found')
  await answered()
  const after = await seen()
  expect(after.stages.filter(({ status }) => status === 'ERROR')).toEqual([
    {
      name: 'TOOLS',
      status: 'ERROR',
      detail: 'Timed out',
      explanation: 'The call timed out while it was waiting for orders.',
    },
  ])
})
