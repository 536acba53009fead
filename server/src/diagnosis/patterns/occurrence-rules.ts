// When a job counts as showing a pattern. An unlisted pattern needs a statistical test over runs, or is not about jobs.
import type { GateRules } from '@broks-forge/sdk/schema/job'
import type { MetricType } from '@broks-forge/sdk/schema/metric'
import { Prisma } from '../../../generated/prisma/client.ts'
import type { AttemptCause } from '../../evaluations/runs/failed-attempts.ts'
import type { ChangedPart } from '../../evaluations/drops/drop.ts'
import type { Thresholds } from '../../platform/thresholds.ts'
import { REMOTE_METRIC_TYPES } from '../../comparisons/gate/notes.ts'
import { RETRIED_ERRORS } from '../advisor/agent-advisor.ts'
import { STOPPED_BY_RATE_LIMIT } from '../advisor/load-facts.ts'

const { sql } = Prisma

export type OccurrenceSource = 'costs' | 'baselines' | 'prompts' | 'agents' | 'runs'

interface Rule {
  words: string
  /** On a job `j` and the fields `s` of its summary. Each use of `j.summary` would decompress it again. */
  where?: (thresholds: Thresholds) => Prisma.Sql
  /** What `occurrences.ts` reads for it, where a summary is not enough. */
  reads?: OccurrenceSource
}

function errored(...classes: string[]) {
  const tests = classes.map((errorClass) => sql`s.errors @> ${JSON.stringify([{ errorClass }])}::jsonb`)
  return sql`(j.errored > 0 AND (${Prisma.join(tests, ' OR ')}))`
}

const stopped = (cause: string) => sql`j."stopCause" = ${cause}`

const retried = (cause: AttemptCause, target?: 'AGENT') =>
  sql`s."failedAttempts" @> ${JSON.stringify([{ cause, target }])}::jsonb`

const RETRIED_TOO = 'Attempts that were made again count, except in jobs of 0.5.0 or before, which did not record them.'

const gateCeiling = (rule: keyof GateRules) => sql`(j.gate ->> ${rule}::text)::float8`

const droppedWith = (...parts: ChangedPart[]) => sql`jsonb_exists_any(s.drop -> 'changed', ${parts}::text[])`

const DATASET_OR_GRADING_CHANGED = droppedWith('DATASET', 'PROFILE')

const metricWhere = (test: string) => sql`s.metrics @? ${`$[*] ? (${test})`}::jsonpath`

const failed = (type: MetricType) => metricWhere(`@.failed > 0 && @.type == "${type}"`)

const IS_REMOTE_METRIC = REMOTE_METRIC_TYPES.map((type) => `@.type == "${type}"`).join(' || ')

const PROMPT_RULE: Rule = { words: 'Jobs whose prompt version has it.', reads: 'prompts' }
const AGENT_RULE: Rule = { words: 'Jobs whose agent version has it.', reads: 'agents' }
const RAG_SETTINGS_RULE: Rule = {
  words: "Jobs whose agent has it in its version's parameters or its metadata. Traces are not read.",
  reads: 'agents',
}

const createRunRule = (what: string): Rule => ({ words: `Jobs in which a run failed ${what}.`, reads: 'runs' })

