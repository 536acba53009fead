import type { Sides } from '../evaluations/pairing.ts'
import type { Context } from '../platform/context.ts'
import { inBulk, tenantKey } from '../platform/request-queues.ts'

const LARGE_RUNS = 20_000

const runsIn = ({ before, after }: Sides) => before.itemCount * before.trials + after.itemCount * after.trials

/** Runs a statement over the runs of some pairs of jobs. If they are many, it waits in the bulk queue. */
export const readPairs = <T>(ctx: Context, pairs: readonly Sides[], read: () => Promise<T>) =>
  pairs.some((sides) => runsIn(sides) >= LARGE_RUNS) ? inBulk(ctx, tenantKey(ctx), read) : read()
