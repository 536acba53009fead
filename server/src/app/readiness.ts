import { setTimeout as sleep } from 'node:timers/promises'
import type { Services } from '../platform/context.ts'

/** A database or a Redis that hangs is as much away as one that refuses. */
const PATIENCE_MS = 5000

/** The status and body of `/readyz`. */
export async function readiness({ pool, events }: Pick<Services, 'pool' | 'events'>) {
  const answers = Promise.all([pool.query('SELECT 1'), events.ping()]).then(Boolean, () => false)
  const isReady = await Promise.race([answers, sleep(PATIENCE_MS, false, { ref: false })])
  return isReady ? ([200, { status: 'ready' }] as const) : ([503, { status: 'unavailable' }] as const)
}
