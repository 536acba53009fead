import { spawn } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import http from 'node:http'
import { gzipSync } from 'node:zlib'
import { ROOT_CONTEXT, SpanStatusCode, trace } from '@opentelemetry/api'
import { OTLPTraceExporter as JsonExporter } from '@opentelemetry/exporter-trace-otlp-http'
import { OTLPTraceExporter as ProtobufExporter } from '@opentelemetry/exporter-trace-otlp-proto'
import { BasicTracerProvider, BatchSpanProcessor } from '@opentelemetry/sdk-trace-base'
import { expect, onTestFinished, test } from 'vitest'
import { EXAMPLE_ORIGIN } from '../../src/platform/example-agent.ts'
import { packageFile } from '../../src/platform/package-root.ts'
import { deleteUnmatchedSpans } from '../../src/evaluations/spans/expiry.ts'
import { TRACE_LIMITS } from '../../src/traces/limits.ts'
import { loadRetrievals } from '../../src/evaluations/spans/retrievals.ts'
import { useForge } from '../support/forge.ts'
import { freePort } from '../support/infrastructure.ts'
import { barrier, echoItems, mockAgent, never } from '../support/mock-agent.ts'
import { otlpRequest, otlpSpan, spanIdOf } from '../support/otlp.ts'

const forge = useForge()

const RUNS = `... on EvaluationJob { runs { nodes { id traceId output
  stages { name status detail durationMs }
  spans { name kind depth startMs durationMs error subject input output inputTokens
    documents { documentId score content } attributes { key value } } } } }`
const [JSON_TYPE, PROTOBUF_TYPE] = ['application/json', 'application/x-protobuf']

const runsOf = async (api, job) => (await api.node(job.id, RUNS)).runs.nodes
const uuidOf = (job) => job.id.split(':')[1]
const inJob = (job) => ({ trace: { jobId: uuidOf(job) } })
const stored = (job) => forge.server.services.prisma.span.count({ where: inJob(job) })
const statusesOf = (run) => run.stages.map(({ status }) => status).join(' ')
const attributesOf = (span) => Object.fromEntries(span.attributes.map(({ key, value }) => [key, value]))
const retrievalsOf = (job) => loadRetrievals({ ...forge.server.services, loaders: new Map() }, uuidOf(job))

const post = (api, body, headers = {}) =>
  api.fetch('/v1/traces', { method: 'POST', body, headers: { 'content-type': JSON_TYPE, ...headers } })

async function send(api, spans) {
  const response = await post(api, JSON.stringify(otlpRequest(spans)))
  expect(response.status).toBe(200)
  return response.json()
}

async function finishedJob(settings = {}) {
  const team = await forge.tenant()
  const job = await team.evaluate({ url: (await mockAgent()).url, items: echoItems(2), ...settings })
  const runs = await runsOf(team, job)
  return { team, job, key: await team.key('MEMBER'), runs, traceId: runs[0].traceId }
}

/** The real SDK. `record` takes its times in milliseconds, and gives the parent for further spans. */
function sdk(key, Exporter = ProtobufExporter, compression = 'none') {
  const exporter = new Exporter({
    url: `${forge.server.url}/v1/traces`,
    headers: { 'x-api-key': key.token },
    compression,
  })
  const provider = new BasicTracerProvider({ spanProcessors: [new BatchSpanProcessor(exporter)] })
  onTestFinished(() => provider.shutdown())
  const at = (ms) => [1_800_000_000, ms * 1e6]
  return {
    flush: () => provider.forceFlush(),
    within: (traceId) => trace.setSpanContext(ROOT_CONTEXT, { traceId, spanId: spanIdOf(1), traceFlags: 1 }),
    record(parent, name, [from, to], attributes = {}, exception?) {
      const span = provider.getTracer('test').startSpan(name, { startTime: at(from), attributes }, parent)
      if (exception) span.setStatus({ code: SpanStatusCode.ERROR }).recordException(exception)
      span.end(at(to))
      return trace.setSpan(parent, span)
    },
  }
}

