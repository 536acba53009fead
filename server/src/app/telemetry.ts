// The server's own traces and metrics, over OTLP. This file is loaded only when the operator names an endpoint.
import { SpanKind, SpanStatusCode } from '@opentelemetry/api'
import { OTLPMetricExporter } from '@opentelemetry/exporter-metrics-otlp-http'
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-http'
import { resourceFromAttributes } from '@opentelemetry/resources'
import { MeterProvider, PeriodicExportingMetricReader } from '@opentelemetry/sdk-metrics'
import { BasicTracerProvider, BatchSpanProcessor } from '@opentelemetry/sdk-trace-base'
import type { Context, Services } from '../platform/context.ts'
import { newUuid } from '../platform/ids.ts'
import type { FinishedRequest } from './http/request-record.ts'

const NAME = 'broks-forge'
/** Also how long a collector that is down can hold up a shutdown. */
const TIMEOUT_MS = 3000
const BUCKETS_SECONDS = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10]

export function startTelemetry({ db, pool }: Services, endpoint: string) {
  const resource = resourceFromAttributes({ 'service.name': NAME, 'service.instance.id': newUuid() })
  const to = (signal: string) => ({ url: `${endpoint}/v1/${signal}`, timeoutMillis: TIMEOUT_MS })
  const traces = new BasicTracerProvider({
    resource,
    spanProcessors: [new BatchSpanProcessor(new OTLPTraceExporter(to('traces')))],
  })
  const metrics = new MeterProvider({
    resource,
    readers: [new PeriodicExportingMetricReader({ exporter: new OTLPMetricExporter(to('metrics')) })],
  })

  const meter = metrics.getMeter(NAME)
  const duration = meter.createHistogram('http.server.request.duration', {
    unit: 's',
    advice: { explicitBucketBoundaries: BUCKETS_SECONDS },
  })
  meter
    .createObservableGauge('process.memory.usage', { unit: 'By' })
    .addCallback((gauge) => gauge.observe(process.memoryUsage.rss()))
  meter
    .createObservableGauge('db.client.connection.pending_requests')
    .addCallback((gauge) => gauge.observe(pool.waitingCount))
  meter.createObservableGauge('forge.jobs.active').addCallback(async (gauge) => {
    for (const status of ['PENDING', 'RUNNING'] as const)
      gauge.observe(await db.evaluationJob.count({ where: { status } }), { status })
  })

  return {
    observe({ method, route, status, durationMs, ...graphql }: FinishedRequest, { requestId, correlationId }: Context) {
      const labels = {
        'http.request.method': method,
        'http.route': route,
        'http.response.status_code': status,
        ...(graphql.operationType && { 'graphql.operation.type': graphql.operationType }),
        ...(graphql.errorCode && { 'error.type': graphql.errorCode }),
      }
      duration.record(durationMs / 1000, labels)
      const ids = { 'forge.request_id': requestId, 'forge.correlation_id': correlationId }
      const span = traces.getTracer(NAME).startSpan(`${method} ${route}`, {
        kind: SpanKind.SERVER,
        startTime: new Date(Date.now() - durationMs),
        attributes: { ...labels, ...ids, 'graphql.operation.name': graphql.operationName },
      })
      if (status >= 500 || graphql.errorCode === 'INTERNAL') span.setStatus({ code: SpanStatusCode.ERROR })
      span.end()
    },
    close: () => Promise.allSettled([traces.shutdown(), metrics.shutdown()]),
  }
}
