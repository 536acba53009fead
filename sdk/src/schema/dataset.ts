import * as z from 'zod'
import { prose, text } from './validation.ts'

export const DATASET_FORMATS = ['CSV', 'TSV', 'JSON', 'JSONL', 'YAML', 'XLSX', 'PARQUET'] as const
export type DatasetFileFormat = (typeof DATASET_FORMATS)[number]

// `forge.yaml` gives a number as the text that it was written in, so an editor must not mark one.
const column = text(200)
  .trim()
  .min(1)
  .meta({ type: ['string', 'integer'] })

const role = (meaning: string) =>
  column.nullish().describe(`${meaning} In YAML and inline it is found by this name, unless this is null.`)

export const inlineItemsSchema = z
  .array(
    z.union([z.string(), z.record(z.string(), z.unknown())], { error: 'must be a text, or a set of keys and values' }),
  )
  .min(1)

export const readOptionsSchema = z.object({
  input: column
    .nullish()
    .describe('The input column. Found by name if left out; null if the columns only feed a template.'),
  expected: column.nullish().describe('The expected column. Found by name if left out; null if there is none.'),
  turns: role("The column that lists a conversation's turns."),
  goal: role('The column with the goal of a simulated user.'),
  checks: role("The column that lists each item's own checks."),
  files: z
    .boolean()
    .optional()
    .describe('Whether { file: PATH } in an input is a file to send. True by default only in YAML and inline.'),
  format: z.enum(DATASET_FORMATS).optional().describe("Taken from the file's name if left out."),
  sheet: text(200).min(1).optional().describe('For a workbook in which several sheets hold data.'),
  header: z
    .boolean()
    .optional()
    .describe('False for a table whose first row is an item. Its columns are column1, column2…, or 1, 2….'),
  records: text(200)
    .trim()
    .min(1)
    .optional()
    .describe('A JSONPath to items that are nested in JSON, such as $.data[*].paragraphs[*].qas[*].'),
  encoding: text(40).optional().describe('For a file that is not UTF-8, such as windows-1252 or utf-16le.'),
})

export type ReadOptions = z.output<typeof readOptionsSchema>

/** For a refinement: inline items are in no file. */
export function refuseFileOptions(dataset: ReadOptions & { items?: unknown }, context: z.RefinementCtx) {
  for (const option of ['format', 'sheet', 'header', 'records', 'encoding'] as const) {
    if (dataset.items !== undefined && dataset[option] !== undefined)
      context.addIssue({ code: 'custom', path: [option], message: 'is for a file, and these items are inline' })
  }
}

export const attachmentsSchema = z
  .array(
    z
      .object({ name: text(500).min(1).optional(), uploadId: z.string().optional(), sha256: text(64).optional() })
      .refine(
        ({ name, uploadId, sha256 }) =>
          sha256 === undefined ? uploadId !== undefined : name && uploadId === undefined,
        'needs an uploadId, or else a name and a sha256',
      ),
  )
  .max(100_000)

export type GivenAttachment = z.output<typeof attachmentsSchema>[number]

export const datasetVersionSchema = readOptionsSchema
  .extend({
    uploadId: z.string().optional(),
    text: z.string().optional(),
    items: inlineItemsSchema.optional(),
    attachments: attachmentsSchema.optional(),
    notes: prose.optional(),
  })
  .refine(
    ({ uploadId, text: pasted, items }) =>
      [uploadId, pasted, items].filter((source) => source !== undefined).length === 1,
    'needs either an uploadId or text, or else items',
  )
  .superRefine(refuseFileOptions)
  .refine((input) => input.text === undefined || input.format, { path: ['format'], error: 'is required with text' })
