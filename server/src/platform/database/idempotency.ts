import { ForgeError } from '@broks-forge/sdk/errors'
import { text } from '@broks-forge/sdk/schema/validation'
import { takeAdvisoryLock, type Db } from './database.ts'

export const idempotencyKey = text(200).min(1).optional()

interface Table<Row> {
  findFirst(args: { where: { projectId: string; idempotencyKey: string } }): Promise<Row | null>
}

/** What the same request made before, if it has a key. Call it in the transaction that would make another. */
export async function findByIdempotencyKey<Row extends { requestHash: string | null }>(
  db: Db,
  table: Table<Row>,
  noun: string,
  request: { projectId: string; idempotencyKey?: string | undefined; requestHash: string },
) {
  const { projectId, idempotencyKey: key, requestHash } = request
  if (!key) return null
  await takeAdvisoryLock(db, `${noun} ${projectId} ${key}`)
  const earlier = await table.findFirst({ where: { projectId, idempotencyKey: key } })
  if (!earlier || earlier.requestHash === requestHash) return earlier
  throw new ForgeError('CONFLICT', `The idempotency key "${key}" already made a ${noun} with other inputs.`)
}
