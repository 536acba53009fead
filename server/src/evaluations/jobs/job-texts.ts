// Keeps work that needs a job's texts away from one whose texts were erased or have expired.
import { ForgeError } from '@broks-forge/sdk/errors'
import { Prisma } from '../../../generated/prisma/client.ts'
import type { Db } from '../../platform/database/database.ts'
import { prepared } from '../../platform/database/prepared.ts'
import { describeTextLoss, type Erasable } from '../../platform/erased.ts'

/** A condition on a row `j` of "EvaluationJob". */
export const HAS_TEXTS = Prisma.sql`(coalesce(j."erasedAt", j."expiredAt") IS NULL)`

/** `action` follows "it cannot". */
export function requireTexts(job: Erasable, action: string) {
  const loss = describeTextLoss(job)
  if (loss) throw new ForgeError('CONFLICT', `The job's texts ${loss}, so it cannot ${action}. Start a new job.`)
}

/**
 * Until the transaction ends. Whatever copies a project's texts holds this lock as `shared`, and an erasure holds it
 * alone, so it finds every copy. Artifacts are locked before it, and jobs after it.
 */
export async function lockTexts(db: Db, projectId: string, mode: 'shared' | 'exclusive') {
  const take = Prisma.raw(mode === 'shared' ? 'pg_advisory_xact_lock_shared' : 'pg_advisory_xact_lock')
  await db.$executeRaw(prepared`SELECT ${take}(hashtextextended(${`texts ${projectId}`}, 0))`)
}

/** Keeps the job from being erased or expiring until the transaction ends, and refuses one that already has. */
export async function lockAndRequireTexts(db: Db, job: { id: string; projectId: string }, action: string) {
  await lockTexts(db, job.projectId, 'shared')
  requireTexts(await db.evaluationJob.findUniqueOrThrow({ where: { id: job.id } }), action)
}
