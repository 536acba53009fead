// What paired counts show under a set of rules. A job's gate, `forge compare` and a regression check all read it from here.
import { MEASURE_WORDS } from '@broks-forge/sdk/comparison-wording'
import { formatCount, pluralize, formatPoints } from '@broks-forge/sdk/format'
import { DEFAULT_MARGIN, type ComparisonRules } from '@broks-forge/sdk/schema/job'
import {
  computeAgentEffect,
  hasGraderShifted,
  withoutGraderDrift,
  type AgentEffect,
} from '../evaluations/pairing/grader-drift.ts'
import type { PairedCounts } from '../evaluations/pairing/pairing.ts'
import {
  bestCase,
  countChanges,
  computeEffect,
  worstCase,
  type EffectOptions,
  type Effect,
  type Verdict,
} from '../evaluations/pairing/verdict.ts'
import { computeAmountChanges, computeMeanScoreChange, type AmountChange } from './amounts.ts'
import type { GateCheckResult, CheckOutcome } from './gate/checks.ts'
import { adviseSettling, describeThinBaseline } from './noise-advice.ts'
import { describeAmount, describeEffect, joinSentences } from './wording.ts'

export interface ComparisonStatus {
  /** Why a job lacks runs. Null if both are whole, or if the candidate failed fast against this very baseline. */
  unfinished: string | null
  stoppedEarly: boolean
  /** The baseline came from a file, so it cannot be re-scored here. */
  isImported: boolean
  /** The candidate ran only items that had failed, which can only seem to improve. */
  ranOnlyFailures?: boolean
  /** A floor judges the candidate's items too, whether or not they are compared. */
  hasFloor?: boolean
  /** The candidate's were erased or have expired, so it cannot be re-scored. */
  hasLostTexts?: boolean
  /** What the gate counted while both jobs had their texts. */
  asJudged?: Effect | undefined
}

const OUTCOMES: Record<Verdict, CheckOutcome> = {
  NOT_COMPARABLE: 'UNDECIDED',
  INCOMPLETE: 'UNDECIDED',
  REGRESSED: 'FAIL',
  IMPROVED: 'PASS',
  INCONCLUSIVE: 'UNDECIDED',
  NO_CHANGE_DETECTED: 'PASS',
}

const REGRADED = "Outputs from an older Forge were graded again by today's rules, except by judges."

const countEdited = ({ apart }: PairedCounts) => (apart.EXPECTED_CHANGED ?? 0) + (apart.EDITED ?? 0)

const countLeftOut = (tally: PairedCounts) => (tally.apart.ADDED ?? 0) + (tally.apart.REMOVED ?? 0) + countEdited(tally)

const describeReusedItems = ({ apart: { REUSED = 0 } }: Pick<PairedCounts, 'apart'>) =>
  `both jobs hold the same reused answers to ${pluralize(REUSED, 'item')}`

const RUN_WITHOUT_REUSE = 'To compare the builds, run the candidate again and reuse nothing (`--reuse`).'

const describeRegradedItems = ({ regradedOnly = 0 }: PairedCounts) =>
  `${pluralize(regradedOnly, 'item')} got the same answer in both jobs, and another grade.`

const RESCORE = 'as the candidate was graded (`forge rescore JOB FILE`, or in the SDK `rescore`)'
/** Otherwise it would keep the very grades that are in doubt. */
const REGRADE =
  'as the candidate was graded, asking unchanged judges again too (`forge rescore JOB FILE --regrade`, or in the SDK `rescore` with `regrade`)'

/** A re-score makes a new job, and no baseline moves to it unasked. */
const adviseRegrading = ({ isImported }: ComparisonStatus, { isSameMetric = false } = {}) =>
  isImported
    ? 'Export a new baseline file (`forge export`) from a job of the build that you trust, graded as the candidate is.'
    : `Re-score the baseline ${isSameMetric ? REGRADE : RESCORE}, and promote or name the new job.`

function explainNotComparable({ mismatch, apart, withoutTexts }: PairedCounts, standing: ComparisonStatus) {
  if (withoutTexts) {
    const { role, loss } = withoutTexts
    const advice =
      role === 'baseline'
        ? 'Run the build that you trust again, and make that job the baseline (`forge promote`).'
        : 'Run it again.'
    const found = standing.asJudged && describeEffect(standing.asJudged)
    return `The ${role}'s texts ${loss}, so nothing can be compared. ${advice}${found ? ` What its gate found stays: ${found}` : ''}`
  }
  if (standing.ranOnlyFailures)
    return 'The candidate ran only items that had failed, and some of those pass again by chance. Run it on the whole dataset.'
  if (mismatch === 'METRICS')
    return `The jobs have different metrics, so their pass rates mean different things. ${adviseRegrading(standing)}`
  if (mismatch === 'JUDGE_MODEL') return `The jobs were graded by different judge models. ${adviseRegrading(standing)}`
  if (mismatch === 'SIMULATOR')
    return 'The jobs had different simulated users, so their conversations differ too. Run both builds with the same simulator.'
  if (apart.REUSED) return `Nothing was measured twice: ${describeReusedItems({ apart })}. ${RUN_WITHOUT_REUSE}`
  if (apart.EDITED) return 'Every item that the jobs share was edited between them. Run both builds on the same items.'
  return apart.EXPECTED_CHANGED
    ? 'Every item that the jobs share has another expected value in each. Run both builds on the same items.'
    : 'The jobs share no item. Run both builds on the same items.'
}

