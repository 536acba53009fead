// The example agent runs inside this process, so its spans need no request and no key.
import type { JsonObject } from '@broks-forge/sdk/json'
import type { HrTime } from '@opentelemetry/api'
import type { ReadableSpan } from '@opentelemetry/sdk-trace-base'
import type { Services } from '../../platform/context.ts'
import { EXAMPLE_ORIGIN, receiveExampleSpans } from '../../platform/example-agent.ts'
import { storeRunSpans } from './intake.ts'
import { STATUS_ERROR, type ReportedSpan } from '../../traces/otlp-spans.ts'

const toNanos = ([seconds, nanos]: HrTime) => BigInt(seconds) * 1_000_000_000n + BigInt(Math.round(nanos))

const toReportedSpan = (span: ReadableSpan): ReportedSpan => ({
  ...span.spanContext(),
  parentSpanId: span.parentSpanContext?.spanId ?? '',
  name: span.name,
  startNanos: toNanos(span.startTime),
  endNanos: toNanos(span.endTime),
  error: span.status.code === STATUS_ERROR ? (span.status.message ?? '') : null,
  attributes: span.attributes as JsonObject,
})

const EXAMPLE_JOBS = { pins: { path: ['agent', 'url'], string_starts_with: EXAMPLE_ORIGIN } }

/** Gives a function that writes what is still waiting, and stops. */
export const startExampleSpanIntake = (services: Services) =>
  receiveExampleSpans((spans) =>
    storeRunSpans(services, EXAMPLE_JOBS, [spans.map(toReportedSpan)]).catch((err: unknown) =>
      services.log.warn({ err }, "could not store the example agent's spans"),
    ),
  )
