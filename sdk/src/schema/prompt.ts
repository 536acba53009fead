import * as z from 'zod'
import { prose, text } from './validation.ts'

export const promptVersionSchema = z.object({
  template: text(500_000)
    .refine((template) => template.trim() !== '', 'must not be empty')
    .describe("Text with {{input}} and {{column}} placeholders. With none, the item's input is appended."),
  notes: prose.optional().describe('Why this version exists.'),
})
