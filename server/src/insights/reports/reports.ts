// Streams a job, a benchmark or a regression check in a format, and records who asked.
import { badInput } from '@broks-forge/sdk/errors'
import { slicesSchema } from '@broks-forge/sdk/schema/job'
import { validate } from '@broks-forge/sdk/schema/validation'
import * as z from 'zod'
import { Prisma, RankBy, type EvaluationJob, type Report } from '../../../generated/prisma/client.ts'
import { loadActor } from '../../access/actors.graphql.ts'
import { requirePrincipal, visibleProjects, visibleProjectsSql } from '../../access/authorize.ts'
import { loadLabelledJobs } from '../../comparisons/benchmarks/benchmark-gate.ts'
import { requireBenchmark } from '../../comparisons/benchmarks/benchmarks.ts'
import { requireCheck } from '../../comparisons/regression-checks.ts'
import { exportJsonLines } from '../../evaluations/runs/export.ts'
import { isVisibleJobSql } from '../../evaluations/jobs/job-lists.ts'
import { requireJob, visibleJobs } from '../../evaluations/jobs/jobs.ts'
import { loadJobSetup } from '../../evaluations/baselines/job-setup.ts'
import { requireSliceColumns } from '../../evaluations/summaries/slices.ts'
import type { Context } from '../../platform/context.ts'
import { newUuid, parseUuid } from '../../platform/ids.ts'
import { loadRows } from '../../platform/graphql/loaders.ts'
import { pageNewestFirst, type PageArgs } from '../../platform/graphql/paging.ts'
import { loadVersion } from '../../versions/versions.ts'
import { loadBenchmarkReport, loadBenchmarkSummary } from './benchmark-report.ts'
import { loadCheckReport } from './check-report.ts'
import { renderCsv } from './csv.ts'
import type { ReportContent } from './document.ts'
import { renderHtml } from './html.ts'
import { loadJobDocument, loadJobReport, formatJobTitle } from './job-report.ts'
import { renderJunit } from './junit.ts'
import { renderMarkdownReport } from './markdown.ts'
import { formatPartSuffix } from '../../evaluations/jobs/part.ts'

export const MEDIA_TYPES = {
  jsonl: 'application/x-ndjson',
  json: 'application/json',
  csv: 'text/csv',
  html: 'text/html',
  junit: 'application/xml',
  markdown: 'text/markdown',
}

type Format = keyof typeof MEDIA_TYPES
type Writers = Partial<Record<Format, () => AsyncIterable<string> | Promise<AsyncIterable<string>>>>

function createWriters(ctx: Context, open: () => Promise<ReportContent>): Writers {
  const signature = async () =>
    `Made with Brok's Forge by ${(await loadActor(ctx, requirePrincipal(ctx).actor)).name}, ${new Date().toISOString()}.`
  return {
    json: async () => (await open()).json(),
    csv: async () => renderCsv((await open()).rows()),
    html: async () => renderHtml(await (await open()).document(), await signature()),
  }
}

function parseRankBy(wanted: string) {
  const rankings = Object.values(RankBy)
  const ranking = rankings.find((name) => name === wanted.toUpperCase())
  if (!ranking) throw badInput(`rankBy must be one of ${rankings.join(', ')}.`, 'rankBy')
  return ranking
}

interface ReportOptions {
  format: string | null
  rankBy: string | null
  /** Columns, in place of those in the job's `slices`. */
  slices: string[]
}

async function withSlices(ctx: Context, job: EvaluationJob, { format, slices }: ReportOptions) {
  if (slices.length === 0) return job
  if (format !== 'json' && format !== 'html' && format !== 'markdown')
    throw badInput('Only the formats json, html and markdown have slices.', 'slice')
  const { slice = [] } = validate(z.object({ slice: slicesSchema }), { slice: slices })
  requireSliceColumns(await loadVersion(ctx, job.datasetVersionId), slice, 'slice')
  return { ...job, slices: slice }
}

