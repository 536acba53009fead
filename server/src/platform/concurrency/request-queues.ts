// The queues in which a process's heavy requests wait, so that ordinary ones always find a connection and the CPU.
import type { Db } from '../database/database.ts'
import { FairQueue } from './fair-queue.ts'

/** Long enough for a burst of small downloads to pass through. */
const DOWNLOAD_WAIT_MS = 1000

function createDownloadQueue(runningPerTenant: number, holder: string) {
  const message = `${holder} has ${runningPerTenant} exports and reports under way, the most at one time. Try again when one has ended.`
  return new FairQueue({ running: Infinity, runningPerTenant, refusal: { message, afterMs: DOWNLOAD_WAIT_MS } })
}

function createLargeRequestQueue(what: string, waitingPerTenant: number) {
  const message = `This project has ${waitingPerTenant} large ${what} waiting, the most at one time. Try again when some have ended.`
  return new FairQueue({ running: 2, runningPerTenant: 1, refusal: { message, waitingPerTenant } })
}

/** The first three each hold a connection while they run. Together they leave one of the pool's ten free. */
export const createRequestQueues = () => ({
  largeImports: createLargeRequestQueue('imports', 30),
  smallImports: new FairQueue({ running: 4, runningPerTenant: 3 }),
  bulkStatements: new FairQueue({ running: 3, runningPerTenant: 2 }),
  largeTraceBatches: createLargeRequestQueue('batches of spans', 4),
  subscribers: new FairQueue({ running: 4, runningPerTenant: 2 }),
  projectDownloads: createDownloadQueue(4, 'This project'),
  organizationDownloads: createDownloadQueue(8, 'This organization'),
  serverDownloads: createDownloadQueue(16, 'The server'),
})

export type RequestQueues = ReturnType<typeof createRequestQueues>

/** The tenant that a request queues as: an API key's project, or else the user, with the project if they named one. */
export const tenantKey = (
  { principal }: { principal: { projectId: string | null; actor: string } | null },
  project = '',
) => principal?.projectId ?? `${principal?.actor} ${project}`

/** Runs a statement that reads or writes many rows. A transaction has its connection already, and does not wait. */
export const inBulkQueue = <T>(
  ctx: { db: Db; prisma: Db; queues: RequestQueues },
  tenant: string,
  work: () => Promise<T>,
) => (ctx.db === ctx.prisma ? ctx.queues.bulkStatements.run(tenant, undefined, work) : work())

const MAX_SUBSCRIBER_SLOT_MS = 250

/** A step of a subscription waits for its client too, so a slow one loses its slot. Returns the function that frees it. */
export async function acquireSubscriberSlot({ queues }: { queues: RequestQueues }, tenant: string) {
  const release = await queues.subscribers.acquire(tenant)
  const timer = setTimeout(release, MAX_SUBSCRIBER_SLOT_MS)
  return () => {
    clearTimeout(timer)
    release()
  }
}
