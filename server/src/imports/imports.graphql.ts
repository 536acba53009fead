import { DATASET_FORMATS } from '@broks-forge/sdk/schema/dataset'
import { withoutNulls } from '@broks-forge/sdk/schema/validation'
import { Dataset, DatasetVersion } from '../datasets/datasets.graphql.ts'
import { builder } from '../platform/graphql/builder.ts'
import { newArtifactFields } from '../versions/kind-types.graphql.ts'
import { AttachmentInput } from './attachments.graphql.ts'
import { datasets } from './datasets.ts'
import { listDatasetFiles } from './preview.ts'

export const DatasetFormat = builder.enumType('DatasetFormat', {
  description: 'A file format.',
  values: DATASET_FORMATS,
})

const BY_NAME = 'In YAML and `items` it is found by this name; null if there is none.'

export const DatasetVersionInput = builder.inputType('DatasetVersionInput', {
  description: 'A file to import, whole or not at all.',
  fields: (t) => ({
    uploadId: t.id({ description: 'From `POST /uploads?name=FILE`.' }),
    text: t.string({ description: "The file's text, in place of an upload." }),
    items: t.field({
      type: ['JSON'],
      description:
        'The items themselves, as a YAML file would list them. For numbers such as 1.10 to keep their digits, use `text`.',
    }),
    attachments: t.field({ type: [AttachmentInput], description: 'The files that its messages name.' }),
    files: t.boolean({
      description:
        'Whether `{ file: NAME }` in an input is a file. True by default in YAML and `items`, or with `attachments`.',
    }),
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
    turns: t.string({ description: `The column that lists a conversation's turns. ${BY_NAME}` }),
    goal: t.string({ description: `The column with the goal of a simulated user. ${BY_NAME}` }),
    checks: t.string({ description: `The column that lists each item's own checks. ${BY_NAME}` }),
    notes: t.string(),
  }),
})

/** For the columns, null and absent mean different things. */
export const readDatasetVersion = ({
  input,
  expected,
  turns,
  goal,
  checks,
  ...rest
}: typeof DatasetVersionInput.$inferInput) => ({
  ...withoutNulls(rest),
  input,
  expected,
  turns,
  goal,
  checks,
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
      'With no `input` or `expected`, a file that has the columns of an earlier version is mapped as that one was. ' +
      'A column that held turns, goals or checks still does.',
    args: { datasetId: t.arg.id({ required: true }), input: t.arg({ type: DatasetVersionInput, required: true }) },
    resolve: (_root, { datasetId, input }, ctx) => datasets.createVersion(ctx, datasetId, readDatasetVersion(input)),
  }),
}))

const DatasetFile = builder.objectRef<{ name: string; place: string; sha256: string | null }>('DatasetFile').implement({
  description: "A file that a dataset's messages hold.",
  fields: (t) => ({
    name: t.exposeString('name'),
    place: t.exposeString('place', { description: 'Of the first item that has it, such as "line 3".' }),
    sha256: t.exposeString('sha256', { nullable: true, description: 'Null unless the item refers to it by hash.' }),
  }),
})

builder.queryField('datasetFiles', (t) =>
  t.field({
    type: [DatasetFile],
    description: 'The files that an import would need. It stores nothing, and the upload can still be imported.',
    args: { input: t.arg({ type: DatasetVersionInput, required: true }) },
    resolve: (_root, { input }, ctx) => listDatasetFiles(ctx, readDatasetVersion(input)),
  }),
)
