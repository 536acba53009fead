// One side of a comparison: a job or an imported baseline, behind the same few queries.
import type { Profile } from '@broks-forge/sdk/schema/metric'
import * as z from 'zod'
import { Prisma, type EvaluationJob, type ImportedBaseline, type Version } from '../../../generated/prisma/client.ts'
import { itemIdentitiesSql, INPUT_HASH } from '../../datasets/items/identity.ts'
import { datasetContent } from '../../datasets/items/item.ts'
import { describeTextLoss, type TextLoss } from '../../platform/erased.ts'
import { createJsonParser } from '../../platform/database/stored-json.ts'
import { listPromptVariables, type ColumnReader } from './columns-read.ts'
import { hasAllRuns, parsePins } from '../jobs/pins.ts'
import { toRunUuid, type NumberedJob, type RunKey } from '../runs/numbering.ts'
import { findOlderAgent, type OlderAgent } from '../baselines/regrading.ts'
import { setupSchema } from '../baselines/job-setup.ts'
import { isPart, partSequencesSql } from '../jobs/part.ts'
import { parseUuid } from '../../platform/ids.ts'

const { sql } = Prisma

export interface SideItems {
  itemCount: number
  /** Equal where two sides have the same items in the same order. */
  fingerprint: string
  /** Of the dataset. Null for an imported baseline. */
  versionId: string | null
  /** A query like `itemIdentitiesSql`. */
  items: Prisma.Sql
  /** A query of `sequence`, `input` and `expected`. */
  texts: Prisma.Sql
  /** A query of `sequence`, `input`, `inputIsJson` and `columns`. */
  contents: Prisma.Sql
}

export interface Side extends SideItems {
  /** Public. */
  id: string
  trials: number
  /** Those whose trials it holds, numbered on from one to the next. None for an imported baseline. */
  jobs: NumberedJob[]
  profile: Profile
  /** It has a run of every item. */
  isWhole: boolean
  /** Of a job that ran a part of its dataset: a query of those items' sequences. */
  part?: Prisma.Sql | undefined
  /** Set if its texts are gone. Then no item can be matched, and no answer told from another. */
  textLoss: TextLoss | null
  /** A query with the columns that `Run` and `ImportedRun` share. It ends in its WHERE clause. */
  runs: Prisma.Sql
  /** What says which columns it read. */
  reader(): ColumnReader
  /** It is a file of whose items' other columns only a hash is known. */
  lacksColumns?: boolean
  /** Its runs then have a `reusedFrom`. */
  hasReusedAnswers?: boolean | undefined
  /** Of a file: the UUID of its job. */
  exportedFrom?: string | undefined
  gradingRules: number | undefined
  /** Set if older rules read its replies. */
  olderAgent: OlderAgent | undefined
}

/** A file may have been cut down to fewer items than its dataset's fingerprint stands for. */
const withItemCount = (fingerprint: string, itemCount: number) => ({
  itemCount,
  fingerprint: `${fingerprint} ${itemCount}`,
})

export const toSideItems = (dataset: Version): SideItems => ({
  ...withItemCount(dataset.fingerprint, datasetContent(dataset).itemCount),
  versionId: dataset.id,
  items: itemIdentitiesSql(dataset.id),
  texts: sql`SELECT sequence, input, expected FROM "DatasetItem" WHERE "versionId" = ${dataset.id}::uuid`,
  contents: sql`SELECT sequence, input, "inputIsJson", columns FROM "DatasetItem" WHERE "versionId" = ${dataset.id}::uuid`,
})

export function toColumnReader(job: EvaluationJob, dataset: Version): ColumnReader {
  const pins = parsePins(job)
  return {
    agent: pins.agent,
    promptVariables: pins.promptVariables ?? [],
    metrics: pins.profile.metrics,
    checks: pins.profile.checks,
    dataset: datasetContent(dataset),
  }
}

