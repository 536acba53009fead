import { DATASET_FORMATS } from '@broks-forge/sdk/schema/dataset'
import { withoutNulls } from '@broks-forge/sdk/schema/validation'
import { builder } from '../platform/graphql/builder.ts'
import { defineArtifactKind, newArtifactFields } from '../versions/kind-types.graphql.ts'
import { datasets } from './datasets.ts'
import { datasetContent } from './items/item.ts'
import { loadDatasetStatistics, type DatasetStatistics } from './items/items.ts'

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
  inputColumn: t.string({ nullable: true, resolve: (version) => datasetContent(version).inputColumn }),
  expectedColumn: t.string({ nullable: true, resolve: (version) => datasetContent(version).expectedColumn }),
  columns: t.field({ type: [DatasetColumn], resolve: (version) => datasetContent(version).columns }),
  hiddenRows: t.int({
    description: 'The items that came from rows that their workbook hides.',
    resolve: (version) => datasetContent(version).hiddenRows ?? 0,
  }),
  statistics: t.field({ type: Statistics, resolve: (version, _args, ctx) => loadDatasetStatistics(ctx, version.id) }),
}))

export const DatasetFormat = builder.enumType('DatasetFormat', {
  description: 'A file format.',
  values: DATASET_FORMATS,
})

export const DatasetVersionInput = builder.inputType('DatasetVersionInput', {
  description: 'A file to import, whole or not at all.',
  fields: (t) => ({
    uploadId: t.id({ description: 'From `POST /uploads?name=FILE`.' }),
    text: t.string({ description: "The file's text, in place of an upload." }),
    format: t.field({ type: DatasetFormat, description: "Needed with `text`. An upload's comes from its name." }),
    sheet: t.string({ description: 'For a workbook in which several sheets hold data.' }),
    header: t.boolean({
      description: 'False for a table whose first row is an item. Its columns are column1, column2…, or "1", "2"….',
    }),
    records: t.string({
      description: 'A JSONPath to items that are nested in JSON, such as `$.data[*].paragraphs[*].qas[*]`.',
    }),
    encoding: t.string({ description: 'For an upload that is not UTF-8.' }),
    input: t.string({ description: 'The input column. Found by name if left out; null if there is none.' }),
    expected: t.string({ description: 'The expected column. Found by name if left out; null if there is none.' }),
    turns: t.string({ description: "The column that lists a conversation's turns." }),
    goal: t.string({ description: 'The column with the goal of a simulated user.' }),
    checks: t.string({ description: "The column that lists each item's own checks." }),
    notes: t.string(),
  }),
})

/** For the two columns, null and absent mean different things. */
export const readDatasetVersion = ({ input, expected, ...rest }: typeof DatasetVersionInput.$inferInput) => ({
  ...withoutNulls(rest),
  input,
  expected,
})

const CreateDatasetInput = builder.inputType('CreateDatasetInput', {
  description: 'A new dataset with its first version.',
  fields: (t) => ({ ...newArtifactFields(t), version: t.field({ type: DatasetVersionInput, required: true }) }),
})

builder.mutationFields((t) => ({
  createDataset: t.field({
    type: Dataset,
    description: 'Imports a file as a new dataset.',
    args: { input: t.arg({ type: CreateDatasetInput, required: true }) },
    resolve: (_root, { input }, ctx) => datasets.create(ctx, input, readDatasetVersion(input.version)),
  }),
  createDatasetVersion: t.field({
    type: DatasetVersion,
    description:
      'Imports a file as the active version. The same content gives the version that already holds it. ' +
      'With no `input` or `expected`, a file that has the columns of an earlier version is mapped as that one was.',
    args: { datasetId: t.arg.id({ required: true }), input: t.arg({ type: DatasetVersionInput, required: true }) },
    resolve: (_root, { datasetId, input }, ctx) => datasets.createVersion(ctx, datasetId, readDatasetVersion(input)),
  }),
}))
