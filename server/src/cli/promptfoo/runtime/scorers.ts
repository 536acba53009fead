// From promptfoo's assertions to Forge's scorers.
import { formatScore } from '@broks-forge/sdk/format'
import { CannotRun, toText, type Assertion, type Grade, type Subject, type Verdict } from './assertion.ts'
import { CALL_ASSERTIONS } from './call-assertions.ts'
import { readContext, type ColumnNames } from './columns.ts'
import { readResponse, toScriptContext, toTransformContext } from './context.ts'
import { MODEL_ASSERTIONS } from './model-assertions.ts'
import { readOutput, type OutputShape, type Run } from './output.ts'
import { OVERLAP_ASSERTIONS } from './overlap-assertions.ts'
import { processForScripts, SCRIPT_ASSERTIONS } from './script-assertions.ts'
import { TEXT_ASSERTIONS } from './text-assertions.ts'
import { callWithContext } from './unknown.ts'

export const ASSERTIONS = {
  ...TEXT_ASSERTIONS,
  ...OVERLAP_ASSERTIONS,
  ...CALL_ASSERTIONS,
  ...SCRIPT_ASSERTIONS,
  ...MODEL_ASSERTIONS,
}

/** With a threshold, the weighted mean of the scores decides. Without one, every member must pass. */
function combine({ assert = [], threshold }: Assertion, verdicts: Verdict[]): Verdict {
  let [total, weights] = [0, 0]
  for (const [index, { weight = 1 }] of assert.entries()) {
    total += (verdicts[index] as Verdict).score * weight
    weights += weight
  }
  const score = weights > 0 ? total / weights : 0
  const reasons = verdicts.flatMap(({ pass, reason }) => (pass ? [] : reason))
  if (threshold === undefined) return { pass: reasons.length === 0, score, reason: reasons.join(' ') }
  const summary = `The weighted score is ${formatScore(score, threshold)}, and the threshold is ${threshold}.`
  return { pass: score >= threshold, score, reason: [summary, ...reasons].join(' ') }
}

async function applyTransforms({ sharedTransforms = [], transform }: Assertion, subject: Subject) {
  let { output, shared } = subject
  for (const step of [...sharedTransforms, ...(transform ? [transform] : [])]) {
    output = await callWithContext(toTransformContext(subject), (context) => step(output, context, processForScripts))
    if (output == null) throw new CannotRun('The transform returned nothing.')
    if (step !== transform) shared = output
  }
  return { ...subject, output, shared, text: toText(output) }
}

async function withValue(assertion: Assertion, subject: Subject) {
  const { valueFrom, config, type } = assertion
  if (!valueFrom) return assertion
  const value = await callWithContext(toScriptContext(subject, config), (context) => valueFrom(subject.output, context))
  const fits = type.endsWith('equals')
    ? value != null && typeof value !== 'boolean' && typeof value !== 'function' && !Object.hasOwn(value, 'pass')
    : /-(any|all)$/.test(type)
      ? Array.isArray(value)
      : typeof value === 'string' && value !== ''
  if (!fits) throw new CannotRun(`The code returned ${toText(value)}, which is no value for ${type}.`)
  return { ...assertion, value }
}

export function createScorers(suite: { columns: ColumnNames; output?: OutputShape; formats?: Record<string, Grade> }) {
  const graders = new Map(Object.entries({ ...ASSERTIONS, ...suite.formats }))

  async function grade(assertion: Assertion, given: Subject): Promise<Verdict> {
    const subject = await applyTransforms(assertion, given)
    if (assertion.assert)
      return combine(assertion, await Promise.all(assertion.assert.map((member) => grade(member, subject))))
    const grader = graders.get(assertion.type.replace(/^not-/, ''))
    if (!grader) throw new CannotRun(`There is no assertion of the type ${assertion.type}.`)
    const verdict = await grader(await withValue(assertion, subject), subject, assertion.type.startsWith('not-'))
    return assertion.weight === 0 ? { ...verdict, pass: true } : verdict
  }

  const check = (assertion: Assertion) => async (run: Run) => {
    const { costUsd, finishReason } = run
    const response = readResponse(run)
    const latencyMs = typeof response.latencyMs === 'number' ? response.latencyMs : run.latencyMs
    const context = { prompt: toText(run.input ?? ''), ...readContext(suite.columns, run.columns) }
    const output = readOutput(run, suite.output ?? {})
    const outputs = { output, original: output, shared: output, text: toText(output) }
    const subject = { ...outputs, context, response, latencyMs, costUsd, finishReason }
    const { pass, score, reason } = await grade(assertion, subject)
    return { passed: pass, score: Math.min(1, Math.max(0, score)), detail: reason || null }
  }

  /** A case's cell only chooses among the assertions that are written in the file. */
  function checkByCase(column: string, choices: [cases: number[], Assertion][]) {
    const byCase = new Map(choices.flatMap(([cases, assertion]) => cases.map((key) => [String(key), assertion])))
    return (run: Run) => {
      const assertion = byCase.get(String(run.columns[column]))
      if (!assertion) throw new CannotRun(`This scorer has no assertion for the case's "${column}".`)
      return check(assertion)(run)
    }
  }

  return { check, checkByCase }
}
