// What differs between two jobs, and why it was changed.
import type { EvaluationJob } from '../../generated/prisma/client.ts'
import { pinChanges, setupOf, type Pin, type PinChange } from '../evaluations/setup.ts'
import type { Context } from '../platform/context.ts'
import { loadVersion } from '../versions/versions.ts'
import { loadDecisions } from './decisions.ts'
import { decisionBehind } from './derive-decisions.ts'
import { happenedAt } from './job-sql.ts'

const VERSION_OF: Partial<Record<Pin, keyof EvaluationJob & `${string}VersionId`>> = {
  AGENT: 'agentVersionId',
  MODEL: 'agentVersionId',
  PROMPT: 'promptVersionId',
  DATASET: 'datasetVersionId',
  PROFILE: 'profileVersionId',
}

async function explain(ctx: Context, change: PinChange, before: EvaluationJob, job: EvaluationJob) {
  const column = VERSION_OF[change.pin]
  const versionId = column && job[column] !== before[column] ? job[column] : null
  const version = versionId ? await loadVersion(ctx, versionId) : null
  const decision = version && decisionBehind(await loadDecisions(ctx, version.artifactId), version.id, happenedAt(job))
  return { ...change, version, decision, rationale: decision?.rationale ?? version?.notes ?? null }
}

/** What a job pinned that an earlier one did not, each with the decision and the rationale behind it. */
export async function explainedChanges(ctx: Context, before: EvaluationJob, job: EvaluationJob) {
  const changes = pinChanges(...(await Promise.all([setupOf(ctx, before), setupOf(ctx, job)])))
  return Promise.all(changes.map((change) => explain(ctx, change, before, job)))
}

export type ExplainedChange = Awaited<ReturnType<typeof explain>>