test.each([
  ['protobuf', 'none', ProtobufExporter],
  ['protobuf', 'gzip', ProtobufExporter],
  ['JSON', 'none', JsonExporter],
  ['JSON', 'gzip', JsonExporter],
])(
  "the SDK's %s exporter, with compression %s, fills the stages of a written run",
  async (_name, compression, Exporter) => {
    const { team, job, key, runs, traceId } = await finishedJob()
    expect(statusesOf(runs[0])).toBe('SKIPPED NOT_INSTRUMENTED NOT_INSTRUMENTED NOT_INSTRUMENTED OK OK OK')
    const { record, within, flush } = sdk(key, Exporter, compression)
    const root = record(within(traceId), 'agent', [0, 100], {
      zero: 0,
      no: false,
      half: 0.5,
      list: ['a', 'é'],
      odd: 'a\0b\ud800',
    })
    record(root, 'recall', [1, 3], { 'gen_ai.operation.name': 'search_memory', 'gen_ai.memory.store.id': 'notes' })
    record(root, 'search', [5, 25], {
      'openinference.span.kind': 'RETRIEVER',
      'input.value': 'refunds',
      'retrieval.documents.0.document.id': 'policy',
      'retrieval.documents.0.document.score': 0.9,
      'retrieval.documents.0.document.content': '<b>30 days</b>',
    })
    const call = {
      'gen_ai.operation.name': 'execute_tool',
      'gen_ai.tool.name': 'refund',
      'gen_ai.tool.call.arguments': '{"id":7}',
    }
    record(root, 'tool', [30, 40], call, new Error('No such order'))
    record(root, 'chat', [50, 90], { 'gen_ai.operation.name': 'chat', 'gen_ai.usage.input_tokens': 12 })
    record(ROOT_CONTEXT, 'production traffic', [0, 1])
    await flush()

    const [run, other] = await runsOf(team, job)
    expect(statusesOf(run)).toBe('SKIPPED OK OK ERROR OK OK OK')
    expect(run.stages.map(({ durationMs }) => durationMs)).toEqual([null, 2, 20, 10, 40, null, null])
    expect(run.spans).toMatchObject([
      { name: 'agent', depth: 0, startMs: 0, durationMs: 100, error: null },
      { kind: 'MEMORY_READ', depth: 1, subject: 'notes' },
      {
        kind: 'RETRIEVER',
        input: 'refunds',
        documents: [{ documentId: 'policy', score: 0.9, content: '<b>30 days</b>' }],
      },
      { kind: 'TOOL', startMs: 30, subject: 'refund', input: '{"id":7}', error: 'No such order' },
      { kind: 'MODEL', inputTokens: 12 },
    ])
    expect(attributesOf(run.spans[0])).toMatchObject({
      zero: '0',
      no: 'false',
      half: '0.5',
      list: '["a","é"]',
      odd: expect.stringMatching(/^a␀b�+$/),
    })
    expect([other.spans, await stored(job)]).toEqual([[], 5])
  },
)

test('spans that come before their run is written wait for it, trial by trial', async () => {
  const team = await forge.tenant()
  const { record, within, flush } = sdk(await team.key('MEMBER'))
  const held = barrier()
  const agent = await mockAgent(async ({ input }, { request }) => {
    const traceId = request.headers.traceparent.split('-')[1]
    record(within(traceId), traceId, [0, 1], {
      'gen_ai.operation.name': 'retrieval',
      'gen_ai.retrieval.documents': '[]',
    })
    await flush()
    await held.opened
    return { output: input }
  })
  const job = await team.start({ url: agent.url, items: echoItems(2), trials: 2 })
  await expect.poll(() => stored(job)).toBe(4)
  expect([await runsOf(team, job), await retrievalsOf(job)]).toEqual([[], null])
  held.open()
  await team.ended(job.id)
  const runs = await runsOf(team, job)
  expect(runs.map(({ spans }) => spans.map(({ name }) => name))).toEqual(runs.map(({ traceId }) => [traceId]))
  expect(await retrievalsOf(job)).toEqual({ count: 4, meanBestScore: null, maxDocuments: 0, exampleRunId: runs[0].id })
})

test("a job's retrievals are summed, and the example is the one that scored lowest", async () => {
  const { job, key, runs } = await finishedJob()
  const found = (...scores) => ({
    'gen_ai.operation.name': 'retrieval',
    'gen_ai.retrieval.documents': scores.map((score) => ({ score })),
  })
  await send(key, [
    otlpSpan(runs[0].traceId, 1, found(0.1, 0.75, 0.2)),
    otlpSpan(runs[1].traceId, 1, found(0.25)),
    otlpSpan(runs[1].traceId, 2),
  ])
  expect(await retrievalsOf(job)).toEqual({ count: 2, meanBestScore: 0.5, maxDocuments: 3, exampleRunId: runs[1].id })
})

