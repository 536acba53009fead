// An erasure begins in one transaction, which stops jobs, marks what is erased and records the steps that are left.
import { ForgeError } from '@broks-forge/sdk/errors'
import { audit } from '../access/audit.ts'
import { lockTexts } from '../evaluations/jobs/job-texts.ts'
import { endJob, lockJob } from '../evaluations/jobs/end-job.ts'
import { isJobActive } from '../evaluations/jobs/pins.ts'
import type { Context, Services } from '../platform/context.ts'
import { inTransaction, type Db } from '../platform/database/database.ts'
import { lockArtifact } from '../versions/artifacts.ts'
import { isWholeTenant, loadErasureScope, type ErasureScope } from './scope.ts'
import { scrubScope } from './scrub.ts'
import { addSteps, hasSteps, lockSteps, runErasureSteps } from './steps.ts'
import { toTargetId, requireErasureTarget, type ErasureTarget } from './target.ts'
import { deleteUnusedUploads } from './uploads.ts'

/** No version, job or copy is added to the scope that this gives, until the transaction ends. */
async function lockScope(services: Services, target: ErasureTarget) {
  const { db } = services
  const { projects, artifacts } = await loadErasureScope(db, target)
  if (target.kind === 'artifact') {
    for (const artifact of await db.artifact.findMany({ where: { id: { in: artifacts } }, orderBy: { id: 'asc' } }))
      await lockArtifact(services, artifact)
  }
  for (const id of target.projectId ? [target.projectId] : projects) await lockTexts(db, id, 'exclusive')
  return loadErasureScope(db, target)
}

/** Runs are written only while a job is RUNNING, so a call that is in flight leaves nothing behind. */
async function cancelJobs(db: Db, jobs: string[]) {
  const active = await db.$queryRaw<{ id: string }[]>`
    SELECT id FROM "EvaluationJob" WHERE id = ANY (${jobs}::uuid[]) AND status IN ('PENDING', 'RUNNING') ORDER BY id`
  for (const { id } of active) {
    const job = await lockJob(db, id)
    if (isJobActive(job)) await endJob(db, job, 'CANCELLED', {})
  }
  return active.map(({ id }) => id)
}

async function beginDeleting(db: Db, target: ErasureTarget, { projects, versions, jobs, baselines }: ErasureScope) {
  const isOrganization = target.kind === 'organization'
  const data = { deletedAt: new Date(), eraseAt: null }
  if (isOrganization) await db.organization.updateMany({ where: { id: target.id }, data })
  await db.project.updateMany({ where: { id: { in: projects } }, data })
  await addSteps(db, toTargetId(target), {
    DELETE_RUNS: jobs,
    DELETE_ITEMS: versions,
    DELETE_IMPORTED_RUNS: baselines,
    DELETE_PROJECT: projects,
    DELETE_ORGANIZATION: isOrganization ? [target.id] : [],
  })
}

async function beginScrubbing(db: Db, target: ErasureTarget, scope: ErasureScope) {
  await scrubScope(db, target.projectId as string, scope)
  await addSteps(db, toTargetId(target), {
    SCRUB_ITEMS: scope.versions,
    SCRUB_RUNS: scope.jobs,
    DELETE_IMPORTED_RUNS: scope.baselines,
  })
}

/** `record` writes the audit entry. An erasure that is under way is left as it is. */
export async function beginErasure<S extends Services>(
  outside: S,
  target: ErasureTarget,
  record: (inside: S) => unknown,
) {
  const cancelled = await inTransaction(outside, async (services) => {
    const { db } = services
    await lockSteps(db, toTargetId(target))
    if (await hasSteps(db, toTargetId(target))) return []
    const scope = await lockScope(services, target)
    await deleteUnusedUploads(db, target.organizationId, scope)
    const stopped = await cancelJobs(db, scope.jobs)
    if (!target.isErased && target.kind !== 'organization') await record(services)
    await (isWholeTenant(target) ? beginDeleting : beginScrubbing)(db, target, scope)
    return stopped
  })
  for (const id of cancelled) outside.events.publish(id)
}

/** A project's erasure is logged under its organization, since the project's own audit entries are deleted. */
export function toAuditTarget(target: ErasureTarget) {
  const { kind, prefix, organizationId, projectId } = target
  const id = toTargetId(target)
  return { id, name: `Erased ${prefix}`, organizationId, ...(kind !== 'project' && { projectId }) }
}

/** Returns once nothing is left. It is safe to repeat, which waits for the same erasure. */
export async function erase(request: Context, id: string) {
  const target = await requireErasureTarget(request, id)
  await beginErasure(request, target, (ctx) => audit(ctx, `${target.prefix}.erased`, toAuditTarget(target)))
  if (await runErasureSteps(request, toTargetId(target), request.signal)) return toTargetId(target)
  throw new ForgeError('UNAVAILABLE', 'The server is stopping. The erasure goes on when it is back.')
}
