// What the server and a runner say to each other. `GET /runner/JOB` streams lists of calls as server-sent events, and
// `POST /runner/JOB` takes a list of replies. An empty list shows that its sender is still there.
import * as z from 'zod'
import { ERROR_CLASSES, type ErrorClass } from './failures.ts'
import type { OutboundRequest } from './outbound.ts'

/** `relay` is the address of the worker that waits for the reply. It numbers its calls from 1, and sends them in order. */
export interface CallId {
  relay: string
  number: number
}

export interface RunnerCall extends CallId {
  /** The labels of the CODE metrics that are each given the body. Absent for the agent. */
  scorers?: string[] | undefined
  body: string
  timeoutMs: number
  /** For an agent that is code. Each attempt has its own, whereas the body stays. */
  traceparent?: string | undefined
  /** For an agent with a URL. The runner holds it against its own file. */
  http?: ({ url: string } & Pick<Partial<OutboundRequest>, 'headers' | 'cutsBase64' | 'keepsLastEvent'>) | undefined
}

export type RunnerOrder = RunnerCall | (CallId & { cancel: true })

/** The content type of what a command printed. */
export const PRINTED_TYPE = 'text/x-stdout'

const milliseconds = z.number().min(0).max(1e9)

/** How often the runner made the call again by itself. */
const repeats = z.int().min(0).max(1e6).optional()

const answerSchema = z.object({
  status: z.int().min(100).max(999),
  headers: z.record(z.string(), z.string()),
  /** The body as it arrived, in Base64. */
  chunks: z.array(z.object({ base64: z.string(), atMs: milliseconds })),
  latencyMs: milliseconds,
  /** The part of that in which other calls may have held its process. */
  heldMs: milliseconds.optional(),
  repeats,
})

const failureSchema = z.object({
  errorClass: z.enum(Object.keys(ERROR_CLASSES) as ErrorClass[]),
  message: z.string(),
  retryable: z.boolean(),
  isUndelivered: z.boolean().optional(),
  repeats,
})

/** The code has changed, or no longer loads, so the job must stop. */
const unavailableSchema = z.object({ unavailable: z.string() })

/** What a scorer returned, as JSON text that is empty for nothing, or how it failed. */
const verdictSchema = z.union([z.object({ json: z.string() }), z.object({ error: z.string() })])

const outcomeSchema = z.union([answerSchema, failureSchema, unavailableSchema, z.array(verdictSchema)])

export const repliesSchema = z.array(z.object({ relay: z.uuid(), number: z.int(), outcome: outcomeSchema }))

export type CodeVerdict = z.output<typeof verdictSchema>
export type RunnerOutcome = z.output<typeof outcomeSchema>
export type RunnerReply = z.output<typeof repliesSchema>[number]
