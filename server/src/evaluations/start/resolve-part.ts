// Fixes which items a new job runs, if not all.
import { badInput, ForgeError } from '@broks-forge/sdk/errors'
import { pluralize, truncate } from '@broks-forge/sdk/format'
import type { GateRules } from '@broks-forge/sdk/schema/job'
import type { PartOptions } from '@broks-forge/sdk/schema/part'
import { formatWhere } from '@broks-forge/sdk/schema/where'
import { Prisma } from '../../../generated/prisma/client.ts'
import { datasetContent } from '../../datasets/items/item.ts'
import { findUnmatchedValue } from '../../datasets/items/unmatched-values.ts'
import { matchesWhereSql } from '../../datasets/items/where.ts'
import type { Context } from '../../platform/context.ts'
import { requireJob, toJobId } from '../jobs/jobs.ts'
import { findPart, loadPartSequences, type StoredPart } from '../jobs/part.ts'
import { isJobActive } from '../jobs/pins.ts'
import { selectItemPairs } from '../pairing/pairing.ts'
import { toSideItems } from '../pairing/sides.ts'
import type { JobVersions } from './resolve-pins.ts'

const { sql, empty } = Prisma

interface ResolvedPart {
  part: StoredPart
  sequences: number[]
}

async function requireFailedSource(ctx: Context, { agent, dataset }: JobVersions, given: string) {
  if (given.startsWith('evaluation:')) return requireJob(ctx, given, 'VIEWER')
  if (given !== 'last')
    throw badInput(`part.onlyFailed must be "last" or a job's id (evaluation:…).`, 'part.onlyFailed')
  const job = await ctx.db.evaluationJob.findFirst({
    where: {
      agentId: agent.artifactId,
      datasetVersion: { artifactId: dataset.artifactId },
      completedAt: { not: null },
      erasedAt: null,
    },
    orderBy: [{ completedAt: 'desc' }, { id: 'desc' }],
  })
  if (job) return job
  throw badInput(
    `No job of ${agent.artifact.name} on ${dataset.artifact.name} has ended, so "last" names none. Run the whole dataset first.`,
    'part.onlyFailed',
  )
}

/** Gives their sequences in `dataset`. */
async function findFailedItems(ctx: Context, subjects: JobVersions, given: string) {
  const { dataset } = subjects
  const job = await requireFailedSource(ctx, subjects, given)
  const id = toJobId(job)
  if (job.projectId !== dataset.artifact.projectId)
    throw badInput('The job whose failed items are to be run is in another project.', 'part.onlyFailed')
  if (isJobActive(job))
    throw new ForgeError(
      'CONFLICT',
      `The earlier job (${id}) has not ended, so its failed items are not known yet. Wait, or cancel it.`,
    )
  if (job.failed + job.errored === 0)
    throw badInput(
      `No item failed or errored in the earlier job (${id}), so there is nothing to run.`,
      'part.onlyFailed',
    )
  const earlier = await ctx.db.version.findUniqueOrThrow({ where: { id: job.datasetVersionId } })
  const [{ found }] = await ctx.db.$queryRaw<[{ found: (number | null)[] }]>`
    SELECT json_agg(after) AS found FROM (${selectItemPairs(toSideItems(earlier), toSideItems(dataset))}) p
    WHERE (before IN (SELECT sequence FROM "Run" WHERE "jobId" = ${job.id}::uuid AND outcome IN ('FAILED', 'ERRORED'))) IS TRUE`
  const sequences = (found ?? []).filter((sequence) => sequence !== null)
  if (sequences.length === 0)
    throw badInput(
      `The dataset has none of the items that failed in the earlier job (${id}). An item is known by its id column, or else by its input.`,
      'part.onlyFailed',
    )
  return { id: job.id, gone: found.length - sequences.length, sequences }
}

/** Null for the whole dataset. */
export async function resolvePart(
  ctx: Context,
  subjects: JobVersions,
  { where, limit, onlyFailed }: PartOptions = {},
): Promise<ResolvedPart | null> {
  if (!where && !limit && !onlyFailed) return null
  const { dataset } = subjects
  const content = datasetContent(dataset)
  const matches = where && matchesWhereSql(content, where, 'part.where')
  const failed = onlyFailed ? await findFailedItems(ctx, subjects, onlyFailed) : undefined
  const [{ sequences }] = await ctx.db.$queryRaw<[{ sequences: number[] }]>`
    SELECT to_json(ARRAY(SELECT sequence FROM "DatasetItem" WHERE "versionId" = ${dataset.id}::uuid
      ${failed ? sql`AND sequence = ANY (${failed.sequences}::int[])` : empty} ${matches ? sql`AND ${matches}` : empty}
      ORDER BY sequence LIMIT ${limit ?? null}::int)) AS sequences`
  const lastSequence = sequences.at(-1)
  const unmatched = where && (await findUnmatchedValue(ctx.db, dataset, where, lastSequence !== undefined))
  if (unmatched)
    throw badInput(
      `None of the dataset's ${pluralize(content.itemCount, 'item')} has ${unmatched.condition}. ${unmatched.offer}`,
      'part.where',
    )
  if (lastSequence === undefined) {
    const among = failed
      ? `the ${pluralize(failed.sequences.length, 'item')} that failed`
      : `the dataset's ${pluralize(content.itemCount, 'item')}`
    throw badInput(`None of ${among} has ${truncate(formatWhere(where ?? {}), 300)}.`, 'part.where')
  }
  const picked = failed && { id: failed.id, gone: failed.gone }
  return { part: { where, limit, onlyFailed: picked, datasetItems: content.itemCount, lastSequence }, sequences }
}

/** A retry or a re-score runs the items of its source, which keep their sequences even if they are corrected. */
export async function copyPart({ db }: Context, sourceId: string): Promise<ResolvedPart | null> {
  const select = { id: true, part: true, partItems: true }
  const source = await db.evaluationJob.findUniqueOrThrow({ where: { id: sourceId }, select })
  const [found, sequences] = [findPart(source), await loadPartSequences(db, source)]
  if (!found || !sequences) return null
  const { items, ...part } = found
  return { part, sequences }
}

/** For `evaluationJob.create`. */
export const toPartColumns = (resolved: ResolvedPart | null) =>
  resolved && {
    part: resolved.part,
    partItems: resolved.sequences.length,
    partSequences: { create: { sequences: resolved.sequences } },
  }

/**
 * Items that were picked because they failed get no baseline. Against the job that picked them, or one with its answers,
 * they could only seem to improve, and a gate would pass though all of them still fail.
 */
export function fitGateToPart(rules: GateRules, resolved: ResolvedPart | null): GateRules {
  if (!resolved?.part.onlyFailed) return rules
  const { baseline, allowMissingBaseline, failFast, margin, strict, maxRegressed, ...rest } = rules
  const { latencyTolerance, costTolerance, tokensTolerance, ...alone } = rest
  return alone
}
