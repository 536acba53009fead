// Why latency or cost moved: the largest step between two jobs, and what differed between them.
import type { EvaluationJob } from '../../generated/prisma/client.ts'
import type { AmountChange } from '../comparisons/amounts.ts'
import { compare } from '../comparisons/compare.ts'
import { describeAmount, MEASURE_WORDS } from '../comparisons/wording.ts'
import { tellChange } from '../diagnosis/investigation/telling.ts'
import { derived, inferred, unknown } from '../diagnosis/statements.ts'
import { meansOf, storedSummary } from '../evaluations/summary.ts'
import { listed, plural } from '../platform/text.ts'
import { explainedChanges } from '../record/explained-changes.ts'
import { jobTitle } from '../record/references.ts'
import { confidenceOf } from '../record/vocabulary.ts'
import { ALPHA } from '../statistics/paired-test.ts'
import type { Asked, Reply } from './intent.ts'
import { LOOK_BACK, recentLines, scopeId, scopeOf } from './jobs-in-scope.ts'
import { subjectOfJob } from './subject.ts'
import { openComparison } from './tell.ts'

type Measure = 'LATENCY' | 'COST'

function meanOf(job: EvaluationJob, measure: Measure) {
  const summary = storedSummary(job)
  return (measure === 'LATENCY' ? summary?.latencyMs?.mean : summary && meansOf(summary).costUsd?.value) ?? null
}

/** Each job with the one before it of the same agent and dataset. */
async function stepsOf(asked: Asked, measure: Measure) {
  const { question, version, job } = asked
  const completedAt = { lte: job?.completedAt ?? question.window?.to ?? asked.now }
  const recent = await recentLines({ ...asked, version: undefined }, { completedAt })
  const lines = recent.map((line) => line.filter((each) => meanOf(each, measure) !== null))
  const steps = lines.flatMap((line) =>
    line.slice(1).map((before, index) => ({ before, after: line[index] as EvaluationJob })),
  )
  const isWanted = ({ id, completedAt, agentVersionId, promptVersionId }: EvaluationJob) =>
    job
      ? id === job.id
      : (!version || [agentVersionId, promptVersionId].includes(version.id)) &&
        (completedAt as Date) >= (question.window?.from ?? 0)
  return {
    looked: recent.flat().length,
    measured: lines.flat().length,
    steps: steps.filter(({ after }) => isWanted(after)),
  }
}

export async function explainAmount(asked: Asked, measure: Measure): Promise<Reply> {
  const { ctx, question } = asked
  const name = MEASURE_WORDS[measure].name.toLowerCase()
  const { looked, measured, steps } = await stepsOf(asked, measure)
  const direction =
    /\b(?:down|drop\w*|fell|fall\w*|faster|quicker|cheaper|lower|less|decreas\w+|improv\w+)\b/i.test(question.text) &&
    !/\bslow/i.test(question.text)
      ? -1
      : 1
  const rise = ({ before, after }: (typeof steps)[number]) =>
    (direction * ((meanOf(after, measure) ?? 0) + 1e-12)) / ((meanOf(before, measure) ?? 0) + 1e-12)
  const [step] = steps.sort((a, b) => rise(b) - rise(a))
  if (!step) {
    const why =
      looked > 0 && measured === 0
        ? `No job reported its ${name}.`
        : 'It takes two completed jobs of one agent on one dataset.'
    return {
      state: 'UNKNOWN',
      headline: `Cannot tell how the ${name} ${scopeOf(asked)} moved.`,
      steps: [unknown(why, scopeId(asked))],
      next: ['SYSTEM_STATE'],
    }
  }
  const [comparison, changes, title] = await Promise.all([
    compare(ctx, step.before, step.after),
    explainedChanges(ctx, step.before, step.after),
    jobTitle(ctx, step.after.id),
  ])
  const amountOf = (wanted: string) => comparison.amounts.find((amount) => amount.measure === wanted) as AmountChange
  const [amount, tokens] = [amountOf(measure), amountOf('TOKENS')]
  const ids = [comparison.sides.after.id, comparison.sides.before.id]
  const isReal = ({ pValue, change, tolerance }: AmountChange) =>
    (pValue ?? 1) < ALPHA && direction * (change ?? 1) > tolerance
  const where =
    changes.length > 0
      ? `where the ${listed(changes.map(({ pin }) => pin.toLowerCase()))} changed`
      : 'with nothing changed that the jobs pinned'
  const moved = direction > 0 ? 'rise' : 'fall'
  return {
    state: amount.items === 0 ? 'UNKNOWN' : amount.breached ? 'ATTENTION' : 'HEALTHY',
    headline: isReal(amount)
      ? `The largest ${moved} in ${name} came with ${title}, ${where}. ${describeAmount(amount)}`
      : `No clear ${moved} in the ${name} ${scopeOf(asked)} was found.`,
    steps: [
      derived(
        `${plural(steps.length, 'step')} from one job to the next ${steps.length === 1 ? 'was' : 'were'} looked at${looked === LOOK_BACK ? `, among the newest ${LOOK_BACK} jobs` : ''}. At the largest: ${describeAmount(amount)}`,
        ...ids,
      ),
      ...(isReal(amount) && isReal(tokens)
        ? [inferred(`It moved with the tokens. ${describeAmount(tokens)}`, ...ids)]
        : []),
      ...(isReal(amount)
        ? changes
            .map((change) => tellChange(change))
            .map((told) => ({ ...told, references: [...told.references, ...ids] }))
        : []),
      ...(isReal(amount) && changes.length === 0
        ? [inferred('So the cause lies outside Forge: in the service, its load or its prices.', ...ids)]
        : []),
    ],
    actions: [openComparison(comparison)],
    confidence: confidenceOf(amount.items),
    about: isReal(amount) ? await subjectOfJob(asked.ctx, step.after) : undefined,
    next: [measure === 'COST' ? 'LATENCY_CHANGE' : 'COST_CHANGE', isReal(amount) ? 'REVISION_DIFF' : 'SYSTEM_STATE'],
  }
}
