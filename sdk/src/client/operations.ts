// Every GraphQL document that the CLI sends, and the types of their results. A test validates each against the schema.
import type { FragmentOf, ResultOf } from 'gql.tada'
import { graphql } from './graphql.ts'

export const EVALUATE = graphql(
  `mutation ($input: EvaluateInput!) { started: evaluate(input: $input) { id replacedSecrets reuse { jobId whyNone } } }`,
)

export const EVALUATE_MATRIX = graphql(
  `mutation ($input: EvaluateMatrixInput!) { started: evaluateMatrix(input: $input) { id replacedSecrets } }`,
)

const ESTIMATE = graphql(`fragment EstimateFields on Estimate {
  headline jobs items trials { low high } calls { low high } costUsd { low high } knownCostUsd { low high } notes
  callees { job role label model calls { low high } reusedCalls costUsd { low high } basis measuredIn }
}`)

export const DRY_RUN = graphql(
  `mutation ($input: EvaluateInput!) { estimate: dryRunEvaluation(input: $input) { ...EstimateFields } }`,
  [ESTIMATE],
)

export const DRY_RUN_MATRIX = graphql(
  `mutation ($input: EvaluateMatrixInput!) { estimate: dryRunMatrix(input: $input) { ...EstimateFields } }`,
  [ESTIMATE],
)

export const BENCHMARK_JOBS = graphql(
  `query ($id: ID!) { benchmark(id: $id) { jobs { id status progress { planned } } } }`,
)

export const BENCHMARK_REPORT = graphql(`query ($id: ID!) {
  benchmark(id: $id) {
    id name url gate { outcome reasons notes }
    leaderboard {
      rankBy headline hasWinner alsoDiffersIn
      entries {
        rank label unranked test value interval { low high } passRate costUsd latencyMs tokens
        isOnCostFrontier isOnLatencyFrontier job { id part { items } }
      }
    }
  }
}`)

export const DEMO = graphql(
  `mutation ($project: ID!) { createDemo(project: $project) { slug url evaluationJobs { totalCount } } }`,
)

export const CANCEL = graphql(`mutation ($id: ID!) { cancelEvaluation(id: $id) { id status } }`)

export const RESUME = graphql(
  `mutation ($id: ID!, $maxCostUsd: Float) { resumeEvaluation(id: $id, maxCostUsd: $maxCostUsd) { id } }`,
)

export const RETRY_ERRORS = graphql(
  `mutation ($id: ID!, $key: String) { job: retryErrors(id: $id, idempotencyKey: $key) { id replacedSecrets } }`,
)

export const TOP_UP = graphql(`mutation ($id: ID!, $isSameBuild: Boolean, $key: String) {
  job: topUpEvaluation(id: $id, isSameBuild: $isSameBuild, idempotencyKey: $key) { id replacedSecrets }
}`)

export const RESCORE = graphql(`mutation (
  $id: ID!, $profile: NamedProfileVersionInput, $dataset: NamedDatasetVersionInput, $providers: [ProviderInput!],
  $gate: GateInput, $slices: [String!], $regrade: Boolean, $key: String
) {
  job: rescoreEvaluation(
    id: $id, profile: $profile, dataset: $dataset, providers: $providers, gate: $gate, slices: $slices,
    regrade: $regrade, idempotencyKey: $key
  ) { id replacedSecrets }
}`)

export const CREATE_KEY = graphql(`mutation ($input: CreateApiKeyInput!) { createApiKey(input: $input) { secret } }`)

const VERSION_NAME = graphql(`fragment VersionName on Version { number artifact { name } }`)

export const PROMOTE_VERSION = graphql(
  `mutation ($id: ID!, $reason: String) { promoteVersion(id: $id, reason: $reason) { ...VersionName } }`,
  [VERSION_NAME],
)

export const PROMOTE_JOB = graphql(
  `mutation ($id: ID!, $reason: String) {
    promoteEvaluation(id: $id, reason: $reason) {
      model agent { activeVersion { ...VersionName } } promptVersion { ...VersionName } summary { total errored }
      asBaseline { warning }
    }
  }`,
  [VERSION_NAME],
)

export const WATCH = graphql(`subscription ($id: ID!) {
  evaluationJob(id: $id) { status statusReason trials maxTrials progress { planned finished passed failed errored unscored } } }`)

export const RUNNER_NEEDS = graphql(`query ($id: ID!) {
  evaluationJob(id: $id) {
    status concurrency agent { name } agentVersion { runOn url module command codeHash }
    runner { callsAgent scorers { label options } }
  }
}`)

const COMPARISON = graphql(`fragment ComparisonFields on Comparison {
  verdict headline improved regressed delta deltaInterval { low high } pValue
  compared incomparable flaky unchanged unscored added removed expectedChanged edited notRun reused regradedOnly graderMoved
  baselineRate candidateRate margin possibleDrop itemsToSettle stoppedEarly url
  baseline { id name isImported fileName trials pooledJobs { id } } candidate { id } gate { outcome reasons }
  metrics { label verdict improved regressed baselineRate candidateRate delta deltaInterval { low high } pValue
    meanScore { compared baselineMean candidateMean delta deltaInterval { low high } pValue } }
  measures { measure headline baselineMean candidateMean change changeInterval { low high } pValue tolerance exceeded breached isGated }
  changedPins { pin before after fields { path } }
  slices(first: 5) { totalCount nodes { column value compared regressed improved delta pValue } }
  items(kinds: [REGRESSED], first: 10) {
    nodes {
      kind
      baseline { output error excerpt { number turnCount input output tools } }
      candidate { sequence input expected output error excerpt { number turnCount input output tools } }
    }
  }
}`)

