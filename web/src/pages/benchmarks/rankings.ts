import { formatCount, formatDollars, formatDuration, formatScore, formatPercent } from '@broks-forge/sdk/format'
import type { Schema } from '../../api/graphql.ts'

export type RankingKey = Schema<'RankBy'>
export type BenchmarkAxisKey = Schema<'BenchmarkAxis'>

export const MAX_JOBS = 50

export const AXIS_LABELS: Record<BenchmarkAxisKey, string> = {
  AGENT: 'Agent',
  VERSION: 'Agent version',
  PROMPT: 'Prompt',
  MODEL: 'Model',
  DATASET: 'Dataset',
  PROFILE: 'Profile',
}

export const RANKING_OPTIONS: Record<RankingKey, { title: string; show(value: number): string; max?: number }> = {
  PASS_RATE: { title: 'Pass rate', show: formatPercent, max: 1 },
  SCORE: { title: 'Score', show: formatScore, max: 1 },
  COST: { title: 'Cost', show: formatDollars },
  LATENCY: { title: 'Latency', show: formatDuration },
  TOKENS: { title: 'Tokens', show: formatCount },
}

export const ALL_RANKINGS = Object.keys(RANKING_OPTIONS) as RankingKey[]