test("only a member's key of the job's project is heard, and others learn nothing", async () => {
  const { team, job, key, traceId } = await finishedJob()
  const spans = [otlpSpan(traceId, 1), otlpSpan(traceId, 2, {}, { endTimeUnixNano: '1' })]
  const sibling = await team.run(
    `mutation { createProject(input: { organizationId: "${team.organization}", name: "Other" }) { id } }`,
  )
  for (const outsider of [await (await forge.tenant()).key('ADMIN'), await team.key('ADMIN', { project: sibling.id })])
    expect(await send(outsider, spans)).toEqual({})
  for (const [api, status, code] of [
    [forge.as(), 401, 16],
    [forge.as('forge_unknown'), 401, 16],
    [await team.key('VIEWER'), 403, 7],
    [await team.member('ADMIN'), 403, 7],
  ]) {
    const response = await post(api, JSON.stringify(otlpRequest(spans)))
    expect([response.status, await response.json()]).toEqual([status, { code, message: expect.any(String) }])
  }
  const unplanned = ['00000000', '00000003', 'ffffffff'].map((number) => traceId.slice(0, -8) + number)
  expect(
    await send(
      key,
      [...unplanned, randomBytes(16).toString('hex')].map((id) => otlpSpan(id, 1)),
    ),
  ).toEqual({})

  await forge.server.services.prisma.artifact.update({
    where: { id: uuidOf(job.agent) },
    data: { visibility: 'PRIVATE' },
  })
  expect([await send(key, spans), await stored(job)]).toEqual([{}, 0])
  await send(await team.key('ADMIN'), spans)
  expect(await stored(job)).toBe(1)
})

test('a repeat changes nothing, and a bad span does not take its batch with it', async () => {
  const { team, job, key, traceId } = await finishedJob()
  const reply = await send(key, [
    otlpSpan(
      traceId.toUpperCase(),
      1,
      { 'k\0\udc00': 1234567890123456789n },
      { name: 'a\0', unknown: 1, status: null },
    ),
    otlpSpan(traceId, 1),
    otlpSpan(Buffer.from(traceId, 'hex').toString('base64'), 2),
    otlpSpan(traceId, 0),
    otlpSpan(traceId, 3, {}, { startTimeUnixNano: undefined }),
    otlpSpan(traceId, 4, {}, { endTimeUnixNano: '18446744073709551615' }),
  ])
  expect(reply.partialSuccess).toEqual({
    rejectedSpans: '4',
    errorMessage: expect.stringMatching(/hex.*needs a start/),
  })
  const before = await runsOf(team, job)
  expect(before[0].spans).toMatchObject([{ name: 'a␀', attributes: [{ key: 'k␀�', value: '1234567890123456789' }] }])
  expect(await send(key, [otlpSpan(traceId, 1, { changed: true })])).toEqual({})
  expect(await runsOf(team, job)).toEqual(before)
})

test('bad bodies are refused with a status in the encoding of the request', async () => {
  const key = await (await forge.tenant()).key('MEMBER')
  const gzip = { 'content-encoding': 'gzip' }
  for (const [body, headers, status, message] of [
    ['{"resourceSpans":', {}, 400, /not valid JSON/],
    ['[]', {}, 400, /must be an object/],
    ['{"resourceSpans":{}}', {}, 400, /resourceSpans must be a list/],
    ['{}', gzip, 400, /not valid gzip/],
    [gzipSync(Buffer.alloc(TRACE_LIMITS.bytes + 1)), gzip, 413, /64 MiB/],
    [`{"resourceSpans":[${'{},'.repeat(TRACE_LIMITS.fields)}{}]}`, {}, 413, /2,000,000 fields/],
    ['{}', { 'content-encoding': 'br' }, 415, /gzip/],
    ['{}', { 'content-type': 'text/plain' }, 415, /x-protobuf/],
  ]) {
    const response = await post(key, body, headers)
    expect([response.status, (await response.json()).message]).toEqual([status, expect.stringMatching(message)])
  }

  async function asProtobuf(body) {
    const response = await post(key, body, { 'content-type': PROTOBUF_TYPE })
    expect(response.headers.get('content-type')).toBe(PROTOBUF_TYPE)
    return [response.status, Buffer.from(await response.arrayBuffer()).toString('latin1')]
  }
  expect(await asProtobuf(Buffer.alloc(0))).toEqual([200, ''])
  const [status, failure] = await asProtobuf(Buffer.from([0x0a, 0x7f, 1]))
  expect([status, failure.slice(0, 3), failure.slice(4, 33)]).toEqual([
    400,
    '\x08\x03\x12',
    'The body is not OTLP protobuf',
  ])
  expect((await asProtobuf(Buffer.alloc(2 * TRACE_LIMITS.fields + 2, '\x0a\0')))[0]).toBe(413)
  // One span with no ids, and a partial success that counts it.
  const [, partial] = await asProtobuf(Buffer.from([0x0a, 4, 0x12, 2, 0x12, 0]))
  expect(partial[0] + partial.slice(2, 5)).toBe('\x0a\x08\x01\x12')
  expect(await (await post(key, '{}', { 'content-type': 'Application/JSON; charset=utf-8' })).json()).toEqual({})
})

