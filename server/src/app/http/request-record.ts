// What is kept of a request: a log line, and a span where telemetry is on. Never its query string, body or variables.
import type { IncomingMessage, ServerResponse } from 'node:http'
import type { Context } from '../../platform/context.ts'

const API_ROUTE = /^\/(graphql|healthz|readyz|uploads|exports|runner|v1\/traces)(?=[/?]|$)/

export interface RequestRecord {
  method: string
  /** One of a few, so that it can label a metric. */
  route: string
  actor?: string | undefined
  operationType?: string | undefined
  operationName?: string | undefined
  errorCode?: string | undefined
}

export type FinishedRequest = RequestRecord & { status: number; durationMs: number }

interface Observer {
  observe(request: FinishedRequest, ctx: Context): void
}

/** Whoever handles the request fills in the rest of the record. */
export function recordRequest(request: IncomingMessage, response: ServerResponse, ctx: Context, observer?: Observer) {
  const startedAt = performance.now()
  const record: RequestRecord = {
    method: request.method ?? 'GET',
    route: API_ROUTE.exec(request.url ?? '')?.[0] ?? '/*',
  }
  response.once('close', () => {
    const durationMs = Number((performance.now() - startedAt).toFixed(1))
    const finished = { ...record, status: response.statusCode, durationMs }
    // Successful reads would flood the log, so they are logged at the debug level.
    const isNotable = record.operationType === 'mutation' || record.errorCode !== undefined || finished.status >= 400
    ctx.log[isNotable ? 'info' : 'debug']({ ...finished, address: ctx.visitor.address }, 'request')
    observer?.observe(finished, ctx)
  })
  return record
}
