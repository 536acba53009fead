// The gate's checks and every run as test cases. It never contradicts the exit code: under a gate that passes, a run
// that did not is skipped and not failed, since a CI server would turn the build red for it.
import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import type { Check } from '../../comparisons/checks.ts'
import { judgeGate } from '../../comparisons/gate.ts'
import { pagesOfRuns, type ExportedRun } from '../../evaluations/export.ts'
import { totalOf } from '../../evaluations/rates.ts'
import type { Services } from '../../platform/context.ts'
import { clip } from '../../platform/text.ts'
import { whyNotPassed } from './job-report.ts'
import { escaped } from './markup.ts'

const MAX_TEXT_LENGTH = 2000

const attributes = (values: Record<string, string | number>) =>
  Object.entries(values)
    .map(([name, value]) => ` ${name}="${escaped(value).replace(/\s/g, ' ')}"`)
    .join('')

const element = (name: string, values: Record<string, string | number>, content = '') =>
  `<${name}${attributes(values)}${content ? `>${content}</${name}>` : '/>'}`

function checkCase({ name, outcome, reason }: Check, classname: string) {
  const tag = outcome === 'FAIL' ? 'failure' : 'error'
  const content =
    outcome === 'PASS'
      ? element('system-out', {}, escaped(reason))
      : element(tag, { message: reason, type: outcome }, escaped(reason))
  return `${element('testcase', { classname, name, time: 0 }, content)}\n`
}

function runCase(job: EvaluationJob, run: ExportedRun, classname: string, isTolerated: boolean) {
  const { sequence, trial, outcome, input, expected, output } = run
  const name = `Item ${sequence}${job.trials > 1 ? `, trial ${trial}` : ''}: ${clip(input ?? run.columns ?? '', 80)}`
  let content = ''
  if (outcome !== 'PASSED') {
    const why = clip(whyNotPassed(job, run), MAX_TEXT_LENGTH)
    const texts = Object.entries({ Input: input, Expected: expected, Output: output })
    const body = escaped(
      texts.flatMap(([label, text]) => (text === null ? [] : `${label}: ${clip(text, MAX_TEXT_LENGTH)}`)).join('\n'),
    )
    content =
      isTolerated || outcome === 'UNSCORED'
        ? element('skipped', { message: `${outcome}${isTolerated ? ', which the gate allows' : ''}. ${why}` }) +
          element('system-out', {}, body)
        : element(outcome === 'FAILED' ? 'failure' : 'error', { message: why, type: run.errorClass ?? outcome }, body)
  }
  return `${element('testcase', { classname, name, time: (run.latencyMs / 1000).toFixed(3) }, content)}\n`
}

export async function* asJunit(services: Services, job: EvaluationJob, title: string) {
  const { outcome, checks } = judgeGate(job)
  const isTolerated = outcome === 'PASS'
  const judged = (wanted: string) => checks.filter((check) => check.outcome === wanted).length
  const gate = { tests: checks.length, failures: judged('FAIL'), errors: judged('UNDECIDED'), skipped: 0 }
  const runs = isTolerated
    ? { tests: totalOf(job), failures: 0, errors: 0, skipped: totalOf(job) - job.passed }
    : { tests: totalOf(job), failures: job.failed, errors: job.errored, skipped: job.unscored }
  const all = {
    tests: gate.tests + runs.tests,
    failures: gate.failures + runs.failures,
    errors: gate.errors + runs.errors,
  }

  yield `<?xml version="1.0" encoding="UTF-8"?>\n<testsuites${attributes({ name: title, ...all })}>\n`
  yield `<testsuite${attributes({ name: 'Gate', ...gate })}>\n${checks.map((check) => checkCase(check, 'gate')).join('')}</testsuite>\n`
  yield `<testsuite${attributes({ name: 'Runs', ...runs })}>\n`
  for await (const page of pagesOfRuns(services, job))
    yield page.map((run) => runCase(job, run, 'runs', isTolerated)).join('')
  yield '</testsuite>\n</testsuites>\n'
}