export const toJobSide = (job: EvaluationJob, dataset: Version): Side => ({
  id: `evaluation:${job.id}`,
  trials: job.trials,
  jobs: [job],
  profile: parsePins(job).profile,
  isWhole: hasAllRuns(job),
  part: isPart(job) ? partSequencesSql(job.id) : undefined,
  textLoss: describeTextLoss(job),
  hasReusedAnswers: parsePins(job).hasReusedAnswers,
  gradingRules: parsePins(job).gradingRules,
  olderAgent: findOlderAgent(parsePins(job)),
  runs: sql`SELECT * FROM "Run" WHERE "jobId" = ${job.id}::uuid`,
  reader: () => toColumnReader(job, dataset),
  ...toSideItems(dataset),
})

/** The job that made one of a side's runs, and its trial there. Null for an imported baseline. */
export function findRunInJob({ jobs }: Side, run: RunKey) {
  let { trial } = run
  for (const job of jobs) {
    if (trial <= job.trials) return { job, sequence: run.sequence, trial }
    trial -= job.trials
  }
  return null
}

export function findSideRunId(side: Side, run: RunKey) {
  const found = findRunInJob(side, run)
  return found && `run:${toRunUuid(found.job, found)}`
}

/** The `header` column: the start of an exported job. */
const baselineHeaderSchema = z.object({
  job: z.object({ id: z.string(), completedAt: z.string().nullable() }),
  pins: setupSchema,
  /** The names of its items' other columns. Absent if their values were not kept. */
  columns: z.array(z.string()).optional(),
})

export type BaselineHeader = z.output<typeof baselineHeaderSchema>

export const parseBaselineHeader = createJsonParser('ImportedBaseline', 'header', baselineHeaderSchema)

export function toImportedSide(baseline: ImportedBaseline): Side {
  const { job, pins, columns } = parseBaselineHeader(baseline)
  const { trials, profile, dataset, readingRules, gradingRules, agent, model, prompt } = pins
  const settings = { ...agent.settings, model: model ?? undefined }
  const rows = sql`"ImportedRun" WHERE "baselineId" = ${baseline.id}::uuid`
  return {
    id: `baseline:${baseline.id}`,
    trials,
    jobs: [],
    profile,
    isWhole: true,
    textLoss: describeTextLoss(baseline),
    gradingRules,
    olderAgent: findOlderAgent({ readingRules, agent: settings }),
    reader: () => ({
      agent: settings,
      promptVariables: prompt ? listPromptVariables(prompt.template) : [],
      metrics: profile.metrics,
      checks: profile.checks,
      dataset: {
        inputColumn: null,
        expectedColumn: null,
        roles: dataset.roles,
        columns: (columns ?? []).map((name) => ({ name })),
      },
    }),
    exportedFrom: parseUuid('evaluation', job.id) ?? undefined,
    lacksColumns: columns === undefined,
    versionId: null,
    ...withItemCount(dataset.fingerprint, dataset.itemCount),
    runs: sql`SELECT * FROM ${rows}`,
    items: sql`SELECT sequence, identity, rest, answer, ${INPUT_HASH} FROM ${rows} AND trial = 1`,
    contents: sql`SELECT sequence, input, "inputIsJson", columns FROM ${rows} AND trial = 1`,
    texts: sql`SELECT sequence, input, expected FROM ${rows} AND trial = 1`,
  }
}

/** The random order in which a `failFast` job takes its items. Its id is the seed. */
export const shuffleOrderSql = (jobId: string, sequence: Prisma.Sql) => sql`md5(${jobId}::text || ${sequence})`

/** Only the items that the sequential test read. Calls that were in flight when it stopped are no part of its answer. */
export function keepTested(side: Side, { id, stoppedAfter }: EvaluationJob): Side {
  if (stoppedAfter === null) return side
  const items = side.part ?? sql`SELECT generate_series(1, ${side.itemCount}::int)`
  const tested = sql`SELECT s FROM (${items}) items(s) ORDER BY ${shuffleOrderSql(id, sql`s`)} LIMIT ${stoppedAfter}`
  return { ...side, runs: sql`${side.runs} AND sequence = ANY (ARRAY(${tested}))` }
}