const countUnscored = ({ cells }: PairedCounts, side: 'before' | 'after') =>
  cells.reduce((sum, cell) => sum + cell[side].unscored * cell.items, 0)

function explainUnscoredRuns(tally: PairedCounts, standing: ComparisonStatus) {
  const [before, after] = [countUnscored(tally, 'before'), countUnscored(tally, 'after')]
  const open = `${pluralize(before + after, 'unscored run')} could change the verdict`
  if (standing.hasLostTexts) return `${open}. Its texts are gone, so start a new job.`
  if (before === 0) return `${open}. Each says why. If a judge or a scorer failed, re-score them (\`forge rescore\`).`
  const advice = tally.isRegraded
    ? 'Run the build that you trust again, and make that the baseline.'
    : adviseRegrading(standing)
  return `${open}, ${after === 0 ? 'all' : formatCount(before)} in the baseline. ${advice}`
}

function formatConclusion(tally: PairedCounts, effect: Effect, margin: number, standing: ComparisonStatus) {
  const { verdict, itemsToSettle, possibleDrop } = effect
  if (standing.stoppedEarly)
    return `That was certain enough to stop, with ${pluralize(tally.apart.NOT_RUN ?? 0, 'item')} still to compare.`
  if (verdict === 'INCOMPLETE') return standing.unfinished ?? explainUnscoredRuns(tally, standing)
  if (verdict === 'INCONCLUSIVE')
    return joinSentences(
      `That could be noise, but it reaches the margin of ${formatPoints(margin)}.`,
      adviseSettling(tally, margin, itemsToSettle ?? 0),
    )
  if (verdict !== 'NO_CHANGE_DETECTED') return ''
  return `No change was detected${possibleDrop ? `, though a drop of up to ${formatPoints(possibleDrop)} cannot be ruled out` : ''}.`
}

function formatHeadline(tally: PairedCounts, effect: AgentEffect, margin: number, standing: ComparisonStatus) {
  if (effect.graderMoved)
    return `The grader moved: ${describeRegradedItems(tally)} ${adviseRegrading(standing, { isSameMetric: true })}`
  if (effect.verdict === 'NOT_COMPARABLE') return explainNotComparable(tally, standing)
  const others = countLeftOut(tally)
  const aside =
    others > 0 &&
    `Left out: ${pluralize(others, 'item')} that one job lacks, or that ${others > 1 ? 'were' : 'was'} edited.`
  const { UNSCORED } = effect.counts
  const unscored =
    UNSCORED > 0 && effect.verdict !== 'INCOMPLETE' && `Unscored in one job or both: ${pluralize(UNSCORED, 'item')}.`
  const reused = Boolean(tally.apart.REUSED) && `Not compared: ${describeReusedItems(tally)}.`
  const regraded = tally.isRegraded && REGRADED
  const byGrader =
    Boolean(tally.regradedOnly) &&
    `The grader ${tally.regradedCells && !hasGraderShifted(tally) ? 'is noisy' : 'moved too'}: ${describeRegradedItems(tally)}`
  const conclusion = formatConclusion(tally, effect, margin, standing)
  const isOpen = effect.verdict === 'INCONCLUSIVE' || effect.verdict === 'NO_CHANGE_DETECTED'
  const thin = isOpen && !tally.isTopUp && describeThinBaseline(tally, margin, standing.isImported)
  return joinSentences(describeEffect(effect), conclusion, thin, byGrader, unscored, aside, reused, regraded)
}

function regressedCheck(tally: PairedCounts, { counts }: Effect, most: number): GateCheckResult {
  const { cells } = tally
  const name = 'Regressed items'
  const seen = `${pluralize(counts.REGRESSED, 'item')} went from passing to failing`
  const allowed = `the ${formatCount(most)} allowed`
  if (countChanges(bestCase(withoutGraderDrift(tally))).REGRESSED > most)
    return { name, outcome: 'FAIL', reason: `${seen}, more than ${allowed}.` }
  if (countChanges(bestCase(cells)).REGRESSED > most) {
    const reason = `${seen}, which is more than ${allowed} only because the grader moved.`
    return { name, outcome: 'UNDECIDED', reason }
  }
  const atWorst = Math.max(countChanges(worstCase(cells)).REGRESSED, counts.REGRESSED)
  if (atWorst <= most) return { name, outcome: 'PASS', reason: `${seen}, within ${allowed}.` }
  return { name, outcome: 'UNDECIDED', reason: `${seen}, and unscored runs decide whether that is within ${allowed}.` }
}

