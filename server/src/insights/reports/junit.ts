// The gate's checks and every run as test cases. It never contradicts the exit code: under a gate that passes, a run
// that did not is skipped and not failed, since a CI server would turn the build red for it.
import { truncate } from '@broks-forge/sdk/format'
import { pickShownTexts } from '@broks-forge/sdk/turn-wording'
import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import type { GateCheckResult } from '../../comparisons/gate/checks.ts'
import { loadVisibleGate } from '../../comparisons/gate/visible-gate.ts'
import { computeDurationMs } from '../../evaluations/jobs/duration.ts'
import { isJobActive } from '../../evaluations/jobs/pins.ts'
import { listReportedByRunner } from '../../evaluations/jobs/runner-note.ts'
import { countFinishedRuns } from '../../evaluations/summaries/rates.ts'
import { streamRunPages, type RunFields } from '../../evaluations/runs/run-pages.ts'
import type { Context } from '../../platform/context.ts'
import { REPORTED_RUN_FIELDS, whyNotPassed, type ReportedRun } from './job-report.ts'
import { escapeMarkup } from './document.ts'

const MAX_TEXT_LENGTH = 2000
const FIELDS = [...REPORTED_RUN_FIELDS, 'columns', 'errorClass', 'latencyMs'] as const

type Run = ReportedRun & Pick<RunFields, (typeof FIELDS)[number]>

interface ReportedJob {
  job: EvaluationJob
  label?: string
}

/** A parser reads a tab or a line end in a value as a space. */
function attributes(values: Record<string, string | number>) {
  let text = ''
  for (const name in values) text += ` ${name}="${escapeMarkup(values[name] ?? '')}"`
  return text
}

const element = (name: string, values: Record<string, string | number>, content = '') =>
  `<${name}${attributes(values)}${content ? `>${content}</${name}>` : '/>'}`

const seconds = (ms: number) => (ms / 1000).toFixed(3)

/** A time that is not known is left out. */
const timeAttribute = (ms: number | null) => (ms === null ? undefined : { time: seconds(ms) })

function checkCase({ name, outcome, reason }: GateCheckResult, prefix: string) {
  const tag = outcome === 'FAIL' ? 'failure' : 'error'
  const content =
    outcome === 'PASS'
      ? element('system-out', {}, escapeMarkup(reason))
      : element(tag, { message: reason, type: outcome }, escapeMarkup(reason))
  return `${element('testcase', { classname: `${prefix}gate`, name, time: 0 }, content)}\n`
}

function runCase(job: EvaluationJob, run: Run, isTolerated: boolean, prefix: string) {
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
  return `${element('testcase', { classname: `${prefix}runs`, name, time: seconds(run.latencyMs ?? 0) }, content)}\n`
}

/** A job's two suites. `label` sets them apart from those of other jobs in the file. */
async function openSuites(ctx: Context, { job, label }: ReportedJob) {
  const { outcome, checks } = await loadVisibleGate(ctx, job)
  const prefix = label === undefined ? '' : `${label}: `
  const isTolerated = outcome === 'PASS'
  const judged = (wanted: string) => checks.filter((check) => check.outcome === wanted).length
  const gate = { tests: checks.length, failures: judged('FAIL'), errors: judged('UNDECIDED'), skipped: 0 }
  // The counts come before the cases, and would not match those of a job that is still writing runs.
  const counts = isJobActive(job) ? { passed: 0, failed: 0, errored: 0, unscored: 0 } : job
  const tests = countFinishedRuns(counts)
  const runs = isTolerated
    ? { tests, failures: 0, errors: 0, skipped: tests - counts.passed }
    : { tests, failures: counts.failed, errors: counts.errored, skipped: counts.unscored }
  const ms = tests > 0 ? computeDurationMs(job) : 0

  async function* render() {
    const cases = checks.map((check) => checkCase(check, prefix)).join('')
    yield `<testsuite${attributes({ name: `${prefix}Gate`, ...gate, time: 0 })}>\n${cases}</testsuite>\n`
    yield `<testsuite${attributes({ name: `${prefix}Runs`, ...runs, ...timeAttribute(ms) })}>\n`
    const value = listReportedByRunner(job).join(', ')
    if (value) yield `${element('properties', {}, element('property', { name: 'reportedByRunner', value }))}\n`
    for await (const page of tests > 0 ? streamRunPages(ctx, job, FIELDS) : [])
      yield page.map((run) => runCase(job, run, isTolerated, prefix)).join('')
    yield '</testsuite>\n'
  }
  return { gate, runs, ms, render }
}

export async function* renderJunit(ctx: Context, jobs: ReportedJob[], title: string) {
  const suites = await Promise.all(jobs.map((job) => openSuites(ctx, job)))
  const count = (key: 'tests' | 'failures' | 'errors') =>
    suites.reduce((sum, { gate, runs }) => sum + gate[key] + runs[key], 0)
  const totalMs = suites.reduce<number | null>((sum, { ms }) => (sum === null || ms === null ? null : sum + ms), 0)
  // Jenkins' schema has no count of skipped cases on the root.
  const all = { tests: count('tests'), failures: count('failures'), errors: count('errors'), ...timeAttribute(totalMs) }

  yield `<?xml version="1.0" encoding="UTF-8"?>\n<testsuites${attributes({ name: title, ...all })}>\n`
  for (const { render } of suites) yield* render()
  yield '</testsuites>\n'
}
