// Streams every run of a job, in dataset order, in memory that does not grow with the job.
import { documentWithList } from '@broks-forge/sdk/json'
import type { EvaluationJob } from '../../generated/prisma/client.ts'
import type { Services } from '../platform/context.ts'
import { failedAttemptsOf } from './failed-attempts.ts'
import { stoppedEarly } from './pins.ts'
import { oncePerScores, pagesOfFields, type RunFields } from './run-pages.ts'
import { listRunScores, runUuid } from './runs.ts'
import type { Setup } from './setup.ts'

/** A change that an older Forge would misread raises the version, and every older version stays readable. */
export const EXPORT_FORMAT = { name: 'broks-forge/job', version: 1 }

const FIELDS = [
  'input',
  'inputIsJson',
  'expected',
  'expectedIsJson',
  'output',
  'outcome',
  'error',
  'latencyMs',
  'scores',
  'prompt',
  'reasoning',
  'errorClass',
  'httpStatus',
  'attempts',
  'failedAttempts',
  'finishReason',
  'firstTokenMs',
  'inputTokens',
  'outputTokens',
  'cachedTokens',
  'reasoningTokens',
  'costUsd',
  'judgeCostUsd',
  'toolCalls',
  'columns',
] as const
const HASHES = ['identity', 'rest', 'answer'] as const

type ExportedRun = Pick<RunFields, 'sequence' | 'trial' | (typeof FIELDS)[number]>

const quoted = (text: string | null) => (text === null ? 'null' : JSON.stringify(text))
const amount = (digits: string | null) => (digits === null ? null : Number(digits))

/** Stored JSON goes out as it is, so its numbers keep their digits. */
const asJson = (text: string | null, isJson: boolean) => (isJson ? (text ?? 'null') : quoted(text))

/** Joins text, which takes a fraction of the time of building an object for `JSON.stringify`. */
function writerOf(job: EvaluationJob) {
  const resultsJson = oncePerScores((scores) => JSON.stringify(listRunScores({ job, scores })))
  return (run: ExportedRun, identity = '') =>
    `{"sequence":${run.sequence},"trial":${run.trial},"input":${asJson(run.input, run.inputIsJson)}` +
    `,"expected":${asJson(run.expected, run.expectedIsJson)},"output":${quoted(run.output)}` +
    `,"outcome":"${run.outcome}","error":${quoted(run.error)},"latencyMs":${run.latencyMs}` +
    `,"results":${resultsJson(run.scores)},"id":"run:${runUuid(job, run)}","prompt":${quoted(run.prompt)}` +
    `,"reasoning":${quoted(run.reasoning)},"errorClass":${quoted(run.errorClass)},"httpStatus":${run.httpStatus}` +
    `,"attempts":${run.attempts},"failedAttempts":${JSON.stringify(failedAttemptsOf(job, run))}` +
    `,"finishReason":${quoted(run.finishReason)},"firstTokenMs":${run.firstTokenMs}` +
    `,"inputTokens":${run.inputTokens},"outputTokens":${run.outputTokens},"cachedTokens":${run.cachedTokens}` +
    `,"reasoningTokens":${run.reasoningTokens},"costUsd":${amount(run.costUsd)}` +
    `,"judgeCostUsd":${amount(run.judgeCostUsd)}${identity},"toolCalls":${run.toolCalls ?? 'null'}` +
    `,"columns":${run.columns ?? '{}'}}`
}

export async function* exportJsonLines(services: Services, job: EvaluationJob) {
  const write = writerOf(job)
  for await (const runs of pagesOfFields(services, job, FIELDS)) yield runs.map((run) => `${write(run)}\n`).join('')
}

/** One document, which also serves as a baseline. `about` is more to say of the job. */
export function exportJson(services: Services, job: EvaluationJob, pins: Setup, about: object) {
  const { status, createdAt, completedAt, erasedAt, expiredAt } = job
  const removed = { ...(erasedAt && { erasedAt }), ...(expiredAt && { expiredAt }) }
  const head = {
    format: EXPORT_FORMAT.name,
    formatVersion: EXPORT_FORMAT.version,
    job: {
      id: `evaluation:${job.id}`,
      status,
      stoppedEarly: stoppedEarly(job),
      createdAt,
      completedAt,
      ...removed,
      ...about,
    },
    pins,
  }
  const write = writerOf(job)
  return documentWithList(head, 'runs', pagesOfFields(services, job, [...FIELDS, ...HASHES]), (run) =>
    write(run, `,"identity":{"item":"${run.identity}","columns":"${run.rest}","expected":"${run.answer}"}`),
  )
}
