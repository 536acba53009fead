// Why latency or cost moved: the largest step between two jobs, and what differed between them.
import { MEASURE_WORDS } from '@broks-forge/sdk/comparison-wording'
import { pluralize } from '@broks-forge/sdk/format'
import type { AmountChange } from '../../comparisons/amounts.ts'
import { compareJobs, type Comparison } from '../../comparisons/compare.ts'
import { describeAmount } from '../../comparisons/wording.ts'
import { toChangeStatements } from '../../diagnosis/investigation/record-statements.ts'
import { derivedStatement, inferredStatement, unknownStatement } from '../../diagnosis/statements.ts'
import type { Measure } from '../../evaluations/pairing/pairing.ts'
import { loadExplainedChanges } from '../../record/blame/explained-changes.ts'
import { loadJobTitle } from '../../record/references.ts'
import { confidenceForItems } from '../../record/vocabulary.ts'
import { ALPHA } from '../../statistics/paired-test.ts'
import { describeAmountLevel, meanAmount, explainAmountLevel } from './amount-level.ts'
import type { QuestionContext, IntentReply } from '../intent.ts'
import { scopeId, describeScope } from '../scope/jobs-in-scope.ts'
import { hasAnyFeature, isFollowUpFragment } from '../language/parse-question.ts'
import { loadJobSteps } from '../scope/job-steps.ts'
import { loadJobSubject } from '../scope/subject.ts'
import { openComparisonAction, summarizeChanges } from './statements.ts'
import { replyIfUncompared } from './erased-texts.ts'
import { explainVersionComparison, namedVersions } from './comparison.ts'

const findAmountChange = ({ amounts }: Comparison, wanted: Measure) =>
  amounts.find(({ measure }) => measure === wanted) as AmountChange

const amountState = ({ items, breached }: AmountChange) =>
  items === 0 ? 'UNKNOWN' : breached ? 'ATTENTION' : 'HEALTHY'

function explainAmountDifference(comparison: Comparison, lead: string, measure: Measure): IntentReply {
  const uncompared = replyIfUncompared([comparison], `how the ${MEASURE_WORDS[measure].name.toLowerCase()} differs`)
  if (uncompared) return uncompared
  const [amount, { after, before }] = [findAmountChange(comparison, measure), comparison.sides]
  return {
    state: amountState(amount),
    headline: `${lead}: ${describeAmount(amount)}`,
    steps: [
      derivedStatement(
        `The newest job of each was compared on ${pluralize(amount.items, 'item')}.`,
        after.id,
        before.id,
      ),
    ],
    actions: [openComparisonAction(comparison)],
    confidence: confidenceForItems(amount.items),
    next: ['REVISION_DIFF', 'EVIDENCE_SHOW'],
  }
}

/** A question about an amount asks how to lower it, how two versions differ in it, how it moved, or what it is. */
export async function explainAmount(asked: QuestionContext, measure: Measure): Promise<IntentReply> {
  const { features } = asked.question
  if (features.has('howTo')) {
    const id = scopeId({ ...asked, job: undefined, version: undefined })
    return {
      state: 'UNKNOWN',
      headline: `Brok cannot tell how to lower the ${MEASURE_WORDS[measure].name.toLowerCase()}. The advisor may.`,
      steps: [unknownStatement('Brok can tell what it is, and where it changed.', id)],
      actions: [{ text: 'Open the advisor.', id, view: 'advisor' }],
      next: [measure === 'LATENCY' ? 'LATENCY_CHANGE' : 'COST_CHANGE', 'NEXT_WORK'],
    }
  }
  if (asked.otherVersion)
    return explainVersionComparison(asked.ctx, namedVersions(asked), (comparison, lead) =>
      explainAmountDifference(comparison, lead, measure),
    )
  const isOfMove =
    hasAnyFeature(asked.question, 'why', 'happen', 'change', 'better', 'up', 'down', 'more', 'less', 'gain', 'loss') ||
    /\b(?:since|moved?|twice)\b/i.test(asked.question.text)
  // "And v2?" does not say which was asked, and the answer about a change gives the current level too.
  return isOfMove || isFollowUpFragment(asked.question)
    ? explainAmountChange(asked, measure)
    : explainAmountLevel(asked, measure)
}

