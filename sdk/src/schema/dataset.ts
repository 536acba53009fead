import * as z from 'zod'
import { prose, text } from './validation.ts'

export const DATASET_FORMATS = ['CSV', 'TSV', 'JSON', 'JSONL', 'XLSX', 'PARQUET'] as const
export type DatasetFileFormat = (typeof DATASET_FORMATS)[number]

// `forge.yaml` gives a number as the text that it was written in, so an editor must not mark one.
const column = text(200)
  .trim()
  .min(1)
  .meta({ type: ['string', 'integer'] })

export const readOptionsSchema = z.object({
  input: column
    .nullish()
    .describe('The input column. Found by name if left out; null if the columns only feed a template.'),
  expected: column.nullish().describe('The expected column. Found by name if left out; null if there is none.'),
  turns: column.optional().describe("The column that lists a conversation's turns."),
  goal: column.optional().describe('The column with the goal of a simulated user.'),
  checks: column.optional().describe("The column that lists each item's own checks."),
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

export const datasetVersionSchema = readOptionsSchema
  .extend({ uploadId: z.string().optional(), text: z.string().optional(), notes: prose.optional() })
  .refine((input) => (input.uploadId === undefined) !== (input.text === undefined), 'needs either an uploadId or text')
  .refine((input) => input.text === undefined || input.format, { path: ['format'], error: 'is required with text' })
