// Erases what was deleted, once its grace period is over.
import { auditAs } from '../access/audit.ts'
import type { Services } from '../platform/context.ts'
import { newUuid } from '../platform/ids.ts'
import { isPinnedByJob } from '../versions/artifacts.ts'
import { toAuditTarget, beginErasure } from './erase.ts'
import { toArtifactTarget, toOrganizationTarget, toProjectTarget, toTargetId, type ErasureTarget } from './target.ts'

/** The audit entry names whoever deleted the target. An erasure that fails holds up no other. */
const beginDueErasure = (services: Services, target: ErasureTarget, deletedBy: string) =>
  beginErasure(services, target, (inside) =>
    auditAs({ ...inside, requestId: newUuid() }, deletedBy, `${target.prefix}.erased`, toAuditTarget(target)),
  ).catch((err: unknown) => services.log.warn({ err, targetId: toTargetId(target) }, 'could not begin an erasure'))

export async function eraseAfterGracePeriod(services: Services) {
  const { db } = services
  const where = { eraseAt: { lte: new Date() } }
  for (const organization of await db.organization.findMany({ where }))
    await beginDueErasure(services, toOrganizationTarget(organization), organization.updatedBy)
  for (const project of await db.project.findMany({ where }))
    await beginDueErasure(services, toProjectTarget(project), project.updatedBy)
  for (const artifact of await db.artifact.findMany({ where: { ...where, erasedAt: null } })) {
    // A job may have started in the moment of the deletion.
    if (await isPinnedByJob(db, artifact))
      await db.artifact.update({ where: { id: artifact.id }, data: { eraseAt: null } })
    else await beginDueErasure(services, toArtifactTarget(artifact), artifact.updatedBy)
  }
}
