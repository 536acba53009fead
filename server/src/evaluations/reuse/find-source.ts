// Finds the job that `reuse` names, and says what keeps all of its answers from being reused.
import { badInput, ForgeError } from '@broks-forge/sdk/errors'
import { Prisma, type EvaluationJob } from '../../../generated/prisma/client.ts'
import type { Context } from '../../platform/context.ts'
import { decryptSecret, hasSecretValue } from '../../versions/secrets.ts'
import { ANSWERED_AT, GRADED_AT } from '../jobs/answered-at.ts'
import { HAS_TEXTS, requireTexts } from '../jobs/job-texts.ts'
import { requireJob } from '../jobs/jobs.ts'
import { IS_NOT_PART } from '../jobs/part.ts'
import { isJobActive, parsePins, type Pins } from '../jobs/pins.ts'
import type { JobVersions } from '../start/resolve-pins.ts'
import { KNOWN_FAILURES } from '../summaries/known-failures.ts'
import type { Obstacle } from './obstacles.ts'
import { fingerprintAgent } from './request-keys.ts'
import { HAS_REUSED_ANSWERS } from './reusable-sql.ts'

export interface ReuseRequest {
  /** `last`, or a job's id. */
  reuse: string
  /** The most that the job may have. Each takes the source's trial of the same number. */
  trials: number
  /** The items that it runs, if not all. */
  sequences?: number[] | null | undefined
}

/**
 * On a row `j`: its items were picked because they had failed, and it may hold those very answers. A job that took them
 * would keep its failures and try only its passes again.
 */
const isPickedByResultsSql = ({
  dataset,
}: JobVersions) => Prisma.sql`(j.part -> 'onlyFailed' IS NOT NULL OR ${HAS_REUSED_ANSWERS}
  AND EXISTS (SELECT FROM "Version" v JOIN "Artifact" a ON a.id = v."artifactId"
    WHERE v.id = j."datasetVersionId" AND a.id <> ${dataset.artifactId}::uuid AND a.details = ${JSON.stringify(KNOWN_FAILURES)}::jsonb))`

/** On a row `j`: it is of a whole dataset, or a part with every item of this one. */
const coversItemsSql = (sequences: ReuseRequest['sequences']) =>
  sequences
    ? Prisma.sql`(${IS_NOT_PART} OR NOT EXISTS (
        SELECT unnest(${`{${sequences}}`}::text::int[]) EXCEPT SELECT unnest(sequences) FROM "JobPart" WHERE "jobId" = j.id))`
    : IS_NOT_PART

/** The newest answers from this agent version and model, with their newest grades. The same dataset, and then prompt, comes first. */
async function findLastJob({ db }: Context, subjects: JobVersions, pins: Pins, { sequences }: ReuseRequest) {
  const { agent, dataset, prompt } = subjects
  const [last] = await db.$queryRaw<{ id: string }[]>`
    SELECT j.id FROM "EvaluationJob" j
    WHERE j."agentVersionId" = ${agent.id}::uuid AND j."completedAt" IS NOT NULL AND ${HAS_TEXTS}
      AND j.passed + j.failed + j.unscored > 0 AND j.pins #>> '{agent,model}' IS NOT DISTINCT FROM ${pins.agent.model ?? null}
      AND ${coversItemsSql(sequences)} AND NOT ${isPickedByResultsSql(subjects)}
    ORDER BY (SELECT "artifactId" FROM "Version" WHERE id = j."datasetVersionId") = ${dataset.artifactId}::uuid DESC,
      j."promptVersionId" IS NOT DISTINCT FROM ${prompt?.id ?? null}::uuid DESC,
      ${ANSWERED_AT} DESC, ${GRADED_AT} DESC, j."completedAt" DESC, j.id DESC
    LIMIT 1`
  return last ? db.evaluationJob.findUniqueOrThrow({ where: last }) : null
}

/** Null if `last` stands for no job. */
export async function findSource(ctx: Context, subjects: JobVersions, pins: Pins, request: ReuseRequest) {
  const { reuse } = request
  if (reuse === 'last') return findLastJob(ctx, subjects, pins, request)
  if (!reuse.startsWith('evaluation:')) throw badInput(`reuse must be "last" or a job's id (evaluation:…).`, 'reuse')
  const job = await requireJob(ctx, reuse, 'VIEWER')
  if (job.projectId !== subjects.agent.artifact.projectId)
    throw badInput('The job to reuse is in another project than the agent.', 'reuse')
  requireTexts(job, 'be reused')
  if (isJobActive(job))
    throw new ForgeError(
      'CONFLICT',
      `The job to reuse is ${job.status.toLowerCase()}. Wait for it to end, or cancel it.`,
    )
  const picked = await ctx.db.$executeRaw`
    SELECT FROM "EvaluationJob" j WHERE id = ${job.id}::uuid AND ${isPickedByResultsSql(subjects)}`
  if (picked > 0) {
    throw badInput(
      'The items of the job to reuse were picked because they failed, so its answers would bias this job. Reuse a job of the whole dataset.',
      'reuse',
    )
  }
  return job
}

/** The hash of a function that was given to the SDK leaves out its constants, and the default label is only the last commit. */
export function isUnversionedFunction({ agent: { codeHash, module, command, label, gitCommit } }: Pins) {
  const isInline = codeHash !== undefined && !module && !command
  return isInline && (label === undefined || label === gitCommit?.slice(0, 12))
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