test('a body that is declared too large is refused before it is sent', async () => {
  const key = await (await forge.tenant()).key('MEMBER')
  const headers = { 'x-api-key': key.token, 'content-type': JSON_TYPE, 'content-length': TRACE_LIMITS.bytes + 1 }
  const request = http.request(`${forge.server.url}/v1/traces`, { method: 'POST', headers })
  request.flushHeaders()
  const [response] = await once(request, 'response')
  response.destroy()
  expect(response.statusCode).toBe(413)
})

test('a run keeps 1,000 spans however they race, and long values are cut with a warning', async () => {
  const { team, job, key, runs, traceId } = await finishedJob()
  const batch = (from) => Array.from({ length: 400 }, (_, n) => otlpSpan(traceId, from + n))
  const replies = await Promise.all([1, 401, 801].map((from) => send(key, batch(from))))
  expect(replies.flatMap(({ partialSuccess }) => partialSuccess ?? [])).toEqual([
    { rejectedSpans: '200', errorMessage: '200 spans rejected: a run keeps at most 1,000.' },
  ])
  expect(await send(key, [otlpSpan(runs[1].traceId, 1, { long: 'x'.repeat(100_000) })])).toEqual({
    partialSuccess: { rejectedSpans: '0', errorMessage: expect.stringContaining('cut to size') },
  })
  const [full, cut] = await runsOf(team, job)
  expect([full.spans.length, attributesOf(cut.spans[0]).long]).toEqual([1000, `${'x'.repeat(16_000)}…`])

  await forge.server.services.prisma.span.updateMany({ where: inJob(job), data: { size: 100_000 } })
  await expect(runsOf(team, job)).rejects.toMatchObject({ code: 'TOO_LARGE' })
})

test("the agent's secret headers cannot be read from its spans", async () => {
  const secret = 'hunter2/"long"'
  const { team, job, key, traceId } = await finishedJob({
    agent: { headers: [{ name: 'X-Team-Key', value: `Bearer ${secret}` }] },
  })
  const attributes = {
    'http.request.header.x_team_key': ['an earlier hunter value'],
    'gen_ai.retrieval.documents': JSON.stringify([{ content: secret }]).replace('h', '\\u0068'),
    url: `https://example.com/?key=${encodeURIComponent(secret)}`,
    nested: { deep: [JSON.stringify({ secret })] },
    bytes: Buffer.from(secret),
    atTheCut: 'x'.repeat(TRACE_LIMITS.valueLength - 8) + secret,
    [secret]: 'as a key',
  }
  await send(key, [otlpSpan(traceId, 1, attributes, { name: secret, status: { code: 2, message: `Bad ${secret}` } })])
  const [{ spans }] = await runsOf(team, job)
  expect(spans).toMatchObject([{ name: '[secret]', error: 'Bad [secret]', documents: [{ content: '[secret]' }] }])
  expect(attributesOf(spans[0]).bytes).toBe('[secret]')
  expect(JSON.stringify(spans)).not.toContain('hunter')
})

test('spans of a run that was never written expire, and no others', async () => {
  const team = await forge.tenant()
  const agent = await mockAgent(({ input }) => (input === 'item-0' ? { output: input } : never()))
  const job = await team.start({ url: agent.url, items: echoItems(2) })
  await expect.poll(() => runsOf(team, job)).toHaveLength(1)
  const [{ traceId }] = await runsOf(team, job)
  const key = await team.key('MEMBER')
  const unwritten = `${traceId.slice(0, -1)}2`
  await send(key, [otlpSpan(traceId, 1), otlpSpan(unwritten, 1)])
  const { services } = forge.server
  const createdAt = new Date(Date.now() - TRACE_LIMITS.unmatchedMs - 60_000)
  await services.prisma.span.updateMany({ where: inJob(job), data: { createdAt } })
  await deleteUnmatchedSpans(services)
  expect(await stored(job)).toBe(2)

  await team.act('cancelEvaluation', job.id)
  await send(key, [otlpSpan(unwritten, 2)])
  await deleteUnmatchedSpans(services)
  expect(
    await services.prisma.span.findMany({ where: inJob(job), include: { trace: true }, orderBy: { traceId: 'asc' } }),
  ).toMatchObject([{ trace: { sequence: 1 } }, { trace: { sequence: 2 }, spanId: spanIdOf(2) }])
})