export const OCCURRENCE_RULES: Record<string, Rule> = {
  TIMEOUT: {
    words: `Jobs in which a call timed out, or that stalled without being rate-limited. ${RETRIED_TOO}`,
    where: () =>
      sql`${errored('TIMEOUT')} OR ${retried('TIMEOUT', 'AGENT')} OR (${stopped('NO_PROGRESS')} AND NOT ${STOPPED_BY_RATE_LIMIT})`,
  },
  NETWORK_FAILURE: {
    words: `Jobs in which a call did not reach the agent. ${RETRIED_TOO}`,
    where: () => sql`${errored('NETWORK', 'BLOCKED')} OR ${retried('NETWORK', 'AGENT')}`,
  },
  HTTP_ERROR: {
    words: `Jobs in which a call ended in such a status. ${RETRIED_TOO}`,
    where: () =>
      sql`${errored('SERVER_ERROR', 'OTHER_HTTP')} OR ${retried('SERVER_ERROR', 'AGENT')} OR ${retried('OTHER_HTTP', 'AGENT')}`,
  },
  CODE_FAILURE: {
    words: "Jobs in which the agent's code failed, or that lost their runner and were not resumed.",
    where: () => sql`${errored('CODE_ERROR')} OR ${stopped('RUNNER_LOST')}`,
  },
  AUTH_FAILURE: { words: 'Jobs in which a call was refused its key.', where: () => errored('AUTHENTICATION') },
  UNKNOWN_MODEL: { words: 'Jobs in which a call named an unknown model.', where: () => errored('UNKNOWN_MODEL') },
  UNREADABLE_REPLY: { words: 'Jobs in which a reply could not be read.', where: () => errored('UNREADABLE_REPLY') },
  QUOTA_EXHAUSTED: { words: 'Jobs that it stopped, and that were not resumed.', where: () => stopped('QUOTA') },
  RATE_LIMITED: {
    words: `Jobs in which a call met a rate limit, or that one stopped. ${RETRIED_TOO}`,
    where: () => sql`${retried('RATE_LIMIT')} OR ${STOPPED_BY_RATE_LIMIT}`,
  },
  MISSING_RETRY: {
    words: 'Jobs that allowed no retry, and in which some calls failed in a way that is retried.',
    where: () => sql`j.retries = 0 AND j.passed + j.failed + j.unscored > 0 AND ${errored(...RETRIED_ERRORS)}`,
  },
  TRUNCATED_OUTPUT: { words: 'Jobs in which an answer was cut off.', where: () => sql`s.truncated > 0` },
  JSON_PARSE_FAILURE: {
    words: 'Jobs in which a run failed a JSON valid metric (`JSON_VALID`).',
    where: () => failed('JSON_VALID'),
  },
  STEP_FAILURE: createRunRule('with an error in a span that passing runs have less often'),
  EMPTY_OUTPUT: createRunRule('with an empty answer'),
  REFUSAL: createRunRule('with a refusal'),
  EXACT_MATCH_MISS: createRunRule('with the right answer in the wrong form'),
  WRONG_ANSWER: createRunRule('by its tool calls, its retrieval, or an answer that no other cause explains'),
  FLAKY_OUTPUT: { words: 'Jobs with a flaky item.', where: () => sql`(s.trials ->> 'flakyItems')::int > 0` },
  JUDGE_FAILURE: {
    words: 'Jobs in which a judge or a scorer left a run unscored.',
    where: () => metricWhere(`@.unscored > 0 && (${IS_REMOTE_METRIC})`),
  },
  MISSING_DATA: {
    words: 'Jobs in which a metric that calls nothing left a run unscored, or that could not run.',
    where: () => sql`${metricWhere(`@.unscored > 0 && !(${IS_REMOTE_METRIC})`)} OR ${stopped('CANNOT_RUN')}`,
  },
  HIGH_LATENCY: {
    words:
      "Jobs whose 95th percentile is over the threshold or the gate's ceiling, or in which a run failed a latency metric.",
    where: ({ latencyMs }) =>
      sql`(s."latencyMs" ->> 'p95')::float8 > least(${latencyMs}::float8, ${gateCeiling('maxP95LatencyMs')}) OR ${failed('LATENCY')}`,
  },
  TOKEN_BLOAT: {
    words:
      "Jobs whose mean is over the threshold or the gate's ceiling, or in which a run failed a token count metric.",
    where: ({ tokensPerRun }) =>
      sql`s."inputTokens" + s."outputTokens" > least(${tokensPerRun}::float8, ${gateCeiling('maxMeanTokens')}) * s."runsWithTokens" OR ${failed('TOKEN_COUNT')}`,
  },
  COST_SPIKE: {
    words:
      "Jobs that jumped against their agent's history, reached their cost limit, or broke a cost metric or the gate's ceiling.",
    where: () =>
      sql`${stopped('COST_LIMIT')} OR ${failed('COST')} OR s."costUsd" > ${gateCeiling('maxMeanCostUsd')} * s."runsWithCost" * (1 + 1e-9)`,
    reads: 'costs',
  },
  PROMPT_REGRESSION: {
    words: 'Jobs whose answers dropped with a new prompt, or regressed against a baseline job with another.',
    where: () => sql`${droppedWith('PROMPT')} AND NOT ${DATASET_OR_GRADING_CHANGED}`,
    reads: 'baselines',
  },
  VERSION_REGRESSION: {
    words:
      'Jobs whose answers dropped with a new agent version or model, or regressed against a baseline job with another.',
    where: () => sql`${droppedWith('AGENT', 'MODEL')} AND NOT ${DATASET_OR_GRADING_CHANGED}`,
    reads: 'baselines',
  },
  YARDSTICK_CHANGE: {
    words: 'Jobs whose pass rate dropped with other items or other grading.',
    where: () => DATASET_OR_GRADING_CHANGED,
  },
  PROMPT_BLOAT: PROMPT_RULE,
  PROMPT_REPETITION: PROMPT_RULE,
  PROMPT_CONTRADICTION: PROMPT_RULE,
  PROMPT_INJECTION_RISK: {
    words: 'Jobs whose prompt version has outside text inside an instruction.',
    reads: 'prompts',
  },
  PROMPT_PLACEHOLDER_TYPO: PROMPT_RULE,
  MISSING_AUTH: { words: 'Jobs whose agent version calls a public host with no credential.', reads: 'agents' },
  INSECURE_TRANSPORT: AGENT_RULE,
  RAG_LOW_SIMILARITY: RAG_SETTINGS_RULE,
  RAG_CHUNK_OVERSIZED: RAG_SETTINGS_RULE,
  RAG_NO_OVERLAP: RAG_SETTINGS_RULE,
  RAG_TOO_MANY_DOCUMENTS: RAG_SETTINGS_RULE,
}
