// Assesses a stage from the run alone, which is what Forge saw from outside the agent.
import { truncate, pluralize } from '@broks-forge/sdk/format'
import { NOTHING_APPLIES } from '@broks-forge/sdk/score-wording'
import type { Run } from '../../../generated/prisma/client.ts'
import type { FailedAttempts } from '../../evaluations/runs/failed-attempts.ts'
import { TRUNCATING_REASONS } from '../../providers/backends/finish-reason.ts'
import { formatNames } from './assess-spans.ts'
import { createAssessment, type StageAssessment, type StageName } from './stage.ts'

export interface RunFacts extends Pick<
  Run,
  | 'outcome'
  | 'prompt'
  | 'output'
  | 'toolCalls'
  | 'latencyMs'
  | 'httpStatus'
  | 'attempts'
  | 'finishReason'
  | 'error'
  | 'errorClass'
> {
  /** Forge called a provider's model itself, so no agent did anything in between. */
  isBareModel: boolean
  /** A runner made the call, and Forge has only its word. */
  isReported?: boolean
  failedAttempts: FailedAttempts[] | null
  results: { metric: string; type: string; passed: boolean | null; detail: string | null }[]
}

export const wasNotSent = (run: RunFacts) => run.errorClass === 'BLOCKED'
const isUnreadable = (run: RunFacts) => run.errorClass === 'UNREADABLE_REPLY'
export const callFailed = (run: RunFacts) => run.outcome === 'ERRORED' && !isUnreadable(run)
const formatError = (run: RunFacts) => truncate(run.error ?? 'The call failed.', 500)
const isBlank = (text: string | null) => !text?.trim()

function assessPrompt(run: RunFacts) {
  if (run.prompt === null)
    return createAssessment('SKIPPED', null, "The job has no prompt, so the item's input was sent as it is.")
  return isBlank(run.prompt)
    ? createAssessment('WARN', 'Empty', "The job's prompt came out empty for this item.")
    : createAssessment('OK', 'Filled in', "Forge filled in the job's prompt from the item.")
}

function assessUnreported(run: RunFacts, what: string) {
  if (wasNotSent(run)) return createAssessment('SKIPPED', null, 'The call was never made.')
  return run.isBareModel
    ? createAssessment('SKIPPED', null, `Forge called the model itself, with no ${what}.`)
    : createAssessment('NOT_INSTRUMENTED', null, `The agent reported no ${what}.`)
}

const assessTools = (run: RunFacts) =>
  run.toolCalls === null || run.toolCalls === '[]'
    ? assessUnreported(run, 'tool call')
    : createAssessment('OK', 'In the reply', 'The reply names tool calls. No span shows them being run.')

function assessModel(run: RunFacts) {
  const parts = [
    run.httpStatus !== null && `HTTP ${run.httpStatus}`,
    run.attempts > 1 && pluralize(run.attempts, 'call'),
  ]
  const detail = parts.filter(Boolean).join(', ') || null
  if (callFailed(run)) return createAssessment('ERROR', detail, formatError(run))
  if (TRUNCATING_REASONS.includes(run.finishReason ?? ''))
    return createAssessment('WARN', detail, 'The answer was cut off at a token limit.')
  const whole = `No span shows a model, so this is the whole call${run.isReported ? ', as a runner reported it' : ''}.`
  return createAssessment('OK', detail, run.isBareModel ? 'The model answered.' : whole)
}

function assessParser(run: RunFacts) {
  if (isUnreadable(run)) return createAssessment('ERROR', 'Unreadable reply', formatError(run))
  if (callFailed(run)) return createAssessment('SKIPPED', null, 'There was no answer to read.')
  const invalid = run.results.find(({ type, passed }) => type === 'JSON_VALID' && passed === false)
  return invalid
    ? createAssessment('WARN', 'Not the JSON asked for', truncate(invalid.detail ?? `${invalid.metric} failed.`, 300))
    : createAssessment('OK', 'Answer found', 'Forge read the answer from the reply.')
}

function assessOutput(run: RunFacts) {
  if (run.outcome === 'ERRORED') return createAssessment('SKIPPED', null, 'There was no answer to grade.')
  if (run.outcome === 'UNSCORED' && run.results.length === 0)
    return createAssessment('WARN', 'Not graded', NOTHING_APPLIES)
  const having = (passed: boolean | null) => run.results.filter((result) => result.passed === passed)
  const detail = `${having(true).length} of ${pluralize(run.results.length, 'metric')} passed`
  function about(results: RunFacts['results'], what: string) {
    const why = results[0]?.detail
    return `${formatNames(results.map(({ metric }) => metric))} ${what}${why ? `: ${truncate(why, 300)}` : '.'}`
  }
  const [failed, unscored] = [having(false), having(null)]
  if (run.outcome === 'FAILED')
    return createAssessment('ERROR', detail, failed.length > 0 ? about(failed, 'failed') : 'The profile is not met.')
  if (unscored.length > 0) return createAssessment('WARN', detail, about(unscored, 'could not be computed'))
  if (run.outcome === 'UNSCORED') return createAssessment('WARN', detail, 'The answer could not be graded.')
  if (failed.length > 0) return createAssessment('WARN', detail, `The run passed, though ${about(failed, 'failed')}`)
  return isBlank(run.output) && (run.toolCalls ?? '[]') === '[]'
    ? createAssessment('WARN', detail, 'The run passed, though the answer is empty.')
    : createAssessment('OK', detail, 'The answer meets the profile.')
}

export const ASSESS_FROM_RUN: Record<StageName, (run: RunFacts) => StageAssessment> = {
  PROMPT: assessPrompt,
  MEMORY: (run) => assessUnreported(run, 'use of memory'),
  RETRIEVER: (run) => assessUnreported(run, 'retrieval'),
  TOOLS: assessTools,
  MODEL: assessModel,
  PARSER: assessParser,
  OUTPUT: assessOutput,
}
