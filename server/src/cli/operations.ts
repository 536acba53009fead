// Every GraphQL document that the CLI sends. A test validates each against the schema.
import type { Interval } from '../statistics/wilson.ts'

export const EVALUATE = 'mutation ($input: EvaluateInput!) { evaluate(input: $input) { id } }'

export const DEMO =
  'mutation ($project: ID!) { createDemo(project: $project) { slug url evaluationJobs { totalCount } } }'

export const CANCEL = 'mutation ($id: ID!) { cancelEvaluation(id: $id) { id status } }'

export const RESUME =
  'mutation ($id: ID!, $maxCostUsd: Float) { resumeEvaluation(id: $id, maxCostUsd: $maxCostUsd) { id } }'

export const RETRY_ERRORS = 'mutation ($id: ID!) { job: retryErrors(id: $id) { id } }'

export const RESCORE = `mutation ($id: ID!, $profile: NamedProfileVersionInput, $providers: [ProviderInput!], $gate: GateInput) {
  job: rescoreEvaluation(id: $id, profile: $profile, providers: $providers, gate: $gate) { id } }`

export const CREATE_KEY = 'mutation ($input: CreateApiKeyInput!) { createApiKey(input: $input) { secret } }'

const PROMOTED = 'fragment Promoted on Version { number artifact { name } }'

export const PROMOTE_VERSION = `mutation ($id: ID!, $reason: String) {
  promoteVersion(id: $id, reason: $reason) { ...Promoted } } ${PROMOTED}`

export const PROMOTE_JOB = `mutation ($id: ID!, $reason: String) {
  promoteEvaluation(id: $id, reason: $reason) { agentVersion { ...Promoted } promptVersion { ...Promoted } } } ${PROMOTED}`

export const WATCH = `subscription ($id: ID!) {
  evaluationJob(id: $id) { status statusReason progress { planned finished passed failed errored unscored } } }`

export const REPORT = `query ($id: ID!, $withFailures: Boolean!) {
  evaluationJob(id: $id) {
    id status statusReason url trials maxCostUsd startedAt completedAt
    progress { planned }
    agent { id name }
    agentVersion { id number label }
    promptVersion { id number prompt { id name } }
    datasetVersion { id number dataset { id name } }
    profileVersion { id }
    summary {
      total passed failed errored unscored truncated passRate passRateInterval { low high }
      latencyMs { p50 p95 } inputTokens outputTokens costUsd judgeCostUsd runsWithTokens runsWithCost
      metrics { label type passed failed errored unscored passRate passRateInterval { low high } meanScore }
      errors { errorClass count }
      trials { passedEveryTrial passedEveryTrialRate flakyItems }
    }
    gate { outcome reasons }
    runs(outcomes: [FAILED, ERRORED, UNSCORED], first: 5) @include(if: $withFailures) {
      nodes {
        sequence trial outcome error output(maxLength: 2000)
        item { input(maxLength: 2000) expected(maxLength: 2000) }
        results { metric passed detail }
      }
    }
  }
}`

export type Counts = Record<'passed' | 'failed' | 'errored' | 'unscored', number>
export type Rate = Counts & { passRate: number | null; passRateInterval: Interval | null }

export interface Watched {
  status: string
  statusReason: string | null
  progress: Counts & { planned: number; finished: number }
}

export interface FailedRun {
  sequence: number
  trial: number
  outcome: string
  error: string | null
  output: string | null
  item: { input: string | null; expected: string | null }
  results: { metric: string; passed: boolean | null; detail: string | null }[]
}

export interface Report {
  id: string
  status: string
  url: string
  trials: number
  maxCostUsd: number | null
  progress: { planned: number }
  agent: { name: string }
  agentVersion: { number: number; label: string | null }
  promptVersion: { number: number; prompt: { name: string } } | null
  datasetVersion: { number: number; dataset: { name: string } }
  summary: Rate &
    Record<'total' | 'truncated' | 'runsWithTokens' | 'runsWithCost', number> &
    Record<'inputTokens' | 'outputTokens' | 'costUsd' | 'judgeCostUsd', number | null> & {
      latencyMs: { p50: number; p95: number } | null
      metrics: (Rate & { label: string })[]
      errors: { errorClass: string; count: number }[]
      trials: { passedEveryTrialRate: number | null; flakyItems: number } | null
    }
  gate: { outcome: 'PASS' | 'FAIL' | 'UNDECIDED'; reasons: string[] }
  runs?: { nodes: FailedRun[] }
}