async function explainAmountChange(asked: QuestionContext, measure: Measure): Promise<IntentReply> {
  const { ctx, question } = asked
  const name = MEASURE_WORDS[measure].name.toLowerCase()
  const line = await loadJobSteps(asked, (job) => meanAmount(job, measure) !== null)
  const steps = line.steps.flatMap(({ before, after }) => (before ? { before, after } : []))
  const [newest] = steps
  const isDown = hasAnyFeature(question, 'down', 'less', 'gain')
  const direction = isDown && !hasAnyFeature(question, 'more', 'better') ? -1 : 1
  const rise = ({ before, after }: (typeof steps)[number]) =>
    (direction * ((meanAmount(after, measure) ?? 0) + 1e-12)) / ((meanAmount(before, measure) ?? 0) + 1e-12)
  const [step] = steps.toSorted((a, b) => rise(b) - rise(a))
  if (!step || !newest) {
    return {
      state: 'UNKNOWN',
      headline: `Cannot tell how the ${name} ${describeScope(asked)} moved.`,
      steps: [line.isUnreported ? unknownStatement(`No job reported its ${name}.`, scopeId(asked)) : line.tooFew],
      next: ['SYSTEM_STATE'],
    }
  }
  const [comparison, changes, title] = await Promise.all([
    compareJobs(ctx, step.before, step.after),
    loadExplainedChanges(ctx, step.before, step.after),
    loadJobTitle(ctx, step.after.id),
  ])
  const uncompared = replyIfUncompared([comparison], `how the ${name} ${describeScope(asked)} moved`)
  if (uncompared) return uncompared
  const [amount, tokens] = [findAmountChange(comparison, measure), findAmountChange(comparison, 'TOKENS')]
  const ids = [comparison.sides.after.id, comparison.sides.before.id]
  const isReal = ({ pValue, change, tolerance }: AmountChange) =>
    (pValue ?? 1) < ALPHA && direction * (change ?? 1) > tolerance
  const level = `${await loadJobTitle(ctx, newest.after.id)} ${describeAmountLevel(newest.after, measure)}`
  const moved = direction > 0 ? 'rise' : 'fall'
  return {
    state: amountState(amount),
    headline: isReal(amount)
      ? `The largest ${moved} in ${name} came with ${title}, where ${summarizeChanges(changes)}. ${describeAmount(amount)}`
      : `No clear ${moved} in the ${name} ${describeScope(asked)} was found. ${level}`,
    steps: [
      line.tellExtent(steps.length),
      derivedStatement(`At the largest: ${describeAmount(amount)}`, ...ids),
      ...(measure !== 'TOKENS' && isReal(amount) && isReal(tokens)
        ? [inferredStatement(`It moved with the tokens. ${describeAmount(tokens)}`, ...ids)]
        : []),
      ...(isReal(amount) ? toChangeStatements(changes, ...ids) : []),
      ...(isReal(amount) && changes.length === 0
        ? [inferredStatement('So the cause lies outside Forge: in the service, its load or its prices.', ...ids)]
        : []),
      derivedStatement(`In the newest job, ${level}`, `evaluation:${newest.after.id}`),
    ],
    actions: [openComparisonAction(comparison)],
    confidence: confidenceForItems(amount.items),
    about: isReal(amount) ? await loadJobSubject(asked.ctx, step.after) : undefined,
    next: [measure === 'LATENCY' ? 'COST_CHANGE' : 'LATENCY_CHANGE', isReal(amount) ? 'REVISION_DIFF' : 'SYSTEM_STATE'],
  }
}
