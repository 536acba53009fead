// The rules of a gate or of a regression check, as they are stored.
import type { GateRules } from '@broks-forge/sdk/schema/job'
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

const whereValue = z.union([z.string(), z.number(), z.boolean(), z.null()])
const storedWhere = z.record(z.string(), z.union([whereValue, z.array(whereValue)]))

const storedGateSchema = storedRulesSchema.extend({
  minPassRate: maybeNumber,
  baseline: z.string().optional(),
  allowMissingBaseline: maybeFlag,
  failFast: maybeFlag,
  mustPass: z.string().optional(),
  metricFloors: z.array(z.object({ metric: z.string(), minPassRate: z.number() })).optional(),
  sliceFloors: z.array(z.object({ where: storedWhere, minPassRate: z.number() })).optional(),
  maxP95LatencyMs: maybeNumber,
  maxMeanCostUsd: maybeNumber,
  maxMeanTokens: maybeNumber,
})

export const parseGateRules = createJsonParser('EvaluationJob', 'gate', storedGateSchema)

/** A floor for a single metric or for a slice. Like `minPassRate`, it says what is expected of a job. */
export const hasPartialFloor = ({ metricFloors = [], sliceFloors = [] }: GateRules) =>
  metricFloors.length + sliceFloors.length > 0
