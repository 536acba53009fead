import { builder } from '../platform/graphql/builder.ts'
import { defineArtifactKind } from '../versions/kind-types.graphql.ts'
import { datasetContent, listPlainColumns, type DatasetContent } from './items/item.ts'
import { loadDatasetStatistics, type DatasetStatistics } from './items/items.ts'
import type { Role } from './mapping.ts'

export const { artifactType: Dataset, versionType: DatasetVersion } = defineArtifactKind('DATASET', {
  artifact: 'The items that an agent is evaluated on.',
  version: 'One import of a dataset. It becomes the active version at once.',
})

const DatasetColumn = builder.objectRef<{ name: string; count: number }>('DatasetColumn').implement({
  description: 'A column that is neither the input nor the expected value.',
  fields: (t) => ({
    name: t.exposeString('name'),
    count: t.exposeInt('count', { description: 'The items that have a value in it.' }),
  }),
})

const DatasetRoles = builder.objectRef<DatasetContent>('DatasetRoles').implement({
  description: "The columns that hold the items' turns, goals and checks. Each is null if no item has any.",
  fields: (t) => {
    const column = (role: Role) =>
      t.field({
        type: DatasetColumn,
        nullable: true,
        resolve: ({ roles, columns }) => columns.find(({ name }) => name === roles?.[role]),
      })
    return { turns: column('turns'), goal: column('goal'), checks: column('checks') }
  },
})

const Statistics = builder.objectRef<DatasetStatistics>('DatasetStatistics').implement({
  description: 'Measured over every item. Lengths are in characters.',
  fields: (t) => ({
    duplicateCount: t.exposeInt('duplicateCount', { description: 'Items whose input an earlier item also has.' }),
    minInputLength: t.exposeInt('minInputLength', { nullable: true }),
    meanInputLength: t.exposeFloat('meanInputLength', { nullable: true }),
    maxInputLength: t.exposeInt('maxInputLength', { nullable: true }),
  }),
})

builder.objectFields(DatasetVersion, (t) => ({
  itemCount: t.int({ resolve: (version) => datasetContent(version).itemCount }),
  expectedCount: t.int({
    description: 'The items that have an expected value.',
    resolve: (version) => datasetContent(version).expectedCount,
  }),
  checkedCount: t.int({
    description: 'The items that have checks, of their own or on a turn.',
    resolve: (version) => datasetContent(version).checks?.items ?? 0,
  }),
  inputColumn: t.string({ nullable: true, resolve: (version) => datasetContent(version).inputColumn }),
  expectedColumn: t.string({ nullable: true, resolve: (version) => datasetContent(version).expectedColumn }),
  roles: t.field({ type: DatasetRoles, resolve: (version) => datasetContent(version) }),
  columns: t.field({
    type: [DatasetColumn],
    description: 'Without those of `roles`.',
    resolve(version) {
      const content = datasetContent(version)
      return listPlainColumns(content, content.columns)
    },
  }),
  hiddenRows: t.int({
    description: 'The items that came from rows that their workbook hides.',
    resolve: (version) => datasetContent(version).hiddenRows ?? 0,
  }),
  statistics: t.field({ type: Statistics, resolve: (version, _args, ctx) => loadDatasetStatistics(ctx, version.id) }),
}))
