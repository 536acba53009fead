// The items that a re-score grades against, when it is given a dataset with corrected expected values.
import type { EvaluationJob, Version } from '../../../generated/prisma/client.ts'
import { datasetContent } from '../../datasets/items/item.ts'
import { storeItems } from '../../imports/store-items.ts'
import { toMappingOptions, loadItemPages, itemToRow } from '../../datasets/items/stored-rows.ts'
import type { Context } from '../../platform/context.ts'
import type { Db } from '../../platform/database/database.ts'
import type { VersionWithArtifact } from '../../versions/versions.ts'
import { isEditedSql } from '../pairing/edited-items.ts'
import { selectItemPairs } from '../pairing/pairing.ts'
import type { Pins } from '../jobs/pins.ts'
import { toSideItems, toColumnReader } from '../pairing/sides.ts'

interface Match {
  before: number
  after: number
  differs: boolean
}

/** The items of `given` for which the job would have sent what it did send. */
function loadItemsWithSameRequest(db: Db, job: EvaluationJob, own: Version, given: Version) {
  const asked = (dataset: Version) => ({
    ...toSideItems(dataset),
    reader: () => ({ ...toColumnReader(job, dataset), metrics: [], checks: undefined }),
  })
  const [before, after] = [asked(own), asked(given)]
  return db.$queryRaw<Match[]>`
    SELECT before, after, NOT (agrees AND same_columns) AS differs FROM (${selectItemPairs(before, after)}) p
    WHERE CASE WHEN before IS NULL OR after IS NULL THEN false ELSE NOT (${isEditedSql(before, after, { withChecks: false })}) END`
}

/** A job's runs are numbered by its items, so the corrected ones take the places of those that they correct. */
function createMergedVersion(ctx: Context, own: Version, given: VersionWithArtifact, matches: Match[]) {
  const [was, is] = [datasetContent(own), datasetContent(given)]
  const names = {
    ...is,
    inputColumn: is.inputColumn ?? was.inputColumn,
    expectedColumn: is.expectedColumn ?? was.expectedColumn,
    roles: { ...was.roles, ...is.roles },
    uses: [...(was.uses ?? []), ...(is.uses ?? [])],
  }
  const places = new Map(matches.map(({ before, after }) => [before, after]))
  async function* rows() {
    for await (const page of loadItemPages(ctx.db, own)) {
      const sequence = { in: page.flatMap((item) => places.get(item.sequence) ?? []) }
      const found = await ctx.db.datasetItem.findMany({ where: { versionId: given.id, sequence } })
      const corrected = new Map(found.map((item) => [item.sequence, item]))
      yield page.map((item) => {
        const correction = corrected.get(places.get(item.sequence) ?? 0)
        return correction ? itemToRow(correction, is, names) : itemToRow(item, was, names)
      })
    }
  }
  const notes = `The items of a re-scored job, with the corrections of v${given.number}.`
  return storeItems(ctx, given.artifact, rows, toMappingOptions(names), notes, was.bytes, { staysInactive: true })
}

/** Call it inside a transaction. */
export async function applyItemCorrections(
  ctx: Context,
  job: EvaluationJob,
  own: VersionWithArtifact,
  given: VersionWithArtifact,
): Promise<{ dataset: VersionWithArtifact; corrections?: Pins['corrections'] }> {
  if (own.fingerprint === given.fingerprint) return { dataset: own }
  const matches = await loadItemsWithSameRequest(ctx.db, job, own, given)
  const { itemCount } = datasetContent(own)
  const corrections = { taken: matches.length, kept: itemCount - matches.length }
  const hasOtherChecks = datasetContent(own).roles?.checks !== datasetContent(given).roles?.checks
  if (!matches.some(({ differs }) => differs || hasOtherChecks)) return { dataset: own, corrections }
  const isInPlace = corrections.kept === 0 && matches.every(({ before, after }) => before === after)
  if (isInPlace && datasetContent(given).itemCount === itemCount) return { dataset: given, corrections }
  const merged = await createMergedVersion(ctx, own, given, matches)
  if (merged.artifactId !== own.artifactId)
    await ctx.db.version.update({ where: { id: merged.id }, data: { copiedFromId: own.id } })
  return { dataset: { ...merged, artifact: given.artifact }, corrections }
}
