// One BullMQ scheduler ticks for the whole install, and each tick queues the agents that are due. The agents' rows say
// who is, so editing, archiving or deleting one leaves no schedule behind.
import { runPeriodically } from '../../platform/concurrency/alarm.ts'
import type { Services } from '../../platform/context.ts'
import { openQueue, openWorker, type Backend } from '../../platform/concurrency/queue.ts'
import { expireHealthChecks, recordHealthCheck } from './health.ts'

const QUEUE = 'health'
const TICK_MS = 30_000
const RESTORE_MS = 3000
const UPKEEP_MS = 10 * 60_000
const CONCURRENCY = 8

/** Without an agent, it is a tick. */
interface Entry {
  agentId?: string
}

/** A check ends a little after its tick. Looking half a tick ahead keeps that from putting off the next one. */
function loadDueAgents({ db }: Services, tickMs: number, only: string | null = null) {
  return db.$queryRaw<{ id: string }[]>`
    SELECT agent.id FROM "Artifact" agent
    JOIN "Project" project ON project.id = agent."projectId" AND project."deletedAt" IS NULL
    JOIN "Organization" organization ON organization.id = agent."organizationId" AND organization."deletedAt" IS NULL
    LEFT JOIN LATERAL (
      SELECT "createdAt", "versionId" FROM "HealthCheck" WHERE "agentId" = agent.id ORDER BY id DESC LIMIT 1
    ) latest ON latest."versionId" = agent."activeVersionId"
    WHERE agent.kind = 'AGENT' AND agent.status = 'ACTIVE' AND agent."deletedAt" IS NULL
      AND (${only}::uuid IS NULL OR agent.id = ${only}::uuid)
      AND coalesce(latest."createdAt", '-infinity') + (agent.details->>'healthIntervalMinutes')::int * interval '1 minute'
        <= ${new Date(Date.now() + tickMs / 2)}`
}

export function startHealthSchedule(services: Services, backend: Backend, tickMs = TICK_MS) {
  const { db, log } = services
  const stopping = new AbortController()
  const underWay = new Set<Promise<unknown>>()
  const queue = openQueue<Entry>(backend, QUEUE, log)

  async function handle({ agentId }: Entry) {
    // Whether the agent is due is read again, because it may have changed, or been checked, while its entry waited.
    const due = await loadDueAgents(services, tickMs, agentId)
    if (due.length === 0) return
    if (!agentId) return queue.add(due.map(({ id }) => ({ id, payload: { agentId: id } })))
    const agent = await db.artifact.findUniqueOrThrow({ where: { id: agentId } })
    await recordHealthCheck(services, agent, null, stopping.signal)
  }

  async function work(entry: Entry) {
    const handling = handle(entry).catch((err: unknown) => {
      if (!stopping.signal.aborted) log.warn({ err, ...entry }, 'health check failed')
    })
    underWay.add(handling)
    await handling
    underWay.delete(handling)
  }

  const worker = openWorker(backend, QUEUE, log, { concurrency: CONCURRENCY, work })
  const complain = (err: unknown) => log.warn({ err }, 'health upkeep failed')
  const upkeep = [
    // A Redis that restarts empty forgets the scheduler, and a tick that meets an outage may not add the next one.
    runPeriodically(RESTORE_MS, () => queue.schedule(tickMs, {}), complain),
    runPeriodically(UPKEEP_MS, () => expireHealthChecks(services), complain),
  ]
  return {
    ready: () => Promise.all([queue.ready(), worker.ready()]),
    async close() {
      stopping.abort()
      await Promise.all([...upkeep.map((stop) => stop()), worker.close(Promise.all(underWay))])
      await queue.close()
    },
  }
}
