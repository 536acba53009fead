// Reads a job's JSON export as a baseline, a piece at a time.
import { setImmediate as breathe } from 'node:timers/promises'
import { badInput, systemErrorCode } from '@broks-forge/sdk/errors'
import { formatCount } from '@broks-forge/sdk/format'
import { jsonToText, type Json } from '@broks-forge/sdk/json'
import { metricTypeSchema, storedProfileSchema } from '@broks-forge/sdk/schema/stored-profile'
import { safeValidate, fitsJsonb, NOT_STORABLE } from '@broks-forge/sdk/schema/validation'
import { toStorableText } from '@broks-forge/sdk/text'
import { Tokenizer, TokenParser } from '@streamparser/json'
import { isSafeNumber, LosslessNumber } from 'lossless-json'
import * as z from 'zod'
import type { DatasetFile } from '../../datasets/formats/file.ts'
import { rolesSchema } from '../../datasets/items/item.ts'
import { isTooDeep } from '../../datasets/limits.ts'
import { markErrored } from '../../metrics/applied-metrics.ts'
import { MAX_CHECK_KEYS } from '../../metrics/check-limits.ts'
import { listScoreKeys } from '../../metrics/score-keys.ts'
import type { Score } from '../../metrics/scores.ts'
import { EXPORT_FORMAT } from '../runs/export.ts'
import { restSchema } from '../runs/stored-transcript.ts'
import { parseBaselineHeader, type BaselineHeader } from '../pairing/sides.ts'

const EXPORT_HINT = 'Export a job as JSON to make one (`forge export JOB --format json`).'
const PIECE_BYTES = 64 * 1024

const named = z.object({ name: z.string(), number: z.int() })

const headerSchema = z
  .object({
    formatVersion: z.int().min(1),
    job: z.object({
      id: z.string(),
      status: z.string(),
      stoppedEarly: z.boolean(),
      part: z.unknown().optional(),
      erasedAt: z.string().nullish(),
      expiredAt: z.string().nullish(),
      completedAt: z.iso.datetime({ offset: true }).nullable(),
    }),
    pins: z.object({
      agent: named.extend({ label: z.string().nullable(), settings: z.record(z.string(), z.unknown()) }),
      model: z.string().nullable(),
      prompt: named.extend({ template: z.string() }).nullable(),
      dataset: named.extend({ fingerprint: z.string(), itemCount: z.int32().min(1), roles: rolesSchema.optional() }),
      profile: z.object({
        metrics: z
          .array(z.looseObject({ type: z.string(), label: z.string() }))
          .min(1)
          .max(100),
        passThreshold: z.number().optional(),
        simulator: storedProfileSchema.shape.simulator,
        checks: storedProfileSchema.shape.checks.refine(
          (checks) => (checks?.keys.length ?? 0) <= MAX_CHECK_KEYS,
          'has too many keys',
        ),
      }),
      readingRules: z.int().optional(),
      gradingRules: z.int().optional(),
      trials: z.int().min(1).max(100),
      maxTrials: z.int().min(1).max(100).optional(),
    }),
  })
  .refine(fitsJsonb, NOT_STORABLE)

const text = z.string().overwrite(toStorableText).nullable()
const asText = (json: unknown) => (json == null ? null : toStorableText(jsonToText(json as Json)))
const value = z.unknown().transform(asText)
const hash = z.guid()
const tokens = z.int32().min(0).nullable()

const runSchema = z.object({
  sequence: z.int32().min(1),
  trial: z.int32().min(1),
  identity: z.object({ item: hash, columns: hash, expected: hash }),
  input: z.unknown(),
  columns: z.record(z.string(), z.unknown()).optional(),
  expected: value,
  outcome: z.enum(['PASSED', 'FAILED', 'ERRORED', 'UNSCORED']),
  output: text,
  error: text,
  results: z.array(
    z.object({
      metric: z.string(),
      type: metricTypeSchema.optional().catch(undefined),
      passed: z.boolean().nullable(),
      score: z.number().nullable(),
      detail: text,
      faultTurn: z.int32().min(1).optional(),
    }),
  ),
  countsAgainst: z.array(z.string().overwrite(toStorableText)).default([]),
  latencyMs: z.number().min(0).max(1e15).nullable(),
  inputTokens: tokens,
  outputTokens: tokens,
  costUsd: z.number().min(0).max(1e15).nullable(),
  toolCalls: z
    .array(
      z.object({
        name: z.string(),
        arguments: z.unknown(),
        result: z.unknown().optional(),
        withPrevious: z.literal(true).optional(),
      }),
    )
    .transform((calls) => toStorableText(jsonToText(calls as Json)))
    .nullish(),
  transcript: z
    .unknown()
    .refine((rest) => restSchema.safeParse(rest).success, 'is not a transcript')
    .transform(asText)
    .optional(),
  errorClass: text.optional(),
  cachedTokens: tokens.optional(),
  reasoningTokens: tokens.optional(),
})