export const COMPARE = graphql(
  `query ($baseline: ID!, $candidate: ID!, $rules: ComparisonRulesInput) {
  comparison(baseline: $baseline, candidate: $candidate, rules: $rules) { ...ComparisonFields } }`,
  [COMPARISON],
)

export const REPORT = graphql(
  `query ($id: ID!, $withFailures: Boolean!) {
  evaluationJob(id: $id) {
    id status statusReason stopCause stoppedEarly url trials maxTrials maxCostUsd spentUsd startedAt completedAt durationMs erasedAt expiredAt
    progress { planned }
    topsUp { id }
    part { description items datasetItems }
    reuse { jobId whyNone }
    agent { id name }
    agentVersion { id number label }
    request: agentVersion @include(if: $withFailures) { url body codeHash }
    promptVersion { id number prompt { id name } }
    datasetVersion { id number dataset { id name } }
    profileVersion { id }
    summary {
      total passed failed errored unscored truncated passRate passRateRange { low high } passRateInterval { low high }
      latencyMs { p50 p95 } inputTokens outputTokens costUsd judgeCostUsd simulatorCostUsd reachedMaxTurns simulatorFailures
      runsWithTokens runsWithCost runsWithLatency ungraded reusedAnswers reusedGrades
      metrics { label type passed failed errored unscored notApplicable passRate passRateRange { low high } passRateInterval { low high } meanScore }
      errors { errorClass count } failedAttempts { target cause attempts runs }
      trials { passedEveryTrial passedEveryTrialRate flakyItems passHatK passAtK }
      slices { column values(first: 100) { totalCount nodes {
        value items notRun total passed failed errored unscored passRate passRateRange { low high } passRateInterval { low high }
      } } }
    }
    comparison { ...ComparisonFields }
    gate { outcome reasons }
    rootCause { conclusion headline findings { cause title severity share recommendation } }
    runs(outcomes: [FAILED, ERRORED, UNSCORED], skipRepeats: true, first: 5) @include(if: $withFailures) {
      nodes {
        sequence trial outcome error output(maxLength: 2000)
        excerpt { number turnCount input output tools }
        item { input(maxLength: 2000) expected(maxLength: 2000) }
        results { metric passed detail turn }
      }
    }
  }
}`,
  [COMPARISON],
)

const STATEMENT = graphql(`fragment StatementFields on Statement { text basis references { id } }`)

export const ASK = graphql(
  `query ($project: ID!, $question: String!, $about: ID, $utcOffsetMinutes: Int) {
  ask(project: $project, question: $question, about: $about, utcOffsetMinutes: $utcOffsetMinutes) {
    intent verdict { state headline } confidence understood about
    steps { ...StatementFields } impact { ...StatementFields } recommendations { text url }
    references { id kind title } followUps { question about subject { id title } }
  }
}`,
  [STATEMENT],
)

export const DATASET_FILES = graphql(
  `query ($input: DatasetVersionInput!) { datasetFiles(input: $input) { name place sha256 } }`,
)

export const MISSING_ATTACHMENTS = graphql(
  `query ($project: String!, $hashes: [String!]!) { missingAttachments(project: $project, hashes: $hashes) }`,
)

export const PREVIEW_ERASURE = graphql(`query ($id: ID!) { erasurePreview(id: $id) { goes stays } }`)

export const ERASE = graphql(`mutation ($id: ID!) { erase(id: $id) }`)

export type JobStartReply = ResultOf<typeof EVALUATE>['started']
export type JobUpdate = ResultOf<typeof WATCH>['evaluationJob']
export type PinnedCode = NonNullable<ResultOf<typeof RUNNER_NEEDS>['evaluationJob']>
export type JobReport = NonNullable<ResultOf<typeof REPORT>['evaluationJob']>
type StoredBenchmark = NonNullable<ResultOf<typeof BENCHMARK_REPORT>['benchmark']>
export type MatrixEntry = Omit<StoredBenchmark['leaderboard']['entries'][number], 'job'> & { job: JobReport }
/** What `forge eval --json` prints for a matrix. */
export type MatrixReport = Omit<StoredBenchmark, 'leaderboard'> & {
  spentUsd: number
  leaderboard: Omit<StoredBenchmark['leaderboard'], 'entries'> & { entries: MatrixEntry[] }
}
/** What `forge eval --dry-run --json` prints. */
export type EstimateReport = FragmentOf<typeof ESTIMATE>
export type ComparisonReport = FragmentOf<typeof COMPARISON>
export type PromotedVersion = FragmentOf<typeof VERSION_NAME>
export type BrokAnswer = ResultOf<typeof ASK>['ask']