/** The first of its writers is the default. */
async function requireReportSubject(ctx: Context, id: string, options: ReportOptions) {
  const { rankBy } = options
  if (id.startsWith('benchmark:')) {
    const owner = await requireBenchmark(ctx, id, 'VIEWER')
    const ranking = parseRankBy(rankBy ?? owner.rankBy)
    const writers: Writers = {
      ...createWriters(ctx, () => loadBenchmarkReport(ctx, owner, ranking)),
      junit: async () => renderJunit(ctx, await loadLabelledJobs(ctx, owner), owner.name),
      markdown: async () => renderMarkdownReport(await loadBenchmarkSummary(ctx, owner, ranking)),
    }
    return { owner, ranking, title: owner.name, writers }
  }
  if (rankBy !== null) throw badInput('Only a benchmark takes rankBy.', 'rankBy')
  if (id.startsWith('regression-check:')) {
    const owner = await requireCheck(ctx, id, 'VIEWER')
    const writers = createWriters(ctx, () => loadCheckReport(ctx, owner))
    return { owner, jobId: owner.candidateId, baselineId: owner.baselineId, title: owner.name, writers }
  }
  const job = await withSlices(ctx, await requireJob(ctx, id, 'VIEWER'), options)
  const title = formatJobTitle(await loadJobSetup(ctx, job)) + formatPartSuffix(job)
  const writers: Writers = {
    jsonl: () => exportJsonLines(ctx, job),
    ...createWriters(ctx, () => loadJobReport(ctx, job)),
    junit: () => renderJunit(ctx, [{ job }], title),
    markdown: async () => renderMarkdownReport(await loadJobDocument(ctx, job, { isBrief: true })),
  }
  return { owner: job, jobId: job.id, title, writers }
}

/** Nothing is read until it is opened, and nothing is recorded until its body is read. */
export async function findReportWriter(ctx: Context, subjectId: string, options: ReportOptions) {
  const { owner, jobId, baselineId, ranking, title, writers } = await requireReportSubject(ctx, subjectId, options)
  const formats = Object.keys(writers) as Format[]
  const format = formats.find((name) => name === (options.format ?? name))
  if (!format) throw badInput(`format must be one of ${formats.join(', ')}.`, 'format')
  async function* body(content: AsyncIterable<string> | undefined) {
    const { organizationId, projectId } = owner
    const record = { organizationId, projectId, subjectId, jobId, baselineId, title, format: format as string }
    await ctx.db.report.createMany({
      data: { id: newUuid(), ...record, rankBy: ranking, createdBy: requirePrincipal(ctx).actor },
    })
    yield* content ?? []
  }
  return { owner, type: MEDIA_TYPES[format], open: async () => body(await writers[format]?.()) }
}

const visibleReports = (ctx: Context): Prisma.ReportWhereInput => ({
  project: visibleProjects(ctx),
  AND: [
    { OR: [{ jobId: null }, { job: visibleJobs(ctx) }] },
    { OR: [{ baselineId: null }, { baseline: visibleJobs(ctx) }] },
  ],
})

export function listReports(ctx: Context, projectId: string, args: PageArgs) {
  const where = Prisma.sql`r."projectId" = ${projectId}::uuid
    AND r."projectId" IN (SELECT id FROM "Project" WHERE ${visibleProjectsSql(ctx)})
    AND (r."jobId" IS NULL OR ${isVisibleJobSql(ctx, 'r."jobId"')})
    AND (r."baselineId" IS NULL OR ${isVisibleJobSql(ctx, 'r."baselineId"')})`
  return pageNewestFirst(ctx, args, 'Report', where, { alias: 'r' })
}

export async function findReport(ctx: Context, id: string) {
  const visible = visibleReports(ctx)
  const uuid = parseUuid('report', id)
  return uuid ? ctx.db.report.findFirst({ where: { ...visible, id: uuid } }) : null
}

export const SUBJECT_STATES = {
  PRESENT: 'The report can be taken again.',
  DELETED: 'The benchmark or the regression check was deleted.',
  ERASED: 'The texts of the job, or of a job that the check compares, were erased.',
}

export async function loadSubjectState(ctx: Context, { subjectId, jobId, baselineId }: Report) {
  const [row] = await loadRows<{ state: keyof typeof SUBJECT_STATES }>(
    ctx,
    Prisma.sql`SELECT CASE
      WHEN NOT ${subjectId.startsWith('evaluation:')}::boolean
        AND NOT EXISTS (SELECT FROM "Benchmark" WHERE id = ${parseUuid('benchmark', subjectId) ?? null}::uuid)
        AND NOT EXISTS (SELECT FROM "RegressionCheck" WHERE id = ${parseUuid('regression-check', subjectId) ?? null}::uuid)
        THEN 'DELETED'
      WHEN EXISTS (SELECT FROM "EvaluationJob" WHERE id IN (${jobId}::uuid, ${baselineId}::uuid) AND "erasedAt" IS NOT NULL)
        THEN 'ERASED'
      ELSE 'PRESENT' END AS state`,
  )
  return row?.state ?? 'DELETED'
}
