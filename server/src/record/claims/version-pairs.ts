// The jobs by which two versions of an agent or a prompt are compared.
import { Prisma, type Version } from '../../../generated/prisma/client.ts'
import { compareJobs, type Comparison } from '../../comparisons/compare.ts'
import { findGradingMismatch } from '../../evaluations/pairing/grading-match.ts'
import { loadJob } from '../../evaluations/jobs/jobs.ts'
import { parsePins } from '../../evaluations/jobs/pins.ts'
import { passRate } from '../../evaluations/summaries/rates.ts'
import type { Verdict } from '../../evaluations/pairing/verdict.ts'
import type { Context } from '../../platform/context.ts'
import { describeTextLoss } from '../../platform/erased.ts'
import { defineLoader, groupBy } from '../../platform/graphql/loaders.ts'
import { FENCE } from '../../platform/database/planner.ts'
import { MEASURED_VERSION, isActiveSql, isJobVisibleSql, agentOrPromptJobsSql, withoutIndex } from '../job-sql.ts'
import { DECIDES_STATE, HAS_ALL_RUNS } from '../../evaluations/jobs/part.ts'
import { GRADED_AT, MEASURED_AT } from '../../evaluations/jobs/answered-at.ts'

const { sql } = Prisma

interface VersionJob {
  versionId: string
  id: string
  datasetId: string
  /** The prompt version beside an agent, or the agent version beside a prompt, and a model that was only tried. */
  beside: string
}

/** A version's newest whole job on each dataset with each partner: those with a live partner first, then the newest. */
const loadVersionJobs = defineLoader(async (ctx, versionIds: readonly string[]) => {
  const whole = sql`AND ${withoutIndex(sql`${HAS_ALL_RUNS} AND ${DECIDES_STATE}`)} AND ${isJobVisibleSql(ctx)}`
  const rows = await ctx.db.$queryRaw<VersionJob[]>`
    SELECT v.id AS "versionId", n.id, n."datasetId", n.beside FROM "Version" v, LATERAL (
      SELECT DISTINCT ON ("datasetId", beside) j.id, ${MEASURED_AT} AS "measuredAt", partner, tried,
        (SELECT "artifactId" FROM "Version" WHERE id = j."datasetVersionId") AS "datasetId", concat(partner, ' ', tried) AS beside
      FROM (${agentOrPromptJobsSql(whole)}) j, LATERAL (SELECT ${MEASURED_VERSION} AS ran ${FENCE}) build, LATERAL (
        SELECT CASE v.kind WHEN 'AGENT' THEN j."promptVersionId" ELSE coalesce(ran, j."agentVersionId") END AS partner,
          CASE WHEN ran IS NULL OR v.kind = 'AGENT' AND ran <> v.id THEN j."modelOverride" END AS tried) role
      ORDER BY "datasetId", beside, "measuredAt" DESC, ${GRADED_AT} DESC, j.id DESC) n
    WHERE v.id = ANY (${[...new Set(versionIds)]}::uuid[])
    ORDER BY n.tried IS NULL DESC, n.partner IS NULL OR ${isActiveSql(sql`n.partner`)} DESC, n."measuredAt" DESC, n.id DESC`
  const byVersion = groupBy(rows, ({ versionId }) => versionId)
  return versionIds.map((id) => byVersion.get(id) ?? [])
})

/** A pair for each dataset that both ran, which differs in nothing else where there is one. The worst for `after` is first. */
async function loadJobPairs(ctx: Context, before: Version, after: Version) {
  const [earlier, later] = await Promise.all([loadVersionJobs(ctx, before.id), loadVersionJobs(ctx, after.id)])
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

type Pair = Awaited<ReturnType<typeof loadJobPairs>>[number]

/** What could not be compared may hide a drop, so it comes before any good news. */
const WORST_FIRST: Verdict[] = ['REGRESSED', 'INCONCLUSIVE', 'NOT_COMPARABLE', 'INCOMPLETE']

function verdictRank({ verdict }: Comparison) {
  const place = WORST_FIRST.indexOf(verdict)
  return place < 0 ? WORST_FIRST.length : place
}

async function compareEach(ctx: Context, pairs: Pair[]) {
  const comparisons = await Promise.all(pairs.map(({ jobs }) => compareJobs(ctx, ...jobs)))
  return comparisons.sort((a, b) => verdictRank(a) - verdictRank(b))
}

const loadLikeForLikePairs = async (ctx: Context, before: Version, after: Version) =>
  (await loadJobPairs(ctx, before, after)).filter(({ isAlike }) => isAlike)

/** By jobs that differ in nothing else, so that the difference is the versions' own. The worst first. */
export const compareLikeForLike = async (ctx: Context, before: Version, after: Version) =>
  compareEach(ctx, await loadLikeForLikePairs(ctx, before, after))

/** For a reader who is also told what else differed. */
export const compareOnEachDataset = async (ctx: Context, before: Version, after: Version) =>
  compareEach(ctx, await loadJobPairs(ctx, before, after))

const cannotBeCompared = ({ jobs: [before, after] }: Pair) =>
  describeTextLoss(before) ??
  describeTextLoss(after) ??
  findGradingMismatch(parsePins(before).profile, parsePins(after).profile)

/** One comparison to stand for them all, without reading the runs of every dataset. */
export async function compareVersions(ctx: Context, before: Version, after: Version) {
  const telling = (await loadLikeForLikePairs(ctx, before, after)).filter(
    (pair, index) => index === 0 || cannotBeCompared(pair),
  )
  return (await compareEach(ctx, telling))[0] ?? null
}
