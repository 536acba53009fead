import * as z from 'zod'
import { text } from './validation.ts'
import { whereSchema } from './where.ts'

/** Which of a dataset's items a job runs. */
export const partSchema = z.strictObject({
  where: whereSchema.optional(),
  onlyFailed: text(200)
    .trim()
    .min(1)
    .optional()
    .describe(
      "A job's id, or `last` for this agent's last to end on this dataset. Only the items that failed or errored in any of its trials, found by their id or input.",
    ),
  limit: z.int32().min(1).optional().describe('At most this many, from the start of those that are left.'),
})

export type PartOptions = z.output<typeof partSchema>