function parsePart<T>(schema: z.ZodType<T>, input: unknown, what: string) {
  if (isTooDeep(input as Json, 300)) throw badInput(`${what} is nested too deeply.`)
  const { data, error } = safeValidate(schema, input)
  const [issue] = error?.issues ?? []
  if (issue)
    throw badInput(`${what} is not as Forge wrote it: ${issue.path.join('.') || 'it'} ${issue.message}. ${EXPORT_HINT}`)
  return data as T
}

function parseHeader(members: Record<string, unknown>) {
  if (members.format !== EXPORT_FORMAT.name) throw badInput(`It is not the JSON export of a job. ${EXPORT_HINT}`)
  if (Number(members.formatVersion) > EXPORT_FORMAT.version)
    throw badInput('It is from a newer Forge. Upgrade this one, or export the job again with it.')
  const { job, pins } = parsePart(headerSchema, members, 'Its header')
  if (job.status !== 'COMPLETED')
    throw badInput(`Its job was ${job.status.toLowerCase()}, and only a completed one can be a baseline.`)
  if (job.erasedAt || job.expiredAt)
    throw badInput("Its job's texts had been erased or had expired when it was exported.")
  if (job.part) throw badInput('Its job ran only a part of its dataset, so it cannot be a baseline.')
  if (job.stoppedEarly) throw badInput('Its job stopped early, so it cannot be a baseline.')
  return parseBaselineHeader({ header: { job: { id: job.id, completedAt: job.completedAt }, pins } })
}

/** As a row of `ImportedRun`. */
function parseRun({ pins }: BaselineHeader, json: unknown, number: number) {
  const { identity, results, countsAgainst, input, columns, ...run } = parsePart(
    runSchema,
    json,
    `Its run ${formatCount(number)}`,
  )
  if (run.sequence > pins.dataset.itemCount || run.trial > pins.trials)
    throw badInput(`Its run ${formatCount(number)} is of an item or a trial that the job did not have.`)
  const scores = listScoreKeys(pins.profile).flatMap(({ label, type, isPartial }): [string, Score | null][] => {
    const result = results.find(({ metric }) => metric === label)
    if (!result) return isPartial ? [] : [[label, null]]
    const { passed, score, detail, faultTurn } = result
    return [
      [
        label,
        {
          passed,
          score,
          detail: detail ?? undefined,
          faultTurn,
          type: isPartial && result.type !== type ? result.type : undefined,
        },
      ],
    ]
  })
  const hashes = { identity: identity.item, rest: identity.columns, answer: identity.expected }
  const item = {
    input: asText(input),
    inputIsJson: input != null && typeof input !== 'string',
    // An item is read from its first trial.
    columns: run.trial === 1 ? asText(columns) : null,
    columnNames: columns && Object.keys(columns).map(toStorableText),
  }
  return {
    ...run,
    ...hashes,
    ...item,
    scores: run.outcome === 'ERRORED' ? markErrored(countsAgainst) : Object.fromEntries(scores),
  }
}

export type BaselineRun = ReturnType<typeof parseRun>

class ExactTokenizer extends Tokenizer {
  protected override parseNumber(digits: string) {
    return isSafeNumber(digits) ? Number(digits) : (new LosslessNumber(digits) as unknown as number)
  }
}

/** The values at some paths, in batches. */
async function* streamValues(file: DatasetFile, paths: string[]) {
  const found: [key: string, value: unknown][] = []
  const tokenizer = new ExactTokenizer()
  const parser = new TokenParser({ paths, keepStack: false })
  tokenizer.onToken = (token) => parser.write(token)
  parser.onValue = ({ key, value: json }) => void found.push([String(key), json])
  const decoder = new TextDecoder('utf-8', { fatal: true })
  for await (const chunk of file.bytes()) {
    for (let at = 0; at < chunk.length; at += PIECE_BYTES) {
      try {
        tokenizer.write(decoder.decode(chunk.subarray(at, at + PIECE_BYTES), { stream: true }))
      } catch (error) {
        if (systemErrorCode(error) === 'ERR_ENCODING_INVALID_ENCODED_DATA')
          throw badInput('It is not UTF-8 text. Save it as UTF-8.')
        throw badInput(`It is not one JSON document. ${EXPORT_HINT}`)
      }
      await breathe()
    }
    yield found.splice(0)
  }
  if (!parser.isEnded)
    throw badInput(file.size === 0 ? `It is empty. ${EXPORT_HINT}` : `It stops before its end. ${EXPORT_HINT}`)
}

/** Forge writes it first, but a tool that rewrote the file may have put it after the runs. */
async function findHeader(file: DatasetFile) {
  const paths = ['$.format', '$.formatVersion', '$.job', '$.pins']
  const members: Record<string, unknown> = {}
  for await (const found of streamValues(file, paths)) {
    Object.assign(members, Object.fromEntries(found))
    if (Object.keys(members).length === paths.length) break
  }
  return parseHeader(members)
}

/** Each batch of runs comes with the header. */
export async function* readBaselineFile(file: DatasetFile) {
  const header = await findHeader(file)
  let number = 0
  for await (const found of streamValues(file, ['$.runs.*']))
    yield { header, runs: found.map(([, json]) => parseRun(header, json, ++number)) }
}
