import { graphql, type FragmentOf } from '../../../api/graphql.ts'

export const GATE_RULES = graphql(`
  fragment GateRules on Gate {
    minPassRate
    baseline
    allowMissingBaseline
    failFast
    mustPass
    maxP95LatencyMs
    maxMeanCostUsd
    maxMeanTokens
    margin
    strict
    maxRegressed
    latencyTolerance
    costTolerance
    tokensTolerance
    metricFloors {
      metric
      minPassRate
    }
    sliceFloors {
      where
      minPassRate
    }
  }
`)

export type GateRulesData = FragmentOf<typeof GATE_RULES>
