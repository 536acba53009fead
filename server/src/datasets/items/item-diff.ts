import { Prisma } from '../../../generated/prisma/client.ts'
import type { Context } from '../../platform/context.ts'
import { countRows, loadRows } from '../../platform/graphql/loaders.ts'
import { pageByNumber, type PageArgs } from '../../platform/graphql/paging.ts'
import { pairVersionsSql } from './identity.ts'
import { MAX_ITEMS } from '../limits.ts'

export interface DatasetItemChange {
  position: number
  kind: 'ADDED' | 'REMOVED' | 'CHANGED'
  before: { versionId: string; sequence: number } | null
  after: { versionId: string; sequence: number } | null
}

/** In the later version's order, with removed items last. */
export function pageItemChanges(
  ctx: Context,
  beforeId: string,
  afterId: string,
  args: PageArgs & { kind?: DatasetItemChange['kind'] | null | undefined },
) {
  const changes = Prisma.sql`
    SELECT * FROM (
      SELECT p.before, p.after, coalesce(p.after, ${MAX_ITEMS}::int + p.before) AS position,
        CASE WHEN p.before IS NULL THEN 'ADDED' WHEN p.after IS NULL THEN 'REMOVED' ELSE 'CHANGED' END AS kind
      FROM (${pairVersionsSql(beforeId, afterId)}) p
      LEFT JOIN "DatasetItem" b ON b."versionId" = ${beforeId}::uuid AND b.sequence = p.before
      LEFT JOIN "DatasetItem" a ON a."versionId" = ${afterId}::uuid AND a.sequence = p.after
      WHERE (b.input, b."inputIsJson", b.expected, b."expectedIsJson", b.columns)
        IS DISTINCT FROM (a.input, a."inputIsJson", a.expected, a."expectedIsJson", a.columns)
    ) c WHERE kind = coalesce(${args.kind ?? null}::text, kind)`
  const keyIn = (versionId: string, sequence: number | null) => (sequence === null ? null : { versionId, sequence })
  return pageByNumber<DatasetItemChange>(args, {
    keyOf: (change) => change.position,
    async load(take, after = 0) {
      type Found = Pick<DatasetItemChange, 'position' | 'kind'> & Record<'before' | 'after', number | null>
      const rows = await loadRows<Found>(
        ctx,
        Prisma.sql`${changes} AND position > ${after} ORDER BY position LIMIT ${take}`,
      )
      return rows.map((row) => ({ ...row, before: keyIn(beforeId, row.before), after: keyIn(afterId, row.after) }))
    },
    count: () => countRows(ctx, Prisma.sql`(${changes}) c`),
  })
}
