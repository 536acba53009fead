// One run: builds the request, calls the agent, reads and grades its answer.
import type { RunOutcome, Version } from '../../../generated/prisma/client.ts'
import { CallFailed, UnreadableReply, type Send } from '../../platform/send.ts'
import type { Answer, Usage } from '../../agents/answer.ts'
import { protocolFor } from '../../agents/protocols.ts'
import { datasetContent, inputOf, lookupsFor, type Item } from '../../datasets/item.ts'
import { graderFor } from '../../metrics/grade.ts'
import type { Result, Sample } from '../../metrics/scorer.ts'
import { messageOf } from '../../platform/errors.ts'
import { isJsonObject, stringifyJson, type Json } from '../../platform/json.ts'
import { JSON_REQUEST, replyText, type Reply } from '../../platform/outbound.ts'
import { fillText } from '../../platform/template.ts'
import { clip, storable } from '../../platform/text.ts'
import { templateOf } from '../../prompts/prompts.ts'
import { promptTemplate } from '../../prompts/render.ts'
import { pinsOf, placeOf } from '../pins.ts'
import { runUuid } from '../runs.ts'
import { Abandoned, call, type CallControl } from './call.ts'
import { excerptOf, type ErrorClass } from '../../platform/failures.ts'
import type { Session } from './session.ts'

/** A row of `Run`. What is null or absent is not sent to the database. */
export interface FinishedRun extends Partial<Record<keyof Usage, number | undefined>> {
  sequence: number
  trial: number
  outcome: RunOutcome
  prompt?: string | undefined
  output?: string | undefined
  reasoning?: string | undefined
  toolCalls?: string | undefined
  latencyMs: number
  firstTokenMs?: number | undefined
  httpStatus?: number | undefined
  attempts: number
  finishReason?: string | undefined
  error?: string | undefined
  errorClass?: ErrorClass
  results: (Result | null)[]
}

const MAX_DETAIL_LENGTH = 5000

const tenths = (ms: number) => Math.round(ms * 10) / 10

const usageColumns = (usage: Usage) => ({
  inputTokens: usage.inputTokens ?? undefined,
  outputTokens: usage.outputTokens ?? undefined,
  cachedTokens: usage.cachedTokens ?? undefined,
  reasoningTokens: usage.reasoningTokens ?? undefined,
  costUsd: usage.costUsd ?? undefined,
})

