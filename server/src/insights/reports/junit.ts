// The gate's checks and every run as test cases. It never contradicts the exit code: under a gate that passes, a run
// that did not is skipped and not failed, since a CI server would turn the build red for it.
import { truncate } from '@broks-forge/sdk/format'
import { pickShownTexts } from '@broks-forge/sdk/turn-wording'
import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import type { GateCheckResult } from '../../comparisons/gate/checks.ts'
import { loadVisibleGate } from '../../comparisons/gate/visible-gate.ts'
import { isJobActive } from '../../evaluations/jobs/pins.ts'
import { countFinishedRuns } from '../../evaluations/summaries/rates.ts'
import { streamRunPages, type RunFields } from '../../evaluations/runs/run-pages.ts'
import type { Context } from '../../platform/context.ts'
import { REPORTED_RUN_FIELDS, whyNotPassed, type ReportedRun } from './job-report.ts'
import { escapeMarkup } from './document.ts'

const MAX_TEXT_LENGTH = 2000
const FIELDS = [...REPORTED_RUN_FIELDS, 'columns', 'errorClass', 'latencyMs'] as const

type Run = ReportedRun & Pick<RunFields, (typeof FIELDS)[number]>

/** A parser reads a tab or a line end in a value as a space. */
function attributes(values: Record<string, string | number>) {
  let text = ''
  for (const name in values) text += ` ${name}="${escapeMarkup(values[name] ?? '')}"`
  return text
}

const element = (name: string, values: Record<string, string | number>, content = '') =>
  `<${name}${attributes(values)}${content ? `>${content}</${name}>` : '/>'}`

const seconds = (ms: number) => (ms / 1000).toFixed(3)

const durationMs = ({ startedAt, completedAt }: EvaluationJob) =>
  startedAt && completedAt ? Math.max(0, completedAt.getTime() - startedAt.getTime()) : 0

function checkCase({ name, outcome, reason }: GateCheckResult) {
  const tag = outcome === 'FAIL' ? 'failure' : 'error'
  const content =
    outcome === 'PASS'
      ? element('system-out', {}, escapeMarkup(reason))
      : element(tag, { message: reason, type: outcome }, escapeMarkup(reason))
  return `${element('testcase', { classname: 'gate', name, time: 0 }, content)}\n`
}

function runCase(job: EvaluationJob, run: Run, isTolerated: boolean) {
  const { sequence, trial, outcome, expected } = run
  const { input, output } = pickShownTexts(run)
  const name = `Item ${sequence}${job.trials > 1 ? `, trial ${trial}` : ''}: ${truncate(run.input ?? run.columns ?? '', 80)}`
  let content = ''
  if (outcome !== 'PASSED') {
    const why = truncate(whyNotPassed(job, run), MAX_TEXT_LENGTH)
    const texts = Object.entries({ Input: input, Expected: expected, Output: output })
    const body = escapeMarkup(
      texts
        .flatMap(([label, text]) => (text === null ? [] : `${label}: ${truncate(text, MAX_TEXT_LENGTH)}`))
        .join('\n'),
    )
    content =
      isTolerated || outcome === 'UNSCORED'
        ? element('skipped', { message: `${outcome}${isTolerated ? ', which the gate allows' : ''}. ${why}` }) +
          element('system-out', {}, body)
        : element(outcome === 'FAILED' ? 'failure' : 'error', { message: why, type: run.errorClass ?? outcome }, body)
  }
  return `${element('testcase', { classname: 'runs', name, time: seconds(run.latencyMs ?? 0) }, content)}\n`
}

export async function* renderJunit(ctx: Context, job: EvaluationJob, title: string) {
  const { outcome, checks } = await loadVisibleGate(ctx, job)
  const isTolerated = outcome === 'PASS'
  const judged = (wanted: string) => checks.filter((check) => check.outcome === wanted).length
  const gate = { tests: checks.length, failures: judged('FAIL'), errors: judged('UNDECIDED'), skipped: 0 }
  // The counts come before the cases, and would not match those of a job that is still writing runs.
  const counts = isJobActive(job) ? { passed: 0, failed: 0, errored: 0, unscored: 0 } : job
  const tests = countFinishedRuns(counts)
  const runs = isTolerated
    ? { tests, failures: 0, errors: 0, skipped: tests - counts.passed }
    : { tests, failures: counts.failed, errors: counts.errored, skipped: counts.unscored }
  // Jenkins' schema has no count of skipped cases on the root.
  const all = {
    tests: gate.tests + runs.tests,
    failures: gate.failures + runs.failures,
    errors: gate.errors + runs.errors,
    time: seconds(tests > 0 ? durationMs(job) : 0),
  }

  yield `<?xml version="1.0" encoding="UTF-8"?>\n<testsuites${attributes({ name: title, ...all })}>\n`
  yield `<testsuite${attributes({ name: 'Gate', ...gate, time: 0 })}>\n${checks.map(checkCase).join('')}</testsuite>\n`
  yield `<testsuite${attributes({ name: 'Runs', ...runs, time: all.time })}>\n`
  for await (const page of tests > 0 ? streamRunPages(ctx, job, FIELDS) : [])
    yield page.map((run) => runCase(job, run, isTolerated)).join('')
  yield '</testsuite>\n</testsuites>\n'
}
