// Runs the agent by itself: node main.mjs [PORT]. With OTEL_EXPORTER_OTLP_ENDPOINT set, it exports its traces.
import { createCalculator } from './server.mjs'

const { env } = process

async function exportTraces() {
  const { startTracing } = await import('./tracing.mjs')
  const { OTLPTraceExporter } =
    (env.OTEL_EXPORTER_OTLP_TRACES_PROTOCOL ?? env.OTEL_EXPORTER_OTLP_PROTOCOL) === 'http/json'
      ? await import('@opentelemetry/exporter-trace-otlp-http')
      : await import('@opentelemetry/exporter-trace-otlp-proto')
  const { stepFor, flush } = startTracing(new OTLPTraceExporter(), { serviceName: env.OTEL_SERVICE_NAME })
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => void flush().finally(() => process.exit()))
  return stepFor
}

const isTraced = env.OTEL_EXPORTER_OTLP_ENDPOINT || env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT
const port = Number(process.argv[2] ?? 4100)
createCalculator(isTraced ? await exportTraces() : undefined).listen(port, '127.0.0.1', () =>
  console.log(`The calculator is at http://127.0.0.1:${port}/`),
)
