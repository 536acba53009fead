// Fixes a new job's gate: finds its baseline, and refuses a rule that could never be judged.
import { humanizeName } from '@broks-forge/sdk/field-labels'
import { badInput } from '@broks-forge/sdk/errors'
import { formatQuotedList } from '@broks-forge/sdk/format'
import type { GateRules } from '@broks-forge/sdk/schema/job'
import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import { listScoreKeys } from '../../metrics/score-keys.ts'
import type { Context } from '../../platform/context.ts'
import { findActiveBaseline } from '../baselines/active-baseline.ts'
import { loadBaselinePool } from '../baselines/baseline-pool.ts'
import { importBaseline, requireImportedBaseline } from '../baselines/imported-baselines.ts'
import { requireBaselineJob } from '../jobs/jobs.ts'
import { requireMustPassColumn } from '../summaries/must-pass.ts'
import { requireSliceFloors } from '../summaries/slice-floors.ts'
import type { Pins } from '../jobs/pins.ts'
import type { JobVersions } from './resolve-pins.ts'
import { toSideItems } from '../pairing/sides.ts'

type Baseline = Partial<Pick<EvaluationJob, 'baselineId' | 'importedBaselineId' | 'pooledBaselineIds'>>

const withPool = async (ctx: Context, job: EvaluationJob, until: Date | null): Promise<Baseline> => ({
  baselineId: job.id,
  pooledBaselineIds: (await loadBaselinePool(ctx, job, until)).map(({ id }) => id),
})

async function findBaseline(
  ctx: Context,
  { agent, prompt, dataset }: JobVersions,
  { profile }: Pins,
  { baseline }: GateRules,
  modelOverride: string | undefined,
): Promise<Baseline> {
  const { projectId } = agent.artifact
  if (baseline === undefined) return {}
  if (baseline === 'active') {
    const ids = { agentId: agent.artifactId, promptId: prompt?.artifactId, datasetId: dataset.artifactId }
    const found = await findActiveBaseline(ctx.db, { ...ids, modelOverride, profile, items: toSideItems(dataset) })
    return found ? withPool(ctx, found, found.promotedAt) : {}
  }
  if (baseline.startsWith('evaluation:')) {
    const job = await requireBaselineJob(ctx, baseline, 'VIEWER')
    if (job.projectId !== projectId)
      throw badInput('The baseline is in another project than the agent.', 'gate.baseline')
    return withPool(ctx, job, null)
  }
  if (baseline.startsWith('upload:')) return { importedBaselineId: (await importBaseline(ctx, projectId, baseline)).id }
  if (baseline.startsWith('baseline:'))
    return { importedBaselineId: (await requireImportedBaseline(ctx, projectId, baseline)).id }
  throw badInput(
    `gate.baseline must be "active", a job's id (evaluation:…), or the id of an uploaded export (upload:…).`,
    'gate.baseline',
  )
}

/** A label may also be written as a page shows it: "Exact match" for EXACT_MATCH. */
function requireLabel({ profile }: Pins, name: string) {
  const labels = listScoreKeys(profile).map(({ label }) => label)
  const alike = labels.filter((label) => humanizeName(label) === humanizeName(name))
  if (labels.includes(name)) return name
  if (alike.length === 1) return alike[0] as string
  throw badInput(
    `A floor for a single metric (\`gate.metricFloors\`) names "${name}", but the metrics are ${formatQuotedList(labels)}.`,
    'gate.metricFloors',
  )
}

export async function resolveGate(
  ctx: Context,
  subjects: JobVersions,
  pins: Pins,
  given: GateRules,
  modelOverride?: string,
) {
  if (given.failFast && given.baseline === undefined && !given.allowMissingBaseline)
    throw badInput(
      'Failing fast needs a baseline to compare with. Name one (`gate.baseline` or `--baseline`).',
      'gate.failFast',
    )
  const metricFloors = given.metricFloors?.map((floor) => ({ ...floor, metric: requireLabel(pins, floor.metric) }))
  const mustPass = given.mustPass && (await requireMustPassColumn(ctx.db, subjects.dataset, given.mustPass))
  await requireSliceFloors(ctx.db, subjects.dataset, given.sliceFloors)
  const found = await findBaseline(ctx, subjects, pins, given, modelOverride)
  // An upload is gone once it is read, and a retry or a second run must still find the baseline.
  const baseline = found.importedBaselineId ? `baseline:${found.importedBaselineId}` : given.baseline
  return { ...found, gate: { ...given, baseline, mustPass, metricFloors } }
}
