import * as z from 'zod'
import { CONVERSATION_PLACE, PROMPT_ROLES } from '../prompt.ts'
import { prose, text } from './validation.ts'

const MAX_LENGTH = 500_000

const wording = text(MAX_LENGTH).refine((written) => written.trim() !== '', 'must not be empty')

const message = z
  .strictObject({ role: z.enum(PROMPT_ROLES).nullish(), content: wording })
  .refine(({ role, content }) => role || content === CONVERSATION_PLACE, {
    path: ['role'],
    error: `is required, except for the conversation's place, ${CONVERSATION_PLACE}`,
  })

export const promptMessagesSchema = z
  .array(
    z
      .preprocess((entry) => (typeof entry === 'string' ? { content: entry.replaceAll(' ', '') } : entry), message)
      .meta({ type: ['object', 'string'] }),
  )
  .max(200)
  .refine((list) => list.some(({ role }) => role), 'needs a message with a role')
  .refine((list) => list.filter(({ role }) => !role).length <= 1, `may have ${CONVERSATION_PLACE} only once`)
  .refine((list) => list.reduce((sum, { content }) => sum + content.length, 0) <= MAX_LENGTH, 'are too long')

export const promptFields = {
  template: wording
    .optional()
    .describe("Text with {{input}} and {{column}} placeholders. With none, the item's input is appended."),
  messages: promptMessagesSchema
    .optional()
    .describe(`Chat messages. The conversation goes at '${CONVERSATION_PLACE}', or with no {{input}} last.`),
  notes: prose.optional().describe('Why this version exists.'),
}

export const promptVersionSchema = z
  .object(promptFields)
  .refine(({ template, messages }) => (template === undefined) !== (messages === undefined), {
    path: ['template'],
    error: 'is required, or messages in its place',
  })
