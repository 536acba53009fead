// The jobs by which two versions of an agent or a prompt are compared.
import { Prisma, type Version } from '../../generated/prisma/client.ts'
import { compare, type Comparison } from '../comparisons/compare.ts'
import { mismatchOf } from '../evaluations/grading-match.ts'
import { loadJob } from '../evaluations/jobs.ts'
import { pinsOf } from '../evaluations/pins.ts'
import { passRate } from '../evaluations/rates.ts'
import type { Verdict } from '../evaluations/verdict.ts'
import type { Context } from '../platform/context.ts'
import { textLoss } from '../platform/erased.ts'
import { batched, groupBy } from '../platform/loaders.ts'
import { FENCE } from '../platform/planner.ts'
import { AGENT_VERSION_RUN, isActive, isVisible, jobsOfSubject, withoutIndex } from './job-sql.ts'

const { sql } = Prisma

interface Ran {
  versionId: string
  id: string
  datasetId: string
  /** The prompt version beside an agent, or the agent version beside a prompt, and a model that was only tried. */
  beside: string
}

/** A version's newest whole job on each dataset with each partner: those with a live partner first, then the newest. */
const loadRan = batched(async (ctx, versionIds: readonly string[]) => {
  const whole = sql`AND ${withoutIndex(sql`j.status = 'COMPLETED' AND j."stoppedAfter" IS NULL`)} AND ${isVisible(ctx)}`
  const rows = await ctx.db.$queryRaw<Ran[]>`
    SELECT v.id AS "versionId", n.id, n."datasetId", n.beside FROM "Version" v, LATERAL (
      SELECT DISTINCT ON ("datasetId", beside) j.id, j."completedAt", partner, tried,
        (SELECT "artifactId" FROM "Version" WHERE id = j."datasetVersionId") AS "datasetId", concat(partner, ' ', tried) AS beside
      FROM (${jobsOfSubject(whole)}) j, LATERAL (SELECT ${AGENT_VERSION_RUN} AS ran ${FENCE}) build, LATERAL (
        SELECT CASE v.kind WHEN 'AGENT' THEN j."promptVersionId" ELSE coalesce(ran, j."agentVersionId") END AS partner,
          CASE WHEN ran IS NULL OR v.kind = 'AGENT' AND ran <> v.id THEN j."modelOverride" END AS tried) role
      ORDER BY "datasetId", beside, j."completedAt" DESC, j.id DESC) n
    WHERE v.id = ANY (${[...new Set(versionIds)]}::uuid[])
    ORDER BY n.tried IS NULL DESC, n.partner IS NULL OR ${isActive(sql`n.partner`)} DESC, n."completedAt" DESC, n.id DESC`
  const byVersion = groupBy(rows, ({ versionId }) => versionId)
  return versionIds.map((id) => byVersion.get(id) ?? [])
})

/** A pair for each dataset that both ran, which differs in nothing else where there is one. The worst for `after` is first. */
async function pairsOf(ctx: Context, before: Version, after: Version) {
  const [earlier, later] = await Promise.all([loadRan(ctx, before.id), loadRan(ctx, after.id)])
  const pairs = [...groupBy(later, ({ datasetId }) => datasetId)].flatMap(([datasetId, ours]) => {
    const theirs = earlier.filter((ran) => ran.datasetId === datasetId)
    const alike = ours.flatMap((a) => theirs.filter((b) => b.beside === a.beside).map((b) => [b, a] as const))
    const [b, a] = alike[0] ?? [theirs[0], ours[0]]
    return b && a ? { ids: [b.id, a.id] as const, isAlike: alike.length > 0 } : []
  })
  const loaded = await Promise.all(
    pairs.map(async ({ ids, isAlike }) => {
      const jobs = await Promise.all([loadJob(ctx, ids[0]), loadJob(ctx, ids[1])])
      return { jobs, isAlike, gain: (passRate(jobs[1]) ?? 0) - (passRate(jobs[0]) ?? 0) }
    }),
  )
  return loaded.sort((a, b) => a.gain - b.gain)
}

type Pair = Awaited<ReturnType<typeof pairsOf>>[number]

/** What could not be compared may hide a drop, so it comes before any good news. */
const GRAVEST_FIRST: Verdict[] = ['REGRESSED', 'INCONCLUSIVE', 'NOT_COMPARABLE', 'INCOMPLETE']

function gravityOf({ verdict }: Comparison) {
  const place = GRAVEST_FIRST.indexOf(verdict)
  return place < 0 ? GRAVEST_FIRST.length : place
}

async function compareEach(ctx: Context, pairs: Pair[]) {
  const comparisons = await Promise.all(pairs.map(({ jobs }) => compare(ctx, ...jobs)))
  return comparisons.sort((a, b) => gravityOf(a) - gravityOf(b))
}

const alikePairsOf = async (ctx: Context, before: Version, after: Version) =>
  (await pairsOf(ctx, before, after)).filter(({ isAlike }) => isAlike)

/** By jobs that differ in nothing else, so that the difference is the versions' own. The worst first. */
export const compareAlike = async (ctx: Context, before: Version, after: Version) =>
  compareEach(ctx, await alikePairsOf(ctx, before, after))

/** For a reader who is also told what else differed. */
export const compareOnEach = async (ctx: Context, before: Version, after: Version) =>
  compareEach(ctx, await pairsOf(ctx, before, after))

const cannotBeCompared = ({ jobs: [before, after] }: Pair) =>
  textLoss(before) ?? textLoss(after) ?? mismatchOf(pinsOf(before).profile, pinsOf(after).profile)

/** One comparison to stand for them all, without reading the runs of every dataset. */
export async function compareVersions(ctx: Context, before: Version, after: Version) {
  const telling = (await alikePairsOf(ctx, before, after)).filter(
    (pair, index) => index === 0 || cannotBeCompared(pair),
  )
  return (await compareEach(ctx, telling))[0] ?? null
}