export function performerFor(session: Session, dataset: Version, prompt: Version | null) {
  const { job } = session
  const pins = pinsOf(job)
  const protocol = protocolFor(pins.agent)
  const { origin } = new URL(pins.agent.url)
  const grade = graderFor(pins.profile)
  const template = prompt && promptTemplate(templateOf(prompt))
  const forRequest = lookupsFor(datasetContent(dataset), { withExpected: false })
  const forMetrics = lookupsFor(datasetContent(dataset), { withExpected: true })

  /** Text from the far side, made safe to keep. Metrics see it before this, so a secret's removal changes no result. */
  const kept = (text: string | null) => (text === null ? undefined : storable(session.redact(text)))

  function keptJson(value: Json): Json {
    if (typeof value === 'string') return storable(session.redact(value))
    if (Array.isArray(value)) return value.map(keptJson)
    return isJsonObject(value)
      ? Object.fromEntries(Object.entries(value).map(([key, entry]) => [session.redact(key), keptJson(entry)]))
      : value
  }

  function headersFor(endpoint: { url: string; headerNames: string[] }, uuid: string) {
    const traceId = uuid.replaceAll('-', '')
    const trace = {
      traceparent: `00-${traceId}-${traceId.slice(16)}-01`,
      'x-forge-job-id': `evaluation:${job.id}`,
      'x-forge-run-id': `run:${uuid}`,
      'x-correlation-id': job.correlationId,
    }
    return Object.assign(trace, JSON_REQUEST, session.secretHeaders(endpoint))
  }

  function whyUnreadable(error: unknown) {
    const excerpt = error instanceof UnreadableReply && error.excerpt && excerptOf(session.redact(error.excerpt))
    return excerpt ? `${messageOf(error)} It said: ${excerpt}` : messageOf(error)
  }

  return async function perform(position: number, item: Item, control: CallControl): Promise<FinishedRun> {
    const uuid = runUuid(job.id, position)
    const lookUp = forRequest(item)
    const rendered = template ? fillText(template, lookUp) : undefined
    const wire = {
      attempts: 0,
      latencyMs: 0,
      firstReplyAt: 0,
      reply: undefined as Reply | undefined,
      status: undefined as number | undefined,
    }
    const send: Send = async (request) => {
      request.headers = Object.assign(
        headersFor(request.url.origin === origin ? pins.agent : { url: '', headerNames: [] }, uuid),
        request.headers,
      )
      const sent = await call(session, control, request)
      wire.attempts += sent.attempts
      // A protocol that polls has its answer only at the last reply.
      const now = performance.now()
      wire.latencyMs = wire.firstReplyAt ? wire.latencyMs + now - wire.firstReplyAt : sent.latencyMs
      wire.firstReplyAt = now
      wire.status = 'reply' in sent ? sent.reply.status : (sent.httpStatus ?? undefined)
      if ('failure' in sent) throw new CallFailed(sent.failure)
      return (wire.reply = sent.reply)
    }
    const asked = await protocol
      .ask({
        lookUp: rendered === undefined ? lookUp : (name) => (name === 'input' ? rendered : lookUp(name)),
        send,
        uuid,
        signal: control.windDown,
        timeoutMs: job.timeoutMs,
      })
      .catch((error: Error) => error)
    const { sequence, trial } = placeOf(position, job.trials)
    const latencyMs = tenths(wire.latencyMs)
    const run = {
      sequence,
      trial,
      prompt: rendered && storable(rendered),
      latencyMs,
      httpStatus: wire.status,
      attempts: wire.attempts,
    }
    const errored = (errorClass: ErrorClass, error: string): FinishedRun => ({
      ...run,
      outcome: 'ERRORED',
      errorClass,
      error: kept(error),
      results: [],
    })
    if (asked instanceof CallFailed) return errored(asked.failure.errorClass, asked.message)
    if (asked instanceof Error) {
      if (asked instanceof Abandoned || asked.name === 'AbortError') throw asked
      const usage = wire.reply && protocol.usageOf?.(wire.reply)
      return { ...errored('UNREADABLE_REPLY', whyUnreadable(asked)), ...(usage && usageColumns(usage)) }
    }
    const answer: Answer = asked

    const post: Sample['post'] = async (endpoint, payload) => {
      const request = {
        url: new URL(endpoint.url),
        headers: headersFor(endpoint, uuid),
        body: stringifyJson(keptJson(payload)),
      }
      const scored = await call(session, control, request)
      return 'reply' in scored ? { text: session.redact(replyText(scored.reply)) } : { error: scored.failure.message }
    }
    const { outcome, results } = await grade({
      item,
      input: rendered ?? inputOf(item),
      answer,
      latencyMs,
      lookUp: forMetrics(item),
      post,
    })
    for (const result of results) if (result?.detail) result.detail = clip(kept(result.detail) ?? '', MAX_DETAIL_LENGTH)
    return Object.assign(run, usageColumns(answer), {
      outcome,
      results,
      output: kept(answer.output),
      reasoning: kept(answer.reasoning),
      toolCalls: answer.toolCalls ? stringifyJson(keptJson(answer.toolCalls as unknown as Json)) : undefined,
      finishReason: answer.finishReason === null ? undefined : clip(kept(answer.finishReason) ?? '', 100),
      firstTokenMs: answer.firstTokenMs === null ? undefined : tenths(answer.firstTokenMs),
    })
  }
}
