import { withoutNulls } from '@broks-forge/sdk/schema/validation'
import type { InputFieldBuilder } from '@pothos/core'
import { builder, type SchemaTypes } from '../platform/graphql/builder.ts'
import { DatasetVersion } from '../datasets/datasets.graphql.ts'
import { DatasetFormat, DatasetVersionInput, readDatasetVersion } from './imports.graphql.ts'
import { editDatasetItems } from './editing.ts'
import { toCells } from '../datasets/items/item-heads.ts'
import type { Item } from '../datasets/items/item.ts'
import { CellType, MAX_LENGTH_DESCRIPTION, clipForPreview } from '../datasets/items/items.graphql.ts'
import type { DatasetPreview } from './file-preview.ts'
import { previewDataset } from './preview.ts'
import { AttachmentInput } from './attachments.graphql.ts'

const IS_JSON = 'Whether the value is JSON text, such as a list of chat messages. False by default.'

const CellInput = builder.inputType('CellInput', {
  description: "An item's value in a column that is neither the input nor the expected value. The column may be new.",
  fields: (t) => ({
    name: t.string({ required: true }),
    value: t.string({ description: 'Null or empty for no value.' }),
    isJson: t.boolean({ description: IS_JSON }),
  }),
})

const CHECKS = 'A list, as JSON or YAML text. Null or empty for none.'

const ItemTurnInput = builder.inputType('ItemTurnInput', {
  description: 'One message of a scripted user, and the checks of the reply to it.',
  fields: (t) => ({
    user: t.string({ required: true }),
    userIsJson: t.boolean({ description: 'Whether the message is JSON text, as one with files is. False by default.' }),
    checks: t.string({ description: CHECKS }),
  }),
})

const itemFields = (t: InputFieldBuilder<SchemaTypes, 'InputObject'>) => ({
  input: t.string(),
  inputIsJson: t.boolean({ description: IS_JSON }),
  expected: t.string({ description: 'Null or empty for no value.' }),
  expectedIsJson: t.boolean({ description: IS_JSON }),
  turns: t.field({ type: [ItemTurnInput], description: 'In place of an input or a goal. Null or empty for none.' }),
  goal: t.string({ description: 'In place of an input or turns. Null or empty for none.' }),
  checks: t.string({ description: CHECKS }),
  columns: t.field({ type: [CellInput] }),
})

const NewItemInput = builder.inputType('NewItemInput', { description: 'An item to add.', fields: itemFields })

const ChangedItemInput = builder.inputType('ChangedItemInput', {
  description: 'New values for an item. Those left out stay as they are.',
  fields: (t) => ({ sequence: t.int({ required: true }), ...itemFields(t) }),
})

const EditDatasetItemsInput = builder.inputType('EditDatasetItemsInput', {
  description: 'Edits that are made together or not at all. Sequences are those of the version that is edited.',
  fields: (t) => ({
    add: t.field({ type: [NewItemInput], description: 'They go at the end.' }),
    change: t.field({ type: [ChangedItemInput] }),
    remove: t.intList({ description: 'Sequences.' }),
    attachments: t.field({ type: [AttachmentInput], description: 'The files that the new values name.' }),
    notes: t.string(),
  }),
})

builder.mutationField('editDatasetItems', (t) =>
  t.field({
    type: DatasetVersion,
    description:
      'Copies the active version with some items added, changed or removed, and makes the copy active. ' +
      'The same content gives the version that already holds it. An edit of another version is a CONFLICT, unless it repeats your last one.',
    args: { versionId: t.arg.id({ required: true }), input: t.arg({ type: EditDatasetItemsInput, required: true }) },
    resolve: (_root, { versionId, input }, ctx) => editDatasetItems(ctx, versionId, withoutNulls(input)),
  }),
)

const PreviewItem = builder.objectRef<Item>('PreviewItem').implement({
  description: 'An item as an import would store it.',
  fields: (t) => {
    const value = (part: 'input' | 'expected') =>
      t.string({
        nullable: true,
        args: { maxLength: t.arg.int({ description: MAX_LENGTH_DESCRIPTION }) },
        resolve: (item, { maxLength }) => clipForPreview(item[part], maxLength),
      })
    return {
      sequence: t.exposeInt('sequence'),
      input: value('input'),
      expected: value('expected'),
      columns: t.field({ type: [CellType], resolve: toCells }),
    }
  },
})

const ImportProblem = builder.objectRef<NonNullable<DatasetPreview['problem']>>('ImportProblem').implement({
  description: 'Why an import would be refused.',
  fields: (t) => ({
    message: t.exposeString('message'),
    option: t.exposeString('option', {
      nullable: true,
      description:
        'The option that would settle it: input, expected, turns, goal, checks, sheet, header, records, encoding or format.',
    }),
  }),
})

const Preview = builder.objectRef<DatasetPreview>('DatasetPreview').implement({
  description: 'What an import would make of the start of a file. A fault further on is found only by the import.',
  fields: (t) => ({
    format: t.expose('format', { type: DatasetFormat, nullable: true, description: 'What the file is read as.' }),
    hiddenRows: t.exposeInt('hiddenRows', {
      description: 'The items of the whole sheet that are in hidden rows. They are imported like the others.',
    }),
    sheets: t.exposeStringList('sheets', { description: "A workbook's sheets that hold anything." }),
    columns: t.exposeStringList('columns', { description: 'Every column, also when the mapping is the problem.' }),
    inputColumn: t.exposeString('inputColumn', { nullable: true }),
    expectedColumn: t.exposeString('expectedColumn', { nullable: true }),
    turnsColumn: t.exposeString('turnsColumn', { nullable: true }),
    goalColumn: t.exposeString('goalColumn', { nullable: true }),
    checksColumn: t.exposeString('checksColumn', { nullable: true }),
    items: t.expose('items', { type: [PreviewItem], description: 'The first five. None if there is a problem.' }),
    problem: t.expose('problem', { type: ImportProblem, nullable: true }),
  }),
})

builder.queryField('datasetPreview', (t) =>
  t.field({
    type: Preview,
    description: 'Reads the start of an upload or a text, and stores nothing. The upload can still be imported.',
    args: {
      input: t.arg({ type: DatasetVersionInput, required: true }),
      datasetId: t.arg.id({ description: 'The dataset that it would be a version of, whose mapping it may keep.' }),
    },
    resolve: (_root, { input, datasetId }, ctx) => previewDataset(ctx, readDatasetVersion(input), datasetId),
  }),
)
