// Finds the job that `reuse` names, and says what keeps all of its answers from being reused.
import { badInput, ForgeError } from '@broks-forge/sdk/errors'
import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import type { Context } from '../../platform/context.ts'
import { decryptSecret, hasSecretValue } from '../../versions/secrets.ts'
import { HAS_TEXTS, requireTexts } from '../jobs/job-texts.ts'
import { requireJob } from '../jobs/jobs.ts'
import { isJobActive, parsePins, type Pins } from '../jobs/pins.ts'
import type { JobVersions } from '../start/resolve-pins.ts'
import type { Obstacle } from './obstacles.ts'
import { fingerprintAgent } from './request-keys.ts'

/** The last to end with an answer from this agent version and model. One of the same dataset, and then prompt, comes first. */
async function findLastJob({ db }: Context, { agent, dataset, prompt }: JobVersions, pins: Pins) {
  const [last] = await db.$queryRaw<{ id: string }[]>`
    SELECT j.id FROM "EvaluationJob" j
    WHERE j."agentVersionId" = ${agent.id}::uuid AND j."completedAt" IS NOT NULL AND ${HAS_TEXTS}
      AND j.passed + j.failed + j.unscored > 0 AND j.pins #>> '{agent,model}' IS NOT DISTINCT FROM ${pins.agent.model ?? null}
    ORDER BY (SELECT "artifactId" FROM "Version" WHERE id = j."datasetVersionId") = ${dataset.artifactId}::uuid DESC,
      j."promptVersionId" IS NOT DISTINCT FROM ${prompt?.id ?? null}::uuid DESC, j."completedAt" DESC, j.id DESC
    LIMIT 1`
  return last ? db.evaluationJob.findUniqueOrThrow({ where: last }) : null
}

/** Null if `last` stands for no job. */
export async function findSource(ctx: Context, subjects: JobVersions, pins: Pins, reuse: string) {
  if (reuse === 'last') return findLastJob(ctx, subjects, pins)
  if (!reuse.startsWith('evaluation:')) throw badInput(`reuse must be "last" or a job's id (evaluation:…).`, 'reuse')
  const job = await requireJob(ctx, reuse, 'VIEWER')
  if (job.projectId !== subjects.agent.artifact.projectId)
    throw badInput('The job to reuse is in another project than the agent.', 'reuse')
  requireTexts(job, 'be reused')
  if (isJobActive(job))
    throw new ForgeError('CONFLICT', `The job to reuse is ${job.status}. Wait for it to end, or cancel it.`)
  return job
}

/** A header's value is no part of a version, and may choose a tenant or a variant as well as let the caller in. */
async function haveSameSecrets({ db, cipher }: Context, caller: EvaluationJob) {
  const current = await db.secret.findMany({ where: { versionId: caller.agentVersionId, place: { not: 'healthUrl' } } })
  if (current.length === 0) return true
  const sent = await db.secret.findMany({ where: { jobId: caller.id, artifactId: caller.agentId } })
  return current.every((secret) => {
    const was = sent.find(
      ({ origin, place, name }) => [origin, place, name].join() === [secret.origin, secret.place, secret.name].join(),
    )
    return was && cipher.canOpen(secret) && hasSecretValue(cipher, was, decryptSecret(cipher, secret).value)
  })
}

export async function findObstacle(
  ctx: Context,
  caller: EvaluationJob,
  { agent }: JobVersions,
  pins: Pins,
): Promise<Obstacle | undefined> {
  const was = parsePins(caller)
  if (caller.agentVersionId !== agent.id) return 'OTHER_AGENT_VERSION'
  if (was.readingRules !== pins.readingRules) return 'OLDER_FORGE'
  if (fingerprintAgent(was) !== fingerprintAgent(pins)) return 'OTHER_MODEL'
  return (await haveSameSecrets(ctx, caller)) ? undefined : 'OTHER_SECRETS'
}
