// Erases what was deleted, once its grace period is over.
import { auditAs } from '../access/audit.ts'
import type { Services } from '../platform/context.ts'
import { newUuid } from '../platform/ids.ts'
import { isPinned } from '../versions/artifacts.ts'
import { auditTarget, beginErasure } from './erase.ts'
import { artifactAsTarget, organizationAsTarget, projectAsTarget, publicId, type Target } from './target.ts'

/** The audit entry names whoever deleted the target. An erasure that fails holds up no other. */
const eraseDue = (services: Services, target: Target, deletedBy: string) =>
  beginErasure(services, target, (inside) =>
    auditAs({ ...inside, requestId: newUuid() }, deletedBy, `${target.prefix}.erased`, auditTarget(target)),
  ).catch((err: unknown) => services.log.warn({ err, targetId: publicId(target) }, 'could not begin an erasure'))

export async function eraseDeleted(services: Services) {
  const { db } = services
  const where = { eraseAt: { lte: new Date() } }
  for (const organization of await db.organization.findMany({ where }))
    await eraseDue(services, organizationAsTarget(organization), organization.updatedBy)
  for (const project of await db.project.findMany({ where }))
    await eraseDue(services, projectAsTarget(project), project.updatedBy)
  for (const artifact of await db.artifact.findMany({ where: { ...where, erasedAt: null } })) {
    // A job may have started in the moment of the deletion.
    if (await isPinned(db, artifact)) await db.artifact.update({ where: { id: artifact.id }, data: { eraseAt: null } })
    else await eraseDue(services, artifactAsTarget(artifact), artifact.updatedBy)
  }
}
