// Why latency or cost moved: the largest step between two jobs, and what differed between them.
import { MEASURE_WORDS } from '@broks-forge/sdk/comparison-wording'
import { plural } from '@broks-forge/sdk/format'
import type { AmountChange } from '../comparisons/amounts.ts'
import { compare, type Comparison } from '../comparisons/compare.ts'
import { describeAmount } from '../comparisons/wording.ts'
import { tellChanges } from '../diagnosis/investigation/telling.ts'
import { derived, inferred, unknown } from '../diagnosis/statements.ts'
import type { Measure } from '../evaluations/pairing.ts'
import { explainedChanges } from '../record/explained-changes.ts'
import { jobTitle } from '../record/references.ts'
import { confidenceOf } from '../record/vocabulary.ts'
import { ALPHA } from '../statistics/paired-test.ts'
import { levelOf, meanOf, tellLevel } from './amount-level.ts'
import type { Asked, Reply } from './intent.ts'
import { scopeId, scopeOf } from './jobs-in-scope.ts'
import { holdsAny, isElliptical } from './language/read-question.ts'
import { stepsOf } from './steps.ts'
import { subjectOfJob } from './subject.ts'
import { openComparison, whatChanged } from './tell.ts'
import { tellUncompared } from './texts-gone.ts'
import { compareVersionsFor, namedVersions } from './two-sides.ts'

const amountIn = ({ amounts }: Comparison, wanted: Measure) =>
  amounts.find(({ measure }) => measure === wanted) as AmountChange

const stateOf = ({ items, breached }: AmountChange) => (items === 0 ? 'UNKNOWN' : breached ? 'ATTENTION' : 'HEALTHY')

function tellTwoAmounts(comparison: Comparison, lead: string, measure: Measure): Reply {
  const uncompared = tellUncompared([comparison], `how the ${MEASURE_WORDS[measure].name.toLowerCase()} differs`)
  if (uncompared) return uncompared
  const [amount, { after, before }] = [amountIn(comparison, measure), comparison.sides]
  return {
    state: stateOf(amount),
    headline: `${lead}: ${describeAmount(amount)}`,
    steps: [derived(`The newest job of each was compared on ${plural(amount.items, 'item')}.`, after.id, before.id)],
    actions: [openComparison(comparison)],
    confidence: confidenceOf(amount.items),
    next: ['REVISION_DIFF', 'EVIDENCE_SHOW'],
  }
}

/** A question about an amount asks how to lower it, how two versions differ in it, how it moved, or what it is. */
export async function explainAmount(asked: Asked, measure: Measure): Promise<Reply> {
  const { features } = asked.question
  if (features.has('howTo')) {
    const id = scopeId({ ...asked, job: undefined, version: undefined })
    return {
      state: 'UNKNOWN',
      headline: `Brok cannot tell how to lower the ${MEASURE_WORDS[measure].name.toLowerCase()}. The advisor may.`,
      steps: [unknown('Brok can tell what it is, and where it changed.', id)],
      actions: [{ text: 'Open the advisor.', id, view: 'advisor' }],
      next: [measure === 'LATENCY' ? 'LATENCY_CHANGE' : 'COST_CHANGE', 'NEXT_WORK'],
    }
  }
  if (asked.otherVersion)
    return compareVersionsFor(asked.ctx, namedVersions(asked), (comparison, lead) =>
      tellTwoAmounts(comparison, lead, measure),
    )
  const isOfMove =
    holdsAny(asked.question, 'why', 'happen', 'change', 'better', 'up', 'down', 'more', 'less', 'gain', 'loss') ||
    /\b(?:since|moved?|twice)\b/i.test(asked.question.text)
  // "And v2?" does not say which was asked, and the answer about a change gives the current level too.
  return isOfMove || isElliptical(asked.question) ? explainMove(asked, measure) : tellLevel(asked, measure)
}

async function explainMove(asked: Asked, measure: Measure): Promise<Reply> {
  const { ctx, question } = asked
  const name = MEASURE_WORDS[measure].name.toLowerCase()
  const line = await stepsOf(asked, (job) => meanOf(job, measure) !== null)
  const steps = line.steps.flatMap(({ before, after }) => (before ? { before, after } : []))
  const [newest] = steps
  const isDown = holdsAny(question, 'down', 'less', 'gain')
  const direction = isDown && !holdsAny(question, 'more', 'better') ? -1 : 1
  const rise = ({ before, after }: (typeof steps)[number]) =>
    (direction * ((meanOf(after, measure) ?? 0) + 1e-12)) / ((meanOf(before, measure) ?? 0) + 1e-12)
  const [step] = steps.toSorted((a, b) => rise(b) - rise(a))
  if (!step || !newest) {
    return {
      state: 'UNKNOWN',
      headline: `Cannot tell how the ${name} ${scopeOf(asked)} moved.`,
      steps: [line.isUnreported ? unknown(`No job reported its ${name}.`, scopeId(asked)) : line.tooFew],
      next: ['SYSTEM_STATE'],
    }
  }
  const [comparison, changes, title] = await Promise.all([
    compare(ctx, step.before, step.after),
    explainedChanges(ctx, step.before, step.after),
    jobTitle(ctx, step.after.id),
  ])
  const uncompared = tellUncompared([comparison], `how the ${name} ${scopeOf(asked)} moved`)
  if (uncompared) return uncompared
  const [amount, tokens] = [amountIn(comparison, measure), amountIn(comparison, 'TOKENS')]
  const ids = [comparison.sides.after.id, comparison.sides.before.id]
  const isReal = ({ pValue, change, tolerance }: AmountChange) =>
    (pValue ?? 1) < ALPHA && direction * (change ?? 1) > tolerance
  const level = `${await jobTitle(ctx, newest.after.id)} ${levelOf(newest.after, measure)}`
  const moved = direction > 0 ? 'rise' : 'fall'
  return {
    state: stateOf(amount),
    headline: isReal(amount)
      ? `The largest ${moved} in ${name} came with ${title}, where ${whatChanged(changes)}. ${describeAmount(amount)}`
      : `No clear ${moved} in the ${name} ${scopeOf(asked)} was found. ${level}`,
    steps: [
      line.tellExtent(steps.length),
      derived(`At the largest: ${describeAmount(amount)}`, ...ids),
      ...(measure !== 'TOKENS' && isReal(amount) && isReal(tokens)
        ? [inferred(`It moved with the tokens. ${describeAmount(tokens)}`, ...ids)]
        : []),
      ...(isReal(amount) ? tellChanges(changes, ...ids) : []),
      ...(isReal(amount) && changes.length === 0
        ? [inferred('So the cause lies outside Forge: in the service, its load or its prices.', ...ids)]
        : []),
      derived(`In the newest job, ${level}`, `evaluation:${newest.after.id}`),
    ],
    actions: [openComparison(comparison)],
    confidence: confidenceOf(amount.items),
    about: isReal(amount) ? await subjectOfJob(asked.ctx, step.after) : undefined,
    next: [measure === 'LATENCY' ? 'COST_CHANGE' : 'LATENCY_CHANGE', isReal(amount) ? 'REVISION_DIFF' : 'SYSTEM_STATE'],
  }
}
