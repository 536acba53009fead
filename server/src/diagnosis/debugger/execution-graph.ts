// How many of a job's runs went through each step, from its summary alone.
import { formatCount, pluralize } from '@broks-forge/sdk/format'
import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import { isJobActive } from '../../evaluations/jobs/pins.ts'
import { countFinishedRuns } from '../../evaluations/summaries/rates.ts'
import type { Summary } from '../../evaluations/summaries/summary.ts'
import type { StageStatus } from './stage.ts'

export const STEP_NAMES = {
  INPUT: 'An item is taken from the dataset.',
  PROMPT: 'The prompt is filled in. A job whose items do not fit its prompt never starts, so no run breaks here.',
  CALL: 'The agent is called. A run that breaks here is ERRORED.',
  JUDGE: 'The metrics are computed. A run that breaks here is UNSCORED.',
  RESULT: 'The profile decides. A run that breaks here is FAILED.',
}

export interface ExecutionStep {
  name: keyof typeof STEP_NAMES
  status: StageStatus
  entered: number
  passed: number
  broke: number
  /** Error classes at CALL, and metrics' labels after it. The commonest first. */
  reasons: { name: string; count: number }[]
  explanation: string
}

type Job = Pick<EvaluationJob, 'status' | 'planned' | 'promptVersionId' | 'derivation'>
type Counted = Pick<Summary, 'passed' | 'failed' | 'errored' | 'unscored' | 'errors' | 'metrics' | 'reused'>

function computeInputStep(job: Job, finished: number): ExecutionStep {
  const left = job.planned - finished
  const rest = isJobActive(job)
    ? `, and ${formatCount(left)} to come`
    : `. The job stopped with ${formatCount(left)} not run`
  return {
    name: 'INPUT',
    status: left > 0 && !isJobActive(job) ? 'WARN' : 'OK',
    entered: job.planned,
    passed: finished,
    broke: 0,
    reasons: [],
    explanation: `${pluralize(finished, 'run')} finished${left > 0 ? rest : ''}.`,
  }
}

/** What passes one step enters the next. */
export function computeExecutionSteps(job: Job, summary: Counted): ExecutionStep[] {
  const finished = countFinishedRuns(summary)
  let entered = finished
  function step(
    name: ExecutionStep['name'],
    broke: number,
    reasons: ExecutionStep['reasons'],
    fine: string,
    broken: string,
  ) {
    const counts = { entered, passed: entered - broke, broke }
    entered = counts.passed
    const worst = name === 'JUDGE' ? 'WARN' : 'ERROR'
    const [status, explanation]: [StageStatus, string] =
      counts.entered === 0
        ? ['SKIPPED', `No run ${isJobActive(job) ? 'has come this far yet' : 'came this far'}.`]
        : broke > 0
          ? [worst, `${formatCount(broke)} of ${pluralize(counts.entered, 'run')} ${broken}.`]
          : ['OK', fine]
    const named = broke > 0 ? reasons.filter((reason) => reason.count > 0) : []
    return { name, status, ...counts, reasons: named.sort((a, b) => b.count - a.count), explanation }
  }
  const byMetric = (key: 'failed' | 'unscored') =>
    summary.metrics.map((metric) => ({ name: metric.label, count: metric[key] }))
  const errors = summary.errors.map((error) => ({ name: error.errorClass, count: error.count }))
  const prompt = step('PROMPT', 0, [], 'Every prompt was filled in.', '')
  const answered =
    job.derivation === 'RESCORE'
      ? 'The answers are those of an earlier job.'
      : summary.reused?.answers
        ? `${pluralize(summary.reused.answers, 'answer')} came from an earlier job, and no call failed.`
        : 'Every call was answered.'
  return [
    computeInputStep(job, finished),
    job.promptVersionId ? prompt : { ...prompt, status: 'SKIPPED', explanation: 'Inputs are sent as they are.' },
    step('CALL', summary.errored, errors, answered, 'got no answer'),
    step('JUDGE', summary.unscored, byMetric('unscored'), 'Every answer was graded.', 'could not be graded'),
    step('RESULT', summary.failed, byMetric('failed'), 'Every graded run passed.', 'did not meet the profile'),
  ]
}
