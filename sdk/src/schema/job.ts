import * as z from 'zod'
import { share, text } from './validation.ts'
import { whereSchema } from './where.ts'

export const DEFAULT_MARGIN = 0.05
export const DEFAULT_TOLERANCE = 0.1
export const DEFAULT_MAX_TRIALS = 10
export const DEFAULT_SPAN_WAIT_MS = 10_000

const toleranceField = (measure: string) =>
  z
    .number()
    .min(0)
    .optional()
    .describe(
      `Fails if ${measure} an item is significantly worse than the baseline's, by more than this share. 0.1 is 10%.`,
    )

const ceilingField = (what: string) => z.number().min(0).optional().describe(`A ceiling on ${what}.`)

/** How two jobs are compared. */
export const comparisonRulesSchema = z.strictObject({
  margin: share.optional().describe('The drop in pass rate that matters, from 0 to 1. The default, 0.05, is 5 points.'),
  strict: z.boolean().optional().describe('Passes only if a drop as large as the margin is ruled out.'),
  maxRegressed: z.int().min(0).optional().describe('Fails if more items than this go from passing to failing.'),
  latencyTolerance: toleranceField('the latency of'),
  costTolerance: toleranceField('the cost of'),
  tokensTolerance: toleranceField('the token count of'),
})

export type ComparisonRules = z.output<typeof comparisonRulesSchema>

const sliceFloorSchema = z.strictObject({ where: whereSchema, minPassRate: share })

export type SliceFloor = z.output<typeof sliceFloorSchema>

export const gateSchema = z.strictObject({
  minPassRate: share.optional().describe('The floor, from 0 to 1. With no floor and no baseline, every run must pass.'),
  baseline: text(4000)
    .trim()
    .min(1)
    .optional()
    .describe(
      "What to compare with: active, a job's id, or a job's exported JSON file. The API takes a file as an upload's id.",
    ),
  allowMissingBaseline: z.boolean().optional().describe('Lets the floor decide while there is no baseline.'),
  failFast: z.boolean().optional().describe('Takes the items in a random order, and stops once a regression is shown.'),
  ...comparisonRulesSchema.shape,
  mustPass: text(200).trim().min(1).optional().describe('A column. Every item that is marked in it must pass.'),
  metricFloors: z
    .array(z.strictObject({ metric: text(100).trim().min(1), minPassRate: share }))
    .max(50)
    .optional()
    .describe('Floors for single metrics, each named by its label.'),
  sliceFloors: z
    .array(sliceFloorSchema)
    .max(50)
    .optional()
    .describe('Floors for the items with some values in their columns. Each must match an item.'),
  maxP95LatencyMs: ceilingField('the 95th percentile of latency'),
  maxMeanCostUsd: ceilingField('the mean cost of a run'),
  maxMeanTokens: ceilingField('the mean of input and output tokens in a run'),
})

export type GateRules = z.output<typeof gateSchema>

export const slicesSchema = z
  .array(text(200).min(1))
  .max(10)
  .refine((columns) => new Set(columns).size === columns.length, 'must not name a column twice')
  .optional()
  .describe("Columns. The job's summaries and reports give the pass rate by the values of each.")

export const jobOptionsSchema = z.object({
  concurrency: z.int().min(1).max(1024).default(16).describe('The most calls in flight at once, over all workers.'),
  trials: z.int().min(1).max(100).default(1).describe('How many times each item is run.'),
  autoTrials: z
    .boolean()
    .optional()
    .describe('In place of trials: adds rounds of one trial an item until the verdict is settled.'),
  maxTrials: z.int().min(2).max(100).optional().describe('The most rounds of automatic trials. The default is 10.'),
  retries: z.int().min(0).max(10).default(3).describe('Further attempts after a network error, a timeout, 408 or 5xx.'),
  timeoutMs: z.int().min(1).max(3_600_000).default(60_000).describe('For one attempt, to the last byte of its reply.'),
  spanWaitMs: z
    .int()
    .min(0)
    .max(300_000)
    .optional()
    .describe(
      'How long a run waits for its spans, if a metric needs what its reply does not show. The default is 10,000.',
    ),
  maxCostUsd: z
    .number()
    .positive()
    .optional()
    .describe('Stops the job once the known cost of its agent and judges reaches this.'),
  slices: slicesSchema,
  gate: gateSchema.prefault({}),
})
