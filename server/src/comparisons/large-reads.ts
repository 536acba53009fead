import type { Sides } from '../evaluations/pairing/pairing.ts'
import type { Context } from '../platform/context.ts'
import { inBulkQueue, tenantKey } from '../platform/concurrency/request-queues.ts'

const LARGE_RUNS = 20_000

const countRuns = ({ before, after }: Sides) => before.itemCount * before.trials + after.itemCount * after.trials

/** Runs a statement over the runs of some pairs of jobs. If they are many, it waits in the bulk queue. */
export const queueIfLarge = <T>(ctx: Context, pairs: readonly Sides[], read: () => Promise<T>) =>
  pairs.some((sides) => countRuns(sides) >= LARGE_RUNS) ? inBulkQueue(ctx, tenantKey(ctx), read) : read()