test('a run that a retry copied shows the spans of its call, and the graph counts where runs broke', async () => {
  const agent = await mockAgent(({ input }, { response }) =>
    input === 'item-1' ? response.writeHead(500).end() : { output: input === 'item-2' ? 'wrong' : input },
  )
  const metrics = [{ type: 'EXACT_MATCH', label: 'Exact' }]
  const { team, job, key, runs } = await finishedJob({ url: agent.url, items: echoItems(3), retries: 0, metrics })
  const graph = '... on EvaluationJob { executionGraph { name status entered passed broke reasons { name count } } }'
  expect((await team.node(job.id, graph)).executionGraph).toMatchObject([
    { name: 'INPUT', passed: 3 },
    { name: 'PROMPT', status: 'SKIPPED' },
    { name: 'CALL', entered: 3, broke: 1, reasons: [{ name: 'SERVER_ERROR', count: 1 }] },
    { name: 'JUDGE', entered: 2, broke: 0 },
    { name: 'RESULT', passed: 1, broke: 1, reasons: [{ name: 'Exact', count: 1 }] },
  ])
  await send(
    key,
    runs.map(({ traceId }) => otlpSpan(traceId, 1, {}, { name: 'first' })),
  )
  const names = async (of) => (await runsOf(team, of)).map(({ spans }) => spans.map(({ name }) => name).join())
  agent.answer = ({ input }) => ({ output: input })
  const retry = await team.ended((await team.act('retryErrors', job.id)).id)
  await send(key, [otlpSpan((await runsOf(team, retry))[1].traceId, 1, {}, { name: 'second' })])
  expect(await names(retry)).toEqual(['first', 'second', 'first'])
  const rescore = await team.ended((await team.act('rescoreEvaluation', retry.id)).id)
  expect(await names(rescore)).toEqual(['first', 'second', 'first'])
})

const QUESTIONS = [{ input: 'What is 6 times 7?' }, { input: 'What is half of the last answer?' }]

async function expectCalculatorSpans(team, url) {
  const job = await team.evaluate({ url, items: QUESTIONS, metrics: [{ type: 'NON_EMPTY' }], concurrency: 1 })
  await expect.poll(() => stored(job)).toBe(10)
  const [, run] = await runsOf(team, job)
  expect([run.output, statusesOf(run)]).toEqual(['The answer is 21.', 'SKIPPED OK OK OK OK OK OK'])
  expect(run.spans).toMatchObject([
    { kind: 'AGENT', depth: 0 },
    { kind: 'MEMORY_READ', output: '[{"content":42}]' },
    {
      kind: 'RETRIEVER',
      documents: expect.arrayContaining([expect.objectContaining({ documentId: 'phrases/half-of', score: 1 })]),
    },
    { kind: 'TOOL', input: '{"expression":"0.5 * 42","precedence":true}', output: '21' },
    { kind: 'MEMORY_WRITE', input: '[{"content":21}]' },
  ])
}

test('the built-in example agent reports its steps without a key', async () => {
  const team = await forge.tenant()
  await expectCalculatorSpans(team, `${EXAMPLE_ORIGIN}/`)
  expect(await forge.server.services.prisma.apiKey.count({ where: { projectId: team.project.split(':')[1] } })).toBe(0)
})

test.each(['http/protobuf', 'http/json'])('by itself it exports %s as the usual variables say', async (protocol) => {
  const team = await forge.tenant()
  const port = await freePort()
  const env = {
    OTEL_EXPORTER_OTLP_ENDPOINT: forge.server.url,
    OTEL_EXPORTER_OTLP_PROTOCOL: protocol,
    OTEL_EXPORTER_OTLP_HEADERS: `Authorization=Bearer%20${(await team.key('MEMBER')).token}`,
  }
  const child = spawn(process.execPath, [packageFile('server', 'examples', 'calculator', 'main.mjs'), String(port)], {
    env,
  })
  onTestFinished(() => void child.kill())
  await once(child.stdout, 'data')
  await expectCalculatorSpans(team, `http://127.0.0.1:${port}/`)
  child.kill()
  expect(await once(child, 'exit')).toEqual([0, null])
})
