import type { Context } from '../platform/context.ts'

/** Records that a version names these providers. The foreign key then keeps them from being deleted. */
export async function recordProviderUse({ db }: Context, versionId: string, providerIds: string[]) {
  if (providerIds.length === 0) return
  await db.providerUse.createMany({
    data: providerIds.map((providerId) => ({ providerId, versionId })),
    skipDuplicates: true,
  })
}
