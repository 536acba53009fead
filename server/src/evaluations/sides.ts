// One side of a comparison: a job or an imported baseline, behind the same few queries.
import type { Profile } from '@broks-forge/sdk/schema/metric'
import * as z from 'zod'
import { Prisma, type EvaluationJob, type ImportedBaseline, type Version } from '../../generated/prisma/client.ts'
import { identified, QUESTION } from '../datasets/identity.ts'
import { datasetContent } from '../datasets/item.ts'
import { textLoss, type TextLoss } from '../platform/erased.ts'
import { createJsonParser } from '../platform/stored-json.ts'
import { promptVariables, type Reader } from './columns-read.ts'
import { isWhole, pinsOf } from './pins.ts'
import { olderAgentOf, type OlderAgent } from './regrading.ts'
import { setupSchema } from './setup.ts'

const { sql } = Prisma

export interface Items {
  itemCount: number
  /** Equal where two sides have the same items in the same order. */
  fingerprint: string
  /** Of the dataset. Null for an imported baseline. */
  versionId: string | null
  /** A query like `identified`. */
  items: Prisma.Sql
  /** A query of `sequence`, `input` and `expected`. */
  texts: Prisma.Sql
  /** A query of `sequence`, `input`, `inputIsJson` and `columns`. */
  contents: Prisma.Sql
}

export interface Side extends Items {
  /** Public. */
  id: string
  trials: number
  profile: Profile
  /** It has a run of every item. */
  isWhole: boolean
  /** Set if its texts are gone. Then no item can be matched, and no answer told from another. */
  textLoss: TextLoss | null
  /** A query with the columns that `Run` and `ImportedRun` share. It ends in its WHERE clause. */
  runs: Prisma.Sql
  /** What says which columns it read. */
  reader(): Reader
  /** It is a file of whose items' other columns only a hash is known. */
  lacksColumns?: boolean
  gradingRules: number | undefined
  /** Set if older rules read its replies. */
  olderAgent: OlderAgent | undefined
}

/** A file may have been cut down to fewer items than its dataset's fingerprint stands for. */
const sized = (fingerprint: string, itemCount: number) => ({ itemCount, fingerprint: `${fingerprint} ${itemCount}` })

export const itemsIn = (dataset: Version): Items => ({
  ...sized(dataset.fingerprint, datasetContent(dataset).itemCount),
  versionId: dataset.id,
  items: identified(dataset.id),
  texts: sql`SELECT sequence, input, expected FROM "DatasetItem" WHERE "versionId" = ${dataset.id}::uuid`,
  contents: sql`SELECT sequence, input, "inputIsJson", columns FROM "DatasetItem" WHERE "versionId" = ${dataset.id}::uuid`,
})

export function readerOf(job: EvaluationJob, dataset: Version): Reader {
  const pins = pinsOf(job)
  return {
    agent: pins.agent,
    promptVariables: pins.promptVariables ?? [],
    metrics: pins.profile.metrics,
    dataset: datasetContent(dataset),
  }
}

export const sideOfJob = (job: EvaluationJob, dataset: Version): Side => ({
  id: `evaluation:${job.id}`,
  trials: job.trials,
  profile: pinsOf(job).profile,
  isWhole: isWhole(job),
  textLoss: textLoss(job),
  gradingRules: pinsOf(job).gradingRules,
  olderAgent: olderAgentOf(pinsOf(job)),
  runs: sql`SELECT * FROM "Run" WHERE "jobId" = ${job.id}::uuid`,
  reader: () => readerOf(job, dataset),
  ...itemsIn(dataset),
})

/** The `header` column: the start of an exported job. */
const baselineHeaderSchema = z.object({
  job: z.object({ id: z.string(), completedAt: z.string().nullable() }),
  pins: setupSchema,
  /** The names of its items' other columns. Absent if their values were not kept. */
  columns: z.array(z.string()).optional(),
})

export type BaselineHeader = z.output<typeof baselineHeaderSchema>

export const headerOf = createJsonParser('ImportedBaseline', 'header', baselineHeaderSchema)

export function sideOfImport(baseline: ImportedBaseline): Side {
  const { pins, columns } = headerOf(baseline)
  const { trials, profile, dataset, readingRules, gradingRules, agent, model, prompt } = pins
  const settings = { ...agent.settings, model: model ?? undefined }
  const rows = sql`"ImportedRun" WHERE "baselineId" = ${baseline.id}::uuid`
  return {
    id: `baseline:${baseline.id}`,
    trials,
    profile,
    isWhole: true,
    textLoss: textLoss(baseline),
    gradingRules,
    olderAgent: olderAgentOf({ readingRules, agent: settings }),
    reader: () => ({
      agent: settings,
      promptVariables: prompt ? promptVariables(prompt.template) : [],
      metrics: profile.metrics,
      dataset: { inputColumn: null, expectedColumn: null, columns: (columns ?? []).map((name) => ({ name })) },
    }),
    lacksColumns: columns === undefined,
    versionId: null,
    ...sized(dataset.fingerprint, dataset.itemCount),
    runs: sql`SELECT * FROM ${rows}`,
    items: sql`SELECT sequence, identity, rest, answer, ${QUESTION} FROM ${rows} AND trial = 1`,
    contents: sql`SELECT sequence, input, "inputIsJson", columns FROM ${rows} AND trial = 1`,
    texts: sql`SELECT sequence, input, expected FROM ${rows} AND trial = 1`,
  }
}

/** The random order in which a `failFast` job takes its items. Its id is the seed. */
export const shuffled = (jobId: string, sequence: Prisma.Sql) => sql`md5(${jobId}::text || ${sequence})`

/** Only the items that the sequential test read. Calls that were in flight when it stopped are no part of its answer. */
export function asTested(side: Side, { id, stoppedAfter }: EvaluationJob): Side {
  if (stoppedAfter === null) return side
  const tested = sql`SELECT s FROM generate_series(1, ${side.itemCount}::int) s ORDER BY ${shuffled(id, sql`s`)} LIMIT ${stoppedAfter}`
  return { ...side, runs: sql`${side.runs} AND sequence = ANY (ARRAY(${tested}))` }
}
