import * as z from 'zod'
import { share } from '../platform/validation.ts'

export const gateSchema = z.strictObject({
  minPassRate: share.optional().describe('The floor, from 0 to 1. Without one, every run must pass.'),
})

export type GateRules = z.output<typeof gateSchema>

export const jobOptions = z.object({
  concurrency: z.int().min(1).max(1024).default(16).describe('The most calls in flight at once, over all workers.'),
  trials: z.int().min(1).max(100).default(1).describe('How many times each item is run.'),
  retries: z.int().min(0).max(10).default(3).describe('Further attempts after a network error, a timeout, 408 or 5xx.'),
  timeoutMs: z.int().min(1).max(3_600_000).default(60_000).describe('For one attempt, to the last byte of its reply.'),
  maxCostUsd: z
    .number()
    .positive()
    .optional()
    .describe('Stops the job once the known cost of its agent and judges reaches this.'),
  gate: gateSchema.prefault({}),
})
