// Assesses a stage from the run alone, which is what Forge saw from outside the agent.
import { clip, plural } from '@broks-forge/sdk/format'
import type { Run } from '../../../generated/prisma/client.ts'
import type { FailedAttempts } from '../../evaluations/failed-attempts.ts'
import { TRUNCATING_REASONS } from '../../providers/finish-reason.ts'
import { someOf } from './span-readings.ts'
import { reading, type Reading, type StageName } from './stage.ts'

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
  failedAttempts: FailedAttempts[] | null
  results: { metric: string; type: string; passed: boolean | null; detail: string | null }[]
}

export const wasNotSent = (run: RunFacts) => run.errorClass === 'BLOCKED'
const isUnreadable = (run: RunFacts) => run.errorClass === 'UNREADABLE_REPLY'
export const callFailed = (run: RunFacts) => run.outcome === 'ERRORED' && !isUnreadable(run)
const errorOf = (run: RunFacts) => clip(run.error ?? 'The call failed.', 500)
const isBlank = (text: string | null) => !text?.trim()

function prompt(run: RunFacts) {
  if (run.prompt === null)
    return reading('SKIPPED', null, "The job has no prompt, so the item's input was sent as it is.")
  return isBlank(run.prompt)
    ? reading('WARN', 'Empty', "The job's prompt came out empty for this item.")
    : reading('OK', 'Filled in', "Forge filled in the job's prompt from the item.")
}

function unseen(run: RunFacts, what: string) {
  if (wasNotSent(run)) return reading('SKIPPED', null, 'The call was never made.')
  return run.isBareModel
    ? reading('SKIPPED', null, `Forge called the model itself, with no ${what}.`)
    : reading('NOT_INSTRUMENTED', null, `The agent reported no ${what}.`)
}

const tools = (run: RunFacts) =>
  run.toolCalls === null || run.toolCalls === '[]'
    ? unseen(run, 'tool call')
    : reading('OK', 'In the reply', 'The reply names tool calls. No span shows them being run.')

function model(run: RunFacts) {
  const parts = [run.httpStatus !== null && `HTTP ${run.httpStatus}`, run.attempts > 1 && plural(run.attempts, 'call')]
  const detail = parts.filter(Boolean).join(', ') || null
  if (callFailed(run)) return reading('ERROR', detail, errorOf(run))
  if (TRUNCATING_REASONS.includes(run.finishReason ?? ''))
    return reading('WARN', detail, 'The answer was cut off at a token limit.')
  const whole = 'No span shows a model, so this is the whole call.'
  return reading('OK', detail, run.isBareModel ? 'The model answered.' : whole)
}

function parser(run: RunFacts) {
  if (isUnreadable(run)) return reading('ERROR', 'Unreadable reply', errorOf(run))
  if (callFailed(run)) return reading('SKIPPED', null, 'There was no answer to read.')
  const invalid = run.results.find(({ type, passed }) => type === 'JSON_VALID' && passed === false)
  return invalid
    ? reading('WARN', 'Not the JSON asked for', clip(invalid.detail ?? `${invalid.metric} failed.`, 300))
    : reading('OK', 'Answer found', 'Forge read the answer from the reply.')
}

function output(run: RunFacts) {
  if (run.outcome === 'ERRORED') return reading('SKIPPED', null, 'There was no answer to grade.')
  const having = (passed: boolean | null) => run.results.filter((result) => result.passed === passed)
  const detail = `${having(true).length} of ${plural(run.results.length, 'metric')} passed`
  function about(results: RunFacts['results'], what: string) {
    const why = results[0]?.detail
    return `${someOf(results.map(({ metric }) => metric))} ${what}${why ? `: ${clip(why, 300)}` : '.'}`
  }
  const [failed, unscored] = [having(false), having(null)]
  if (run.outcome === 'FAILED')
    return reading('ERROR', detail, failed.length > 0 ? about(failed, 'failed') : 'The profile is not met.')
  if (unscored.length > 0) return reading('WARN', detail, about(unscored, 'could not be computed'))
  if (run.outcome === 'UNSCORED') return reading('WARN', detail, 'The answer could not be graded.')
  if (failed.length > 0) return reading('WARN', detail, `The run passed, though ${about(failed, 'failed')}`)
  return isBlank(run.output) && (run.toolCalls ?? '[]') === '[]'
    ? reading('WARN', detail, 'The run passed, though the answer is empty.')
    : reading('OK', detail, 'The answer meets the profile.')
}

export const READ_RUN: Record<StageName, (run: RunFacts) => Reading> = {
  PROMPT: prompt,
  MEMORY: (run) => unseen(run, 'use of memory'),
  RETRIEVER: (run) => unseen(run, 'retrieval'),
  TOOLS: tools,
  MODEL: model,
  PARSER: parser,
  OUTPUT: output,
}
