import { Prisma } from '../../../generated/prisma/client.ts'
import type { Context } from '../../platform/context.ts'
import { loadRows } from '../../platform/graphql/loaders.ts'

export interface LatencyBucket {
  fromMs: number
  toMs: number
  count: number
}

/** Latencies have a long tail, so the scale is logarithmic. */
const BUCKETS_PER_DOUBLING = 8
/** A tight spread gets empty buckets on both sides, so that it looks tight. */
const MIN_BUCKETS = 16

export async function loadLatencyHistogram(ctx: Context, jobId: string): Promise<LatencyBucket[]> {
  const rows = await loadRows<{ bucket: number; count: number }>(
    ctx,
    Prisma.sql`
    SELECT floor(ln(greatest("latencyMs", 0.1)) / ln(2::float8) * ${BUCKETS_PER_DOUBLING}::int)::int AS bucket, count(*)::int
    FROM "Run" WHERE "jobId" = ${jobId}::uuid AND outcome <> 'ERRORED' AND "latencyMs" IS NOT NULL GROUP BY 1`,
  )
  if (rows.length === 0) return []
  const counts = new Map(rows.map(({ bucket, count }) => [bucket, count]))
  const [lowest, highest] = [Math.min(...counts.keys()), Math.max(...counts.keys())]
  const length = Math.max(MIN_BUCKETS, highest - lowest + 1)
  const first = Math.ceil((lowest + highest + 1 - length) / 2)
  const edge = (bucket: number) => 2 ** (bucket / BUCKETS_PER_DOUBLING)
  return Array.from({ length }, (_, index) => ({
    fromMs: edge(first + index),
    toMs: edge(first + index + 1),
    count: counts.get(first + index) ?? 0,
  }))
}
