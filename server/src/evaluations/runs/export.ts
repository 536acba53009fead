// Streams every run of a job, in dataset order, in memory that does not grow with the job.
import { streamJsonDocument } from '@broks-forge/sdk/json'
import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import { listErroredLabels } from '../../metrics/scores.ts'
import type { Services } from '../../platform/context.ts'
import { parseFailedAttempts } from './failed-attempts.ts'
import { stoppedEarly } from '../jobs/pins.ts'
import { listReportedByRunner, markReportedByRunner } from '../jobs/runner-note.ts'
import { memoizeByScores, streamRunPages, type RunFields } from './run-pages.ts'
import { listRunScores } from './runs.ts'
import { toRunUuid } from './numbering.ts'
import type { JobSetup } from '../baselines/job-setup.ts'
import { describePart, findPart } from '../jobs/part.ts'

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
  'simulatorCostUsd',
  'toolCalls',
  'transcript',
  'reusedFrom',
  'columns',
] as const
const HASHES = ['identity', 'rest', 'answer'] as const

type ExportedRun = Pick<RunFields, 'sequence' | 'trial' | (typeof FIELDS)[number]>

const toJsonString = (text: string | null) => (text === null ? 'null' : JSON.stringify(text))
const toNumber = (digits: string | null) => (digits === null ? null : Number(digits))

/** Stored JSON goes out as it is, so its numbers keep their digits. */
const asJson = (text: string | null, isJson: boolean) => (isJson ? (text ?? 'null') : toJsonString(text))

/** Joins text, which takes a fraction of the time of building an object for `JSON.stringify`. */
function createRunWriter(job: EvaluationJob) {
  const resultsJson = memoizeByScores((scores) => {
    const missed = listErroredLabels(scores)
    const results = JSON.stringify(listRunScores({ job, scores }))
    return missed.length > 0 ? `${results},"countsAgainst":${JSON.stringify(missed)}` : results
  })
  const reported = listReportedByRunner(job)
  const mark = reported.length > 0 ? `,"reportedByRunner":${JSON.stringify(reported)}` : ''
  return (run: ExportedRun, identity = '') =>
    `{"sequence":${run.sequence},"trial":${run.trial},"input":${asJson(run.input, run.inputIsJson)}` +
    `,"expected":${asJson(run.expected, run.expectedIsJson)},"output":${toJsonString(run.output)}` +
    `,"outcome":"${run.outcome}","error":${toJsonString(run.error)},"latencyMs":${run.latencyMs}` +
    `,"results":${resultsJson(run.scores)},"id":"run:${toRunUuid(job, run)}","prompt":${toJsonString(run.prompt)}` +
    `,"reasoning":${toJsonString(run.reasoning)},"errorClass":${toJsonString(run.errorClass)},"httpStatus":${run.httpStatus}` +
    `,"attempts":${run.attempts},"failedAttempts":${JSON.stringify(parseFailedAttempts(job, run))}` +
    `,"finishReason":${toJsonString(run.finishReason)},"firstTokenMs":${run.firstTokenMs}` +
    `,"inputTokens":${run.inputTokens},"outputTokens":${run.outputTokens},"cachedTokens":${run.cachedTokens}` +
    `,"reasoningTokens":${run.reasoningTokens},"costUsd":${toNumber(run.costUsd)}` +
    `,"judgeCostUsd":${toNumber(run.judgeCostUsd)}${identity},"toolCalls":${run.toolCalls ?? 'null'}` +
    (run.simulatorCostUsd === null ? '' : `,"simulatorCostUsd":${toNumber(run.simulatorCostUsd)}`) +
    (run.transcript === null ? '' : `,"transcript":${run.transcript}`) +
    (run.reusedFrom === null ? '' : `,"reusedFrom":"run:${run.reusedFrom}"`) +
    `${mark},"columns":${run.columns ?? '{}'}}`
}

export async function* exportJsonLines(services: Services, job: EvaluationJob) {
  const write = createRunWriter(job)
  for await (const runs of streamRunPages(services, job, FIELDS)) yield runs.map((run) => `${write(run)}\n`).join('')
}

/** One document, which also serves as a baseline. `about` is more to say of the job. */
export function exportJson(services: Services, job: EvaluationJob, pins: JobSetup, about: object) {
  const { status, createdAt, completedAt, erasedAt, expiredAt } = job
  const removed = { ...(erasedAt && { erasedAt }), ...(expiredAt && { expiredAt }) }
  const part = findPart(job)
  const head = {
    format: EXPORT_FORMAT.name,
    formatVersion: EXPORT_FORMAT.version,
    job: {
      id: `evaluation:${job.id}`,
      status,
      stoppedEarly: stoppedEarly(job),
      ...(part && { part: { description: describePart(part), items: part.items, datasetItems: part.datasetItems } }),
      createdAt,
      completedAt,
      ...removed,
      ...markReportedByRunner(job),
      ...about,
    },
    pins,
  }
  const write = createRunWriter(job)
  return streamJsonDocument(head, 'runs', streamRunPages(services, job, [...FIELDS, ...HASHES]), (run) =>
    write(run, `,"identity":{"item":"${run.identity}","columns":"${run.rest}","expected":"${run.answer}"}`),
  )
}
