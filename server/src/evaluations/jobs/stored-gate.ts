// The rules of a gate or of a regression check, as they are stored.
import * as z from 'zod'
import { createJsonParser } from '../../platform/database/stored-json.ts'

const [maybeNumber, maybeFlag] = [z.number().optional(), z.boolean().optional()]

export const storedRulesSchema = z.object({
  margin: maybeNumber,
  strict: maybeFlag,
  maxRegressed: maybeNumber,
  latencyTolerance: maybeNumber,
  costTolerance: maybeNumber,
  tokensTolerance: maybeNumber,
})

const storedGateSchema = storedRulesSchema.extend({
  minPassRate: maybeNumber,
  baseline: z.string().optional(),
  allowMissingBaseline: maybeFlag,
  failFast: maybeFlag,
  mustPass: z.string().optional(),
  metricFloors: z.array(z.object({ metric: z.string(), minPassRate: z.number() })).optional(),
  maxP95LatencyMs: maybeNumber,
  maxMeanCostUsd: maybeNumber,
  maxMeanTokens: maybeNumber,
})

export const parseGateRules = createJsonParser('EvaluationJob', 'gate', storedGateSchema)
