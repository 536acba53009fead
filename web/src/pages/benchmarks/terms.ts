import type { Schema } from '../../api/graphql.ts'
import { count, dollars, duration, percent } from '../../ui/format.ts'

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
  SCORE: { title: 'Score', show: (score) => score.toFixed(3), max: 1 },
  COST: { title: 'Cost', show: dollars },
  LATENCY: { title: 'Latency', show: duration },
  TOKENS: { title: 'Tokens', show: (tokens) => count(Number(tokens.toFixed(tokens < 100 ? 1 : 0))) },
}

export const ALL_RANKINGS = Object.keys(RANKINGS) as RankBy[]
