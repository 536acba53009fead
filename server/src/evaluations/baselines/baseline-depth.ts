// Whether a job has been measured well enough to be a baseline.
import { pluralize } from '@broks-forge/sdk/format'
import { DEFAULT_MARGIN, DEFAULT_MAX_TRIALS } from '@broks-forge/sdk/schema/job'
import { Prisma, type EvaluationJob } from '../../../generated/prisma/client.ts'
import type { Context } from '../../platform/context.ts'
import { loadRows } from '../../platform/graphql/loaders.ts'
import { loadVersion } from '../../versions/versions.ts'
import { parseGateRules } from '../jobs/stored-gate.ts'
import { parseTrials } from '../pairing/cells.ts'
import { OUTCOME_COLUMN, selectPerItem } from '../pairing/pairing.ts'
import { poolSide } from '../pairing/pooled-side.ts'
import { toJobSide, type Side } from '../pairing/sides.ts'
import { countTrialsForBaseline, estimateJointNoise, estimateTrialNoise, MAX_VARIANCE } from '../rounds/trial-noise.ts'
import { parseSummary } from '../summaries/summary.ts'
import { loadBaselinePool } from './baseline-pool.ts'

/** As it is for a job that was promoted, and as it would be if any other were promoted now. */
export const loadReleasePool = (ctx: Context, job: EvaluationJob) => loadBaselinePool(ctx, job, new Date())

async function loadSideNoise(ctx: Context, side: Side) {
  const rows = await loadRows<{ letters: string; items: number }>(
    ctx,
    Prisma.sql`SELECT c0 AS letters, count(*)::int AS items FROM (${selectPerItem(side, [OUTCOME_COLUMN])}) items GROUP BY 1`,
  )
  return estimateTrialNoise(rows.map(({ letters, items }) => ({ ...parseTrials(letters), items })))
}

export async function loadBaselineDepth(ctx: Context, job: EvaluationJob) {
  const pooledJobs = await loadReleasePool(ctx, job)
  const side = poolSide(toJobSide(job, await loadVersion(ctx, job.datasetVersionId)), pooledJobs)
  const { trials, itemCount } = side
  const { margin = DEFAULT_MARGIN } = parseGateRules(job)
  const most = Math.min(job.topsUpId ? Infinity : (job.maxTrials ?? Infinity), DEFAULT_MAX_TRIALS)
  const worst = { items: itemCount, variance: MAX_VARIANCE }
  const isInDoubt = trials > 1 && trials < countTrialsForBaseline(worst, margin, most)
  const measured = isInDoubt ? await loadSideNoise(ctx, side) : null
  // A single trial that gave the results of its own baseline shows a steady agent too.
  const noise = measured ?? estimateJointNoise(parseSummary(job)?.paired?.cells ?? []) ?? worst
  const wanted = countTrialsForBaseline(noise, margin, most)
  const lack = measured
    ? `and an agent this noisy needs about ${wanted}`
    : 'which cannot show how much its results vary'
  const warning = `As a baseline this job is thinly measured: it has ${pluralize(trials, 'trial')} of each item, ${lack}. Its luck would stay with every build that is compared with it.`
  return { job, trials, pooledJobs, warning: trials < wanted ? warning : null }
}
