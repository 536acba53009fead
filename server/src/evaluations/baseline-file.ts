// Reads a job's JSON export as a baseline, a piece at a time.
import { setImmediate as breathe } from 'node:timers/promises'
import { badInput, codeOf } from '@broks-forge/sdk/errors'
import { count } from '@broks-forge/sdk/format'
import { textOf, type Json } from '@broks-forge/sdk/json'
import { check, fitsJsonb, NOT_STORABLE } from '@broks-forge/sdk/schema/validation'
import { storable } from '@broks-forge/sdk/text'
import { Tokenizer, TokenParser } from '@streamparser/json'
import { isSafeNumber, LosslessNumber } from 'lossless-json'
import * as z from 'zod'
import type { DatasetFile } from '../datasets/file.ts'
import { isTooDeep } from '../datasets/limits.ts'
import { EXPORT_FORMAT } from './export.ts'
import { headerOf, type BaselineHeader } from './sides.ts'

const HOW = 'Make it with `forge export JOB --format json`.'
const PIECE_BYTES = 64 * 1024

const named = z.object({ name: z.string(), number: z.int() })

const headerSchema = z
  .object({
    formatVersion: z.int().min(1),
    job: z.object({
      id: z.string(),
      status: z.string(),
      stoppedEarly: z.boolean(),
      erasedAt: z.string().nullish(),
      expiredAt: z.string().nullish(),
      completedAt: z.iso.datetime({ offset: true }).nullable(),
    }),
    pins: z.object({
      agent: named.extend({ label: z.string().nullable(), settings: z.record(z.string(), z.unknown()) }),
      model: z.string().nullable(),
      prompt: named.extend({ template: z.string() }).nullable(),
      dataset: named.extend({ fingerprint: z.string(), itemCount: z.int32().min(1) }),
      profile: z.object({
        metrics: z
          .array(z.looseObject({ type: z.string(), label: z.string() }))
          .min(1)
          .max(100),
        passThreshold: z.number().optional(),
      }),
      readingRules: z.int().optional(),
      gradingRules: z.int().optional(),
      trials: z.int().min(1).max(100),
    }),
  })
  .refine(fitsJsonb, NOT_STORABLE)

const text = z.string().overwrite(storable).nullable()
const asText = (json: unknown) => (json == null ? null : storable(textOf(json as Json)))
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
    z.object({ metric: z.string(), passed: z.boolean().nullable(), score: z.number().nullable(), detail: text }),
  ),
  latencyMs: z.number().min(0).max(1e15).nullable(),
  inputTokens: tokens,
  outputTokens: tokens,
  costUsd: z.number().min(0).max(1e15).nullable(),
  toolCalls: z
    .array(z.object({ name: z.string(), arguments: z.unknown() }))
    .transform((calls) => storable(textOf(calls as Json)))
    .nullish(),
  errorClass: text.optional(),
  cachedTokens: tokens.optional(),
  reasoningTokens: tokens.optional(),
})

function read<T>(schema: z.ZodType<T>, input: unknown, what: string) {
  if (isTooDeep(input as Json, 300)) throw badInput(`${what} is nested too deeply.`)
  const { data, error } = check(schema, input)
  const [issue] = error?.issues ?? []
  if (issue)
    throw badInput(`${what} is not as Forge wrote it: ${issue.path.join('.') || 'it'} ${issue.message}. ${HOW}`)
  return data as T
}

function readHeader(members: Record<string, unknown>) {
  if (members.format !== EXPORT_FORMAT.name) throw badInput(`It is not the JSON export of a job. ${HOW}`)
  if (Number(members.formatVersion) > EXPORT_FORMAT.version)
    throw badInput('It is from a newer Forge. Upgrade this one, or export the job again with it.')
  const { job, pins } = read(headerSchema, members, 'Its header')
  if (job.status !== 'COMPLETED')
    throw badInput(`Its job was ${job.status}, and only a completed one can be a baseline.`)
  if (job.erasedAt || job.expiredAt)
    throw badInput("Its job's texts had been erased or had expired when it was exported.")
  if (job.stoppedEarly) throw badInput('Its job stopped early, so it cannot be a baseline.')
  return headerOf({ header: { job: { id: job.id, completedAt: job.completedAt }, pins } })
}

/** As a row of `ImportedRun`. */
function readRun({ pins }: BaselineHeader, json: unknown, number: number) {
  const { identity, results, input, columns, ...run } = read(runSchema, json, `Its run ${count(number)}`)
  if (run.sequence > pins.dataset.itemCount || run.trial > pins.trials)
    throw badInput(`Its run ${count(number)} is of an item or a trial that the job did not have.`)
  const scores = pins.profile.metrics.map(({ label }) => {
    const result = results.find(({ metric }) => metric === label)
    return [label, result ? { passed: result.passed, score: result.score, detail: result.detail ?? undefined } : null]
  })
  const hashes = { identity: identity.item, rest: identity.columns, answer: identity.expected }
  const item = {
    input: asText(input),
    inputIsJson: input != null && typeof input !== 'string',
    // An item is read from its first trial.
    columns: run.trial === 1 ? asText(columns) : null,
    columnNames: columns && Object.keys(columns).map(storable),
  }
  return { ...run, ...hashes, ...item, scores: run.outcome === 'ERRORED' ? {} : Object.fromEntries(scores) }
}

export type BaselineRun = ReturnType<typeof readRun>

class ExactTokenizer extends Tokenizer {
  protected override parseNumber(digits: string) {
    return isSafeNumber(digits) ? Number(digits) : (new LosslessNumber(digits) as unknown as number)
  }
}

/** The values at some paths, in batches. */
async function* valuesIn(file: DatasetFile, paths: string[]) {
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
        if (codeOf(error) === 'ERR_ENCODING_INVALID_ENCODED_DATA')
          throw badInput('It is not UTF-8 text. Save it as UTF-8.')
        throw badInput(`It is not one JSON document. ${HOW}`)
      }
      await breathe()
    }
    yield found.splice(0)
  }
  if (!parser.isEnded) throw badInput(file.size === 0 ? `It is empty. ${HOW}` : `It stops before its end. ${HOW}`)
}

/** Forge writes it first, but a tool that rewrote the file may have put it after the runs. */
async function findHeader(file: DatasetFile) {
  const paths = ['$.format', '$.formatVersion', '$.job', '$.pins']
  const members: Record<string, unknown> = {}
  for await (const found of valuesIn(file, paths)) {
    Object.assign(members, Object.fromEntries(found))
    if (Object.keys(members).length === paths.length) break
  }
  return readHeader(members)
}

/** Each batch of runs comes with the header. */
export async function* readBaseline(file: DatasetFile) {
  const header = await findHeader(file)
  let number = 0
  for await (const found of valuesIn(file, ['$.runs.*']))
    yield { header, runs: found.map(([, json]) => readRun(header, json, ++number)) }
}
