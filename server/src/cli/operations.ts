// Every GraphQL document that the CLI sends. A test validates each against the schema.
import type { Rate } from '../statistics/rate-text.ts'
import type { Interval } from '../statistics/wilson.ts'

export const EVALUATE = 'mutation ($input: EvaluateInput!) { evaluate(input: $input) { id replacedSecrets } }'

export const DEMO =
  'mutation ($project: ID!) { createDemo(project: $project) { slug url evaluationJobs { totalCount } } }'

export const CANCEL = 'mutation ($id: ID!) { cancelEvaluation(id: $id) { id status } }'

export const RESUME =
  'mutation ($id: ID!, $maxCostUsd: Float) { resumeEvaluation(id: $id, maxCostUsd: $maxCostUsd) { id } }'

export const RETRY_ERRORS =
  'mutation ($id: ID!, $key: String) { job: retryErrors(id: $id, idempotencyKey: $key) { id } }'

export const RESCORE = `mutation ($id: ID!, $profile: NamedProfileVersionInput, $dataset: NamedDatasetVersionInput,
  $providers: [ProviderInput!], $gate: GateInput, $key: String) {
  job: rescoreEvaluation(id: $id, profile: $profile, dataset: $dataset, providers: $providers, gate: $gate, idempotencyKey: $key) { id replacedSecrets } }`

export const CREATE_KEY = 'mutation ($input: CreateApiKeyInput!) { createApiKey(input: $input) { secret } }'

const PROMOTED = 'fragment Promoted on Version { number artifact { name } }'

export const PROMOTE_VERSION = `mutation ($id: ID!, $reason: String) {
  promoteVersion(id: $id, reason: $reason) { ...Promoted } } ${PROMOTED}`

export const PROMOTE_JOB = `mutation ($id: ID!, $reason: String) {
  promoteEvaluation(id: $id, reason: $reason) {
    model agent { activeVersion { ...Promoted } } promptVersion { ...Promoted } summary { total errored } } } ${PROMOTED}`

export const WATCH = `subscription ($id: ID!) {
  evaluationJob(id: $id) { status statusReason progress { planned finished passed failed errored unscored } } }`

const COMPARED = `fragment Compared on Comparison {
  verdict headline improved regressed delta deltaInterval { low high } pValue
  compared incomparable flaky unchanged unscored added removed expectedChanged edited notRun regradedOnly graderMoved
  baselineRate candidateRate margin possibleDrop itemsToSettle stoppedEarly url
  baseline { id name isImported fileName } candidate { id } gate { outcome reasons }
  metrics { label verdict improved regressed baselineRate candidateRate delta deltaInterval { low high } pValue }
  measures { measure headline baselineMean candidateMean change changeInterval { low high } pValue tolerance exceeded breached isGated }
  changedPins { pin before after fields { path } }
  slices(first: 5) { totalCount nodes { column value compared regressed improved delta pValue } }
  items(kinds: [REGRESSED], first: 10) {
    nodes { kind baseline { output error } candidate { sequence input expected output error } }
  }
}`

export const COMPARE = `query ($baseline: ID!, $candidate: ID!, $rules: ComparisonRulesInput) {
  comparison(baseline: $baseline, candidate: $candidate, rules: $rules) { ...Compared } } ${COMPARED}`

export const REPORT = `query ($id: ID!, $withFailures: Boolean!) {
  evaluationJob(id: $id) {
    id status statusReason stopCause stoppedEarly url trials maxCostUsd spentUsd startedAt completedAt erasedAt expiredAt
    progress { planned }
    agent { id name }
    agentVersion { id number label }
    request: agentVersion @include(if: $withFailures) { url body }
    promptVersion { id number prompt { id name } }
    datasetVersion { id number dataset { id name } }
    profileVersion { id }
    summary {
      total passed failed errored unscored truncated passRate passRateRange { low high } passRateInterval { low high }
      latencyMs { p50 p95 } inputTokens outputTokens costUsd judgeCostUsd runsWithTokens runsWithCost runsWithLatency ungraded
      metrics { label type passed failed errored unscored passRate passRateRange { low high } passRateInterval { low high } meanScore }
      errors { errorClass count } failedAttempts { target cause attempts runs }
      trials { passedEveryTrial passedEveryTrialRate flakyItems }
    }
    comparison { ...Compared }
    gate { outcome reasons }
    rootCause { conclusion headline findings { cause title severity share recommendation } }
    runs(outcomes: [FAILED, ERRORED, UNSCORED], first: 5) @include(if: $withFailures) {
      nodes {
        sequence trial outcome error output(maxLength: 2000)
        item { input(maxLength: 2000) expected(maxLength: 2000) }
        results { metric passed detail }
      }
    }
  }
} ${COMPARED}`