function amountCheck(amount: AmountChange): GateCheckResult {
  const name = `${MEASURE_WORDS[amount.measure].name} against the baseline`
  // A pause in Forge picks no calls in particular, so the others speak for them unless they are few.
  const isPartial = amount.items > 0 && amount.unmeasured > (amount.measure === 'LATENCY' ? amount.items : 0)
  const isUnproven = amount.exceeded && !amount.breached
  const reason = joinSentences(
    describeAmount(amount),
    isUnproven && 'That is over the tolerance, so it cannot pass. Check the items that rose most, or run more.',
    isPartial && `It is not known for ${pluralize(amount.unmeasured, 'item')}.`,
  )
  const isOpen = isUnproven || isPartial || amount.items === 0
  return { name, reason, outcome: amount.breached ? 'FAIL' : isOpen ? 'UNDECIDED' : 'PASS' }
}

/** With most of the candidate's items left out, nothing has judged the build. */
function coverageCheck(tally: PairedCounts): GateCheckResult[] {
  const compared = tally.cells.reduce((sum, cell) => sum + cell.items, 0)
  const all = compared + countEdited(tally) + (tally.apart.ADDED ?? 0)
  if (2 * compared >= all) return []
  const fact = `Only ${formatCount(compared)} of the candidate's ${pluralize(all, 'item')} could be compared with the baseline, which is under half.`
  const advice =
    "Run the build that you trust on the candidate's items and make that job the baseline, or give the job a lowest pass rate (`gate.minPassRate`)."
  return [{ name: 'Items compared', outcome: 'UNDECIDED', reason: `${fact} ${advice}`, fact }]
}

/** No floor makes up for this, since it judges the same reused answers. */
function reuseCheck(tally: PairedCounts): GateCheckResult[] {
  const compared = tally.cells.reduce((sum, cell) => sum + cell.items, 0)
  if (compared >= (tally.apart.REUSED ?? 0)) return []
  const fact = `Only ${pluralize(compared, 'item')} could be compared with the baseline: ${describeReusedItems(tally)}.`
  return [{ name: 'Items measured twice', outcome: 'UNDECIDED', reason: `${fact} ${RUN_WITHOUT_REUSE}`, fact }]
}

export function computeFindings(tally: PairedCounts, standing: ComparisonStatus, rules: ComparisonRules) {
  const { strict, maxRegressed } = rules
  // A top-up is of the same build, so only a significant difference is news.
  const margin = tally.isTopUp ? 1 : (rules.margin ?? DEFAULT_MARGIN)
  const isIncomparable =
    standing.ranOnlyFailures === true ||
    tally.withoutTexts !== undefined ||
    (tally.cells.length === 0 && !tally.apart.NOT_RUN && countLeftOut(tally) + (tally.apart.REUSED ?? 0) > 0)
  const circumstances: EffectOptions = {
    margin,
    isComparable: !isIncomparable,
    isFinished: standing.unfinished === null,
    stoppedEarly: standing.stoppedEarly,
    rounds: tally.rounds,
  }
  const effect = computeAgentEffect(tally, { ...circumstances, isComparable: !isIncomparable && !tally.mismatch })
  const headline = formatHeadline(tally, effect, margin, standing)
  const amounts = computeAmountChanges(tally, rules)

  // Unscored runs that could hide only a gain must not block a build, where an upgrade or many trials make some likely.
  const isLenient = (tally.isRegraded || tally.rounds) && tally.cells.some(({ after }) => after.passed > 0)
  const atWorst = isLenient && effect.verdict === 'INCOMPLETE' && computeEffect(worstCase(tally.cells), circumstances)
  const gated = atWorst && OUTCOMES[atWorst.verdict] === 'PASS' ? atWorst : effect
  const open = pluralize(countUnscored(tally, 'before') + countUnscored(tally, 'after'), 'unscored run')
  const reason =
    gated === effect
      ? headline
      : joinSentences(`There is no regression, whatever the ${open} would have given.`, tally.isRegraded && REGRADED)
  const checks: GateCheckResult[] = [
    { name: 'Pass rate against the baseline', outcome: OUTCOMES[gated.verdict], reason },
  ]
  if (strict && gated.verdict === 'NO_CHANGE_DETECTED' && (gated.possibleDrop ?? 1) >= margin) {
    const why = `A strict gate must rule out a drop of ${formatPoints(margin)}. That takes more items, or a wider margin.`
    checks.push({ name: 'Margin ruled out', outcome: 'UNDECIDED', reason: why })
  }
  if (tally.cells.length > 0 && standing.unfinished === null && !standing.stoppedEarly) {
    if (effect.verdict !== 'NOT_COMPARABLE') {
      checks.push(...reuseCheck(tally))
      if (!standing.hasFloor) checks.push(...coverageCheck(tally))
      if (maxRegressed !== undefined) checks.push(regressedCheck(tally, effect, maxRegressed))
    }
    // Latency, cost and tokens do not depend on how the answers were graded.
    checks.push(...amounts.filter(({ isGated }) => isGated).map(amountCheck))
  }
  const metrics = () =>
    tally.metrics.map(({ label, type, scores, ...graded }) => ({
      label,
      type,
      ...computeAgentEffect(graded, circumstances),
      meanScore: computeMeanScoreChange(scores),
    }))
  return { ...effect, headline, amounts, checks, metrics }
}

export type ComparisonFindings = ReturnType<typeof computeFindings>
