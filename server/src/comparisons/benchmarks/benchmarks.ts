import { badInput, notFound } from '@broks-forge/sdk/errors'
import { MAX_BENCHMARK_JOBS } from '@broks-forge/sdk/schema/matrix'
import { name, prose, validate } from '@broks-forge/sdk/schema/validation'
import * as z from 'zod'
import { BenchmarkAxis, RankBy, type Benchmark, type Role } from '../../../generated/prisma/client.ts'
import { audit, describeChangedFields } from '../../access/audit.ts'
import { updateFields, requireUpdated, creationFields, requireRole, visibleProjects } from '../../access/authorize.ts'
import { requireProject } from '../../access/organizations/projects.ts'
import { requireJob, visibleJobs } from '../../evaluations/jobs/jobs.ts'
import { stoppedEarly } from '../../evaluations/jobs/pins.ts'
import type { Context } from '../../platform/context.ts'
import { inTransaction } from '../../platform/database/database.ts'
import { fingerprint } from '../../platform/fingerprint.ts'
import { idempotencyKey, findByIdempotencyKey } from '../../platform/database/idempotency.ts'
import { newUuid, parseUuid } from '../../platform/ids.ts'
import { defineLoader, groupBy } from '../../platform/graphql/loaders.ts'
import { isPart } from '../../evaluations/jobs/part.ts'

export const toBenchmarkId = ({ id }: { id: string }) => `benchmark:${id}`

export async function findBenchmark(ctx: Context, id: string) {
  const project = visibleProjects(ctx)
  const uuid = parseUuid('benchmark', id)
  return uuid ? ctx.db.benchmark.findFirst({ where: { project, id: uuid } }) : null
}

export async function requireBenchmark(ctx: Context, id: string, least: Role) {
  const benchmark = await findBenchmark(ctx, id)
  if (!benchmark) throw notFound('benchmark', id)
  requireRole(ctx, benchmark, least)
  return benchmark
}

/** Those that the caller may see, oldest first. */
export const loadBenchmarkJobs = defineLoader(async (ctx, benchmarkIds: readonly string[]) => {
  const entries = await ctx.db.benchmarkEntry.findMany({
    where: { benchmarkId: { in: [...benchmarkIds] }, job: visibleJobs(ctx) },
    include: { job: true },
    orderBy: { jobId: 'asc' },
  })
  const groups = groupBy(entries, (entry) => entry.benchmarkId)
  return benchmarkIds.map((id) => groups.get(id)?.map(({ job }) => job) ?? [])
})

export const benchmarkFields = z.object({
  name,
  description: prose.nullish(),
  axis: z.enum(BenchmarkAxis),
  rankBy: z.enum(RankBy),
})

const jobIds = z.array(z.string()).max(MAX_BENCHMARK_JOBS).default([])

const toAuditTarget = (benchmark: Benchmark) => ({ ...benchmark, id: toBenchmarkId(benchmark) })

export async function addEntries(ctx: Context, benchmark: Benchmark, ids: string[], { isOfMatrix = false } = {}) {
  for (const id of ids) {
    const job = await requireJob(ctx, id, 'MEMBER')
    if (job.projectId !== benchmark.projectId)
      throw badInput(`One of the jobs (${id}) is in another project than the benchmark.`)
    if (stoppedEarly(job)) throw badInput(`One of the jobs (${id}) stopped early, so it has too few runs to be ranked.`)
    if (isPart(job) && !isOfMatrix)
      throw badInput(`One of the jobs (${id}) ran only a part of its dataset, so it cannot be ranked.`)
    await ctx.db.benchmarkEntry.createMany({ data: { benchmarkId: benchmark.id, jobId: job.id }, skipDuplicates: true })
  }
  if ((await ctx.db.benchmarkEntry.count({ where: { benchmarkId: benchmark.id } })) > MAX_BENCHMARK_JOBS)
    throw badInput(`A benchmark may have at most ${MAX_BENCHMARK_JOBS} jobs.`)
}

type NewBenchmark = z.output<typeof benchmarkFields> &
  Pick<Benchmark, 'organizationId' | 'projectId'> &
  Partial<Pick<Benchmark, 'idempotencyKey' | 'requestHash'>>

export async function insertBenchmark(ctx: Context, fields: NewBenchmark) {
  const benchmark = await ctx.db.benchmark.create({ data: { id: newUuid(), ...fields, ...creationFields(ctx) } })
  await audit(ctx, 'benchmark.created', toAuditTarget(benchmark))
  return benchmark
}

export function createBenchmark(request: Context, reference: string, input: unknown) {
  return inTransaction(request, async (ctx) => {
    const { id: projectId, organizationId } = await requireProject(ctx, reference, 'MEMBER')
    const given = validate(benchmarkFields.extend({ jobIds, idempotencyKey }), input)
    const { jobIds: jobs, ...fields } = { ...given, projectId, requestHash: fingerprint(given) }
    const earlier = await findByIdempotencyKey(ctx.db, ctx.db.benchmark, 'benchmark', fields)
    if (earlier) return earlier
    const benchmark = await insertBenchmark(ctx, { organizationId, ...fields })
    await addEntries(ctx, benchmark, jobs)
    return benchmark
  })
}

const editSchema = benchmarkFields.partial().extend({ revision: z.int(), addJobIds: jobIds, removeJobIds: jobIds })

export function updateBenchmark(request: Context, id: string, input: unknown) {
  return inTransaction(request, async (ctx) => {
    const benchmark = await requireBenchmark(ctx, id, 'MEMBER')
    const { revision, addJobIds, removeJobIds, ...edit } = validate(editSchema, input)
    const where = { id: benchmark.id, revision }
    const edited = requireUpdated(
      await ctx.db.benchmark.updateManyAndReturn({ where, data: { ...edit, ...updateFields(ctx) } }),
    )
    for (const jobId of removeJobIds) {
      const job = await requireJob(ctx, jobId, 'MEMBER')
      await ctx.db.benchmarkEntry.deleteMany({ where: { benchmarkId: benchmark.id, jobId: job.id } })
    }
    await addEntries(ctx, edited, addJobIds)
    const detail =
      addJobIds.length + removeJobIds.length > 0 ? 'Changed its jobs' : describeChangedFields(benchmark, edited)
    await audit(ctx, 'benchmark.updated', toAuditTarget(edited), detail)
    return edited
  })
}

export function deleteBenchmark(request: Context, id: string) {
  return inTransaction(request, async (ctx) => {
    const benchmark = await requireBenchmark(ctx, id, 'ADMIN')
    await ctx.db.benchmark.deleteMany({ where: { id: benchmark.id } })
    await audit(ctx, 'benchmark.deleted', toAuditTarget(benchmark))
    return benchmark
  })
}