export const ASK = `query ($project: ID!, $question: String!, $about: ID, $utcOffsetMinutes: Int) {
  ask(project: $project, question: $question, about: $about, utcOffsetMinutes: $utcOffsetMinutes) {
    intent verdict { state headline } confidence understood about
    steps { ...Told } impact { ...Told } recommendations { text url }
    references { id kind title } followUps { question about subject { id title } }
  }
} fragment Told on Statement { text basis references { id } }`

export interface Answered extends Record<'steps' | 'impact', { text: string; basis: string }[]> {
  intent: string
  verdict: { state: 'HEALTHY' | 'ATTENTION' | 'RISK' | 'FAILED' | 'UNKNOWN'; headline: string }
  understood: string | null
  recommendations: { text: string; url: string }[]
  followUps: { question: string; subject: { id: string; title: string } | null }[]
}

export interface Started {
  id: string
  replacedSecrets?: string[]
}

export type Counts = Record<'passed' | 'failed' | 'errored' | 'unscored', number>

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

export interface Gate {
  outcome: 'PASS' | 'FAIL' | 'UNDECIDED'
  reasons: string[]
}

export interface Effect extends Record<'baselineRate' | 'candidateRate' | 'delta' | 'pValue', number | null> {
  verdict: string
  deltaInterval: Interval | null
}

export type ItemSide = Record<'output' | 'error', string | null>

type Changed = 'regressed' | 'improved' | 'incomparable' | 'flaky' | 'unchanged' | 'unscored'

export interface Compared
  extends Effect, Record<Changed | 'expectedChanged' | 'edited' | 'added' | 'removed' | 'notRun', number> {
  baseline: { id: string; name: string; isImported: boolean; fileName: string | null }
  gate: Gate
  metrics: (Effect & { label: string })[]
  measures: { headline: string; breached: boolean; isGated: boolean }[]
  changedPins: { pin: string; before: string | null; after: string | null; fields: { path: string }[] }[]
  slices: { nodes: { column: string; value: string; compared: number; regressed: number }[] }
  items: { nodes: { baseline: ItemSide; candidate: ItemSide & FailedRun['item'] & { sequence: number } }[] }
}

export interface Report {
  id: string
  status: string
  statusReason: string | null
  stopCause: string | null
  erasedAt: string | null
  expiredAt: string | null
  spentUsd: number
  request?: { url: string | null; body: string | null }
  profileVersion: { id: string } | null
  stoppedEarly: boolean
  url: string
  trials: number
  maxCostUsd: number | null
  progress: { planned: number }
  agent: { name: string }
  agentVersion: { number: number; label: string | null }
  promptVersion: { number: number; prompt: { name: string } } | null
  datasetVersion: { number: number; dataset: { name: string } }
  summary: Counts &
    Rate &
    Record<'total' | 'truncated' | 'runsWithTokens' | 'runsWithCost' | 'runsWithLatency' | 'ungraded', number> &
    Record<'inputTokens' | 'outputTokens' | 'costUsd' | 'judgeCostUsd', number | null> & {
      latencyMs: { p50: number; p95: number } | null
      metrics: (Counts & Rate & { label: string; type: string })[]
      errors: { errorClass: string; count: number }[]
      failedAttempts: { target: string; cause: string; attempts: number }[] | null
      trials: { passedEveryTrialRate: number | null; flakyItems: number } | null
    }
  comparison: Compared | null
  gate: Gate
  rootCause: { headline: string; findings: { title: string; recommendation: string }[] }
  runs?: { nodes: FailedRun[] }
}
