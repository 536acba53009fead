// Reports the agent's steps with the OpenTelemetry SDK, inside the trace that the caller names in `traceparent`.
import { ROOT_CONTEXT, SpanStatusCode, trace } from '@opentelemetry/api'
import { resourceFromAttributes } from '@opentelemetry/resources'
import {
  AlwaysOffSampler,
  BasicTracerProvider,
  BatchSpanProcessor,
  ParentBasedSampler,
} from '@opentelemetry/sdk-trace-base'

const TRACEPARENT = /^00-([0-9a-f]{32})-([0-9a-f]{16})-([0-9a-f]{2})$/

/**
 * With `onlyWhenAsked`, a request without `traceparent` is not traced.
 * @param {import('@opentelemetry/sdk-trace-base').SpanExporter} exporter
 */
export function startTracing(exporter, { serviceName = 'calculator', onlyWhenAsked = false } = {}) {
  const provider = new BasicTracerProvider({
    resource: resourceFromAttributes({ 'service.name': serviceName }),
    ...(onlyWhenAsked && { sampler: new ParentBasedSampler({ root: new AlwaysOffSampler() }) }),
    // The default queue of 2,048 drops spans when a job calls as fast as this agent answers.
    spanProcessors: [new BatchSpanProcessor(exporter, { scheduledDelayMillis: 200, maxQueueSize: 50_000 })],
  })
  const tracer = provider.getTracer('calculator')

  /** @param {import('@opentelemetry/api').Context} parent @returns {import('./agent.mjs').Step} */
  const stepIn = (parent) => async (name, attributes, work) => {
    // The SDK's own clock starts each span on a whole millisecond, and these steps are shorter than that.
    const span = tracer.startSpan(name, { attributes, startTime: performance.now() }, parent)
    try {
      return await work({ note: (more) => span.setAttributes(more), step: stepIn(trace.setSpan(parent, span)) })
    } catch (error) {
      span.setStatus({ code: SpanStatusCode.ERROR, message: error instanceof Error ? error.message : String(error) })
      throw error
    } finally {
      span.end(performance.now())
    }
  }

  return {
    /** @param {import('node:http').IncomingMessage} request */
    stepFor({ headers }) {
      const [, traceId, spanId, flags = ''] = TRACEPARENT.exec(String(headers.traceparent)) ?? []
      if (!traceId || !spanId) return stepIn(ROOT_CONTEXT)
      const caller = { traceId, spanId, traceFlags: Number.parseInt(flags, 16), isRemote: true }
      return stepIn(trace.setSpanContext(ROOT_CONTEXT, caller))
    },
    flush: () => provider.forceFlush(),
  }
}
