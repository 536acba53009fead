import { truncate } from '@broks-forge/sdk/format'
import { builder } from '../../platform/graphql/builder.ts'
import { defineConnection, pageArgs } from '../../platform/graphql/connections.ts'
import { childUuid } from '../../platform/ids.ts'
import { Node, registerNode } from '../../platform/graphql/nodes.ts'
import { loadArtifact } from '../../versions/artifacts.ts'
import { VersionDiff } from '../../versions/diff.graphql.ts'
import { loadVersion } from '../../versions/versions.ts'
import { DatasetVersion } from '../datasets.graphql.ts'
import { pageItemChanges, type DatasetItemChange } from './item-diff.ts'
import { loadCells, loadItemHead, loadItemValue, loadCellValue, type ItemCell as CellValue } from './item-heads.ts'
import { datasetContent } from './item.ts'
import { findItem, pageDatasetItems, findMatchingSequence } from './items.ts'

export const MAX_LENGTH_DESCRIPTION = 'Cuts the text to this many characters and an ellipsis, for a preview.'

export const clipForPreview = (text: string | null, maxLength: number | null | undefined) =>
  text === null || maxLength == null ? text : truncate(text, Math.max(0, maxLength))

export const CellType = builder.objectRef<CellValue>('Cell').implement({
  description: "An item's value in one column. A value that is not a string is given as its JSON text.",
  fields: (t) => ({
    name: t.exposeString('name'),
    value: t.string({
      args: { maxLength: t.arg.int({ description: MAX_LENGTH_DESCRIPTION }) },
      resolve: async (cell, { maxLength }, ctx) =>
        clipForPreview(await loadCellValue(ctx, cell, maxLength), maxLength) ?? '',
    }),
    isJson: t.exposeBoolean('isJson'),
  }),
})

export const DatasetItem = builder.prismaObject('DatasetItem', {
  description: 'One case of a dataset version. Its values are text, so that numbers keep their digits.',
  interfaces: [Node],
  fields: (t) => ({
    id: t.id({ resolve: (item) => `item:${childUuid(item.versionId, item.sequence)}` }),
    sequence: t.exposeInt('sequence', { description: 'Its place in the file, from 1.' }),
    input: t.string({
      nullable: true,
      description: "For a conversation, the user's messages or the goal, as a text to show.",
      args: { maxLength: t.arg.int({ description: MAX_LENGTH_DESCRIPTION }) },
      resolve: async (item, { maxLength }, ctx) =>
        clipForPreview(await loadItemValue(ctx, item, 'input', maxLength), maxLength),
    }),
    inputIsJson: t.exposeBoolean('inputIsJson'),
    expected: t.string({
      nullable: true,
      args: { maxLength: t.arg.int({ description: MAX_LENGTH_DESCRIPTION }) },
      resolve: async (item, { maxLength }, ctx) =>
        clipForPreview(await loadItemValue(ctx, item, 'expected', maxLength), maxLength),
    }),
    expectedIsJson: t.exposeBoolean('expectedIsJson'),
    columns: t.field({
      type: [CellType],
      resolve: (item, _args, ctx) => loadCells(ctx, item),
    }),
    version: t.field({ type: DatasetVersion, resolve: (item, _args, ctx) => loadVersion(ctx, item.versionId) }),
  }),
})
const DatasetItemConnection = defineConnection(DatasetItem)
registerNode('item', 'DatasetItem', findItem)

builder.objectField(DatasetVersion, 'items', (t) =>
  t.field({
    type: DatasetItemConnection,
    description: "In the file's order.",
    args: { ...pageArgs(t.arg), search: t.arg.string({ description: 'Text in any column, in any letter case.' }) },
    resolve: (version, args, ctx) => pageDatasetItems(ctx, version, args),
  }),
)

builder.objectField(DatasetVersion, 'item', (t) =>
  t.field({
    type: DatasetItem,
    nullable: true,
    args: { sequence: t.arg.int({ required: true }) },
    resolve: (version, { sequence }, ctx) =>
      sequence >= 1 && sequence <= datasetContent(version).itemCount
        ? loadItemHead(ctx, { versionId: version.id, sequence })
        : null,
  }),
)

builder.objectField(DatasetVersion, 'matchingItem', (t) =>
  t.field({
    type: DatasetItem,
    nullable: true,
    description: "What another version's item is in this one. It is known by its `id` column, else its input.",
    args: { id: t.arg.id({ required: true }) },
    async resolve(version, { id }, ctx) {
      const item = await findItem(ctx, id)
      const sequence = item && (await findMatchingSequence(ctx, version, item))
      return sequence ? loadItemHead(ctx, { versionId: version.id, sequence }) : null
    },
  }),
)

const ItemChangeKind = builder.enumType('ItemChangeKind', {
  description: 'What happened to an item between two dataset versions.',
  values: ['ADDED', 'REMOVED', 'CHANGED'] as const,
})

const ItemChangeType = builder.objectRef<DatasetItemChange>('ItemChange').implement({
  description: 'An item that differs between two dataset versions. It is known by its `id` column, else its input.',
  fields: (t) => ({
    kind: t.expose('kind', { type: ItemChangeKind }),
    before: t.field({
      type: DatasetItem,
      nullable: true,
      resolve: ({ before }, _args, ctx) => before && loadItemHead(ctx, before),
    }),
    after: t.field({
      type: DatasetItem,
      nullable: true,
      resolve: ({ after }, _args, ctx) => after && loadItemHead(ctx, after),
    }),
  }),
})
const ItemChangeConnection = defineConnection(ItemChangeType)

builder.objectField(VersionDiff, 'items', (t) =>
  t.field({
    type: ItemChangeConnection,
    nullable: true,
    description: "For datasets that were not erased: in the later version's order, with removed items last.",
    args: { ...pageArgs(t.arg), kind: t.arg({ type: ItemChangeKind }) },
    async resolve({ from, to }, args, ctx) {
      if (from.kind !== 'DATASET') return null
      const datasets = await Promise.all([from, to].map(({ artifactId }) => loadArtifact(ctx, artifactId)))
      return datasets.some(({ erasedAt }) => erasedAt) ? null : pageItemChanges(ctx, from.id, to.id, args)
    },
  }),
)
