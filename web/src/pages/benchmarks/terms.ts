import { count, dollars, duration, formatScore, percent } from '@broks-forge/sdk/format'
import type { Schema } from '../../api/graphql.ts'

export type RankBy = Schema<'RankBy'>
export type Axis = Schema<'BenchmarkAxis'>

export const MAX_JOBS = 50

export const AXES: Record<Axis, string> = {
  AGENT: 'Agent',
  VERSION: 'Agent version',
  PROMPT: 'Prompt',
  MODEL: 'Model',
  DATASET: 'Dataset',
  PROFILE: 'Profile',
}

export const RANKINGS: Record<RankBy, { title: string; show(value: number): string; max?: number }> = {
  PASS_RATE: { title: 'Pass rate', show: percent, max: 1 },
  SCORE: { title: 'Score', show: formatScore, max: 1 },
  COST: { title: 'Cost', show: dollars },
  LATENCY: { title: 'Latency', show: duration },
  TOKENS: { title: 'Tokens', show: count },
}

export const ALL_RANKINGS = Object.keys(RANKINGS) as RankBy[]
