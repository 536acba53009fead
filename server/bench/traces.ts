// How fast spans are taken in, from the SDK's exporters sending one batch at a time, as a batch processor does.
import { formatCount } from '@broks-forge/sdk/format'
import { ROOT_CONTEXT, trace } from '@opentelemetry/api'
import { OTLPTraceExporter as JsonExporter } from '@opentelemetry/exporter-trace-otlp-http'
import { OTLPTraceExporter as ProtobufExporter } from '@opentelemetry/exporter-trace-otlp-proto'
import { BasicTracerProvider, BatchSpanProcessor, InMemorySpanExporter } from '@opentelemetry/sdk-trace-base'
import { childUuid } from '../src/platform/ids.ts'
import { seconds, timed, type Rig, type Row } from './rig.ts'

const [RUNS, SPANS_PER_RUN, BATCH] = [10_000, 5, 512]
const SPANS = RUNS * SPANS_PER_RUN
const NEW_KEY = 'mutation { createApiKey(input: { project: "bench" }) { secret } }'
const ATTRIBUTES = {
  'gen_ai.operation.name': 'execute_tool',
  'gen_ai.tool.name': 'search',
  'gen_ai.tool.call.arguments': JSON.stringify({ query: 'a question '.repeat(10) }),
  'gen_ai.tool.call.result': 'an answer '.repeat(40),
}

async function spansFor(jobId: string) {
  const memory = new InMemorySpanExporter()
  const provider = new BasicTracerProvider({
    spanProcessors: [new BatchSpanProcessor(memory, { maxQueueSize: SPANS })],
  })
  for (let n = 0; n < SPANS; n++) {
    const traceId = childUuid(jobId, Math.floor(n / SPANS_PER_RUN) + 1).replace(/^evaluation:|-/g, '')
    const parent = trace.setSpanContext(ROOT_CONTEXT, { traceId, spanId: traceId.slice(16), traceFlags: 1 })
    provider.getTracer('bench').startSpan('execute_tool search', { attributes: ATTRIBUTES }, parent).end()
  }
  await provider.forceFlush()
  return memory.getFinishedSpans()
}

export async function traces(rig: Rig) {
  const rows: Row[] = []
  for (const [name, Exporter] of Object.entries({ protobuf: ProtobufExporter, JSON: JsonExporter })) {
    const { job } = await rig.evaluate(await rig.agent(), RUNS, 64)
    const query = async (text: string) => (await rig.forge(['query', text])).stdout
    const headers = { 'x-api-key': /forge_[\w-]+/.exec(await query(NEW_KEY))?.[0] ?? '' }
    const exporter = new Exporter({ url: new URL('/v1/traces', rig.setUpLink).href, headers })
    const spans = await spansFor(job.id)
    const took = await timed(async () => {
      for (let at = 0; at < SPANS; at += BATCH) {
        await new Promise((resolve, reject) =>
          exporter.export(spans.slice(at, at + BATCH), ({ error }) => (error ? reject(error) : resolve(null))),
        )
      }
    })
    await exporter.shutdown()
    const lastRun = childUuid(job.id, RUNS).replace('evaluation', 'run')
    const kept = await query(`{ node(id: "${lastRun}") { ... on Run { spans { kind } } } }`)
    if (kept.match(/TOOL/g)?.length !== SPANS_PER_RUN) throw new Error(`The spans were not kept: ${kept}`)
    rows.push([
      `${formatCount(SPANS)} spans as ${name}`,
      seconds(took),
      '',
      `${formatCount(Math.round(SPANS / took))} a second`,
    ])
  }
  return rows
}
