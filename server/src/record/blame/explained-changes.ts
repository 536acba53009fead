// What differs between two jobs, and why it was changed.
import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import { diffPins, loadJobSetup, type Pin, type PinChange } from '../../evaluations/baselines/job-setup.ts'
import type { Context } from '../../platform/context.ts'
import { loadVersion } from '../../versions/versions.ts'
import { loadDecisions } from '../decisions/decisions.ts'
import { findActivatingDecision } from '../decisions/derive-decisions.ts'
import { happenedAt } from '../job-sql.ts'

const VERSION_COLUMNS: Partial<Record<Pin, keyof EvaluationJob & `${string}VersionId`>> = {
  AGENT: 'agentVersionId',
  MODEL: 'agentVersionId',
  PROMPT: 'promptVersionId',
  DATASET: 'datasetVersionId',
  PROFILE: 'profileVersionId',
}

async function explain(ctx: Context, change: PinChange, before: EvaluationJob, job: EvaluationJob) {
  const column = VERSION_COLUMNS[change.pin]
  const versionId = column && job[column] !== before[column] ? job[column] : null
  const version = versionId ? await loadVersion(ctx, versionId) : null
  const decision =
    version && findActivatingDecision(await loadDecisions(ctx, version.artifactId), version.id, happenedAt(job))
  return { ...change, version, decision, rationale: decision?.rationale ?? version?.notes ?? null }
}

/** What a job pinned that an earlier one did not, each with the decision and the rationale behind it. */
export async function loadExplainedChanges(ctx: Context, before: EvaluationJob, job: EvaluationJob) {
  const changes = diffPins(...(await Promise.all([loadJobSetup(ctx, before), loadJobSetup(ctx, job)])))
  return Promise.all(changes.map((change) => explain(ctx, change, before, job)))
}

export type ExplainedChange = Awaited<ReturnType<typeof explain>>
