// What paired counts show under a set of rules. A job's gate, `forge compare` and a regression check all read it from here.
import { MEASURE_WORDS } from '@broks-forge/sdk/comparison-wording'
import { count, plural, points } from '@broks-forge/sdk/format'
import { DEFAULT_MARGIN, type ComparisonRules } from '@broks-forge/sdk/schema/job'
import type { Tally } from '../evaluations/pairing.ts'
import { amountChanges, type AmountChange } from './amounts.ts'
import type { Check, Outcome } from './checks.ts'
import { effectOfAgent, withSteadyGrader } from './grader-moved.ts'
import {
  bestCase,
  countChanges,
  effectOf,
  worstCase,
  type Circumstances,
  type Effect,
  type Verdict,
} from '../evaluations/verdict.ts'
import { describeAmount, describeEffect } from './wording.ts'

export interface Standing {
  /** Why a job lacks runs. Null if both are whole, or if the candidate failed fast against this very baseline. */
  unfinished: string | null
  stoppedEarly: boolean
  /** The baseline came from a file, so it cannot be re-scored here. */
  isImported: boolean
  /** A floor judges the candidate's items too, whether or not they are compared. */
  hasFloor?: boolean
  /** The candidate's were erased or have expired, so it cannot be re-scored. */
  hasLostTexts?: boolean
  /** What the gate counted while both jobs had their texts. */
  asJudged?: Effect | undefined
}

const OUTCOMES: Record<Verdict, Outcome> = {
  NOT_COMPARABLE: 'UNDECIDED',
  INCOMPLETE: 'UNDECIDED',
  REGRESSED: 'FAIL',
  IMPROVED: 'PASS',
  INCONCLUSIVE: 'UNDECIDED',
  NO_CHANGE_DETECTED: 'PASS',
}

const REGRADED = "Outputs from an older Forge were graded again by today's rules, except by judges."

const editedIn = ({ apart }: Tally) => (apart.EXPECTED_CHANGED ?? 0) + (apart.EDITED ?? 0)

const leftOut = (tally: Tally) => (tally.apart.ADDED ?? 0) + (tally.apart.REMOVED ?? 0) + editedIn(tally)

const sameAnswers = ({ regradedOnly = 0 }: Tally) =>
  `${plural(regradedOnly, 'item')} got the same answer in both jobs, and another grade.`

/** A re-score makes a new job, and no baseline moves to it unasked. */
const regradingOf = ({ isImported }: Standing) =>
  isImported
    ? 'Export a new baseline file (`forge export`) from a job of the build that you trust, graded as the candidate is.'
    : 'Re-score the baseline as the candidate was graded (`forge rescore`), and promote or name the new job.'

function whyNotComparable({ mismatch, apart, withoutTexts }: Tally, standing: Standing) {
  if (withoutTexts) {
    const { role, loss } = withoutTexts
    const advice =
      role === 'baseline'
        ? 'Run the build that you trust again, and make that job the baseline (`forge promote`).'
        : 'Run it again.'
    const found = standing.asJudged && describeEffect(standing.asJudged)
    return `The ${role}'s texts ${loss}, so nothing can be compared. ${advice}${found ? ` What its gate found stays: ${found}` : ''}`
  }
  if (mismatch === 'METRICS')
    return `The jobs have different metrics, so their pass rates mean different things. ${regradingOf(standing)}`
  if (mismatch === 'JUDGE_MODEL') return `The jobs were graded by different judge models. ${regradingOf(standing)}`
  if (apart.EDITED) return 'Every item that the jobs share was edited between them. Run both builds on the same items.'
  return apart.EXPECTED_CHANGED
    ? 'Every item that the jobs share has another expected value in each. Run both builds on the same items.'
    : 'The jobs share no item. Run both builds on the same items.'
}

const unscoredIn = ({ cells }: Tally, side: 'before' | 'after') =>
  cells.reduce((sum, cell) => sum + cell[side].unscored * cell.items, 0)

function whyUnsettled(tally: Tally, standing: Standing) {
  const [before, after] = [unscoredIn(tally, 'before'), unscoredIn(tally, 'after')]
  const open = `${plural(before + after, 'unscored run')} could change the verdict`
  if (standing.hasLostTexts) return `${open}. Its texts are gone, so start a new job.`
  if (before === 0) return `${open}. Each says why. If a judge or a scorer failed, re-score them (\`forge rescore\`).`
  const advice = tally.isRegraded
    ? 'Run the build that you trust again, and make that the baseline.'
    : regradingOf(standing)
  return `${open}, ${after === 0 ? 'all' : count(before)} in the baseline. ${advice}`
}

function conclusionOf(tally: Tally, effect: Effect, margin: number, standing: Standing) {
  const { verdict, itemsToSettle, possibleDrop } = effect
  if (standing.stoppedEarly)
    return `That was certain enough to stop, with ${plural(tally.apart.NOT_RUN ?? 0, 'item')} still to compare.`
  if (verdict === 'INCOMPLETE') return standing.unfinished ?? whyUnsettled(tally, standing)
  if (verdict === 'INCONCLUSIVE')
    return `That could be noise, but it reaches the margin of ${points(margin)}. About ${plural(itemsToSettle ?? 0, 'item')} would settle it.`
  if (verdict !== 'NO_CHANGE_DETECTED') return ''
  return `No change was detected${possibleDrop ? `, though a drop of up to ${points(possibleDrop)} cannot be ruled out` : ''}.`
}

function headlineOf(tally: Tally, effect: ReturnType<typeof effectOfAgent>, margin: number, standing: Standing) {
  if (effect.graderMoved) return `The grader moved: ${sameAnswers(tally)} ${regradingOf(standing)}`
  if (effect.verdict === 'NOT_COMPARABLE') return whyNotComparable(tally, standing)
  const others = leftOut(tally)
  const aside =
    others > 0 &&
    `Left out: ${plural(others, 'item')} that one job lacks, or that ${others > 1 ? 'were' : 'was'} edited.`
  const { UNSCORED } = effect.counts
  const unscored =
    UNSCORED > 0 && effect.verdict !== 'INCOMPLETE' && `Unscored in one job or both: ${plural(UNSCORED, 'item')}.`
  const regraded = tally.isRegraded && REGRADED
  const byGrader = Boolean(tally.regradedOnly) && `The grader moved too: ${sameAnswers(tally)}`
  return [describeEffect(effect), conclusionOf(tally, effect, margin, standing), byGrader, unscored, aside, regraded]
    .filter(Boolean)
    .join(' ')
}

function regressedCheck(tally: Tally, { counts }: Effect, most: number): Check {
  const { cells } = tally
  const name = 'Regressed items'
  const seen = `${plural(counts.REGRESSED, 'item')} went from passing to failing`
  const allowed = `the ${count(most)} allowed`
  if (countChanges(bestCase(withSteadyGrader(tally))).REGRESSED > most)
    return { name, outcome: 'FAIL', reason: `${seen}, more than ${allowed}.` }
  if (countChanges(bestCase(cells)).REGRESSED > most)
    return {
      name,
      outcome: 'UNDECIDED',
      reason: `${seen}, which is more than ${allowed} only because the grader moved.`,
    }
  const atWorst = Math.max(countChanges(worstCase(cells)).REGRESSED, counts.REGRESSED)
  if (atWorst <= most) return { name, outcome: 'PASS', reason: `${seen}, within ${allowed}.` }
  return { name, outcome: 'UNDECIDED', reason: `${seen}, and unscored runs decide whether that is within ${allowed}.` }
}

function amountCheck(amount: AmountChange): Check {
  const name = `${MEASURE_WORDS[amount.measure].name} against the baseline`
  // A pause in Forge picks no calls in particular, so the others speak for them unless they are few.
  const isPartial = amount.items > 0 && amount.unmeasured > (amount.measure === 'LATENCY' ? amount.items : 0)
  const isUnproven = amount.exceeded && !amount.breached
  const reason = [
    describeAmount(amount),
    isUnproven && 'That is over the tolerance, so it cannot pass. Check the items that rose most, or run more.',
    isPartial && `It is not known for ${plural(amount.unmeasured, 'item')}.`,
  ]
    .filter(Boolean)
    .join(' ')
  const isOpen = isUnproven || isPartial || amount.items === 0
  return { name, reason, outcome: amount.breached ? 'FAIL' : isOpen ? 'UNDECIDED' : 'PASS' }
}

/** With most of the candidate's items left out, nothing has judged the build. */
function coverageCheck(tally: Tally): Check[] {
  const compared = tally.cells.reduce((sum, cell) => sum + cell.items, 0)
  const all = compared + editedIn(tally) + (tally.apart.ADDED ?? 0)
  if (2 * compared >= all) return []
  const fact = `Only ${count(compared)} of the candidate's ${plural(all, 'item')} could be compared with the baseline, which is under half.`
  const advice =
    "Run the build that you trust on the candidate's items and make that job the baseline, or give the job a floor (gate.minPassRate)."
  return [{ name: 'Items compared', outcome: 'UNDECIDED', reason: `${fact} ${advice}`, fact }]
}

export function findingsOf(tally: Tally, standing: Standing, rules: ComparisonRules) {
  const { margin = DEFAULT_MARGIN, strict, maxRegressed } = rules
  const sharesNone =
    tally.withoutTexts !== undefined || (tally.cells.length === 0 && !tally.apart.NOT_RUN && leftOut(tally) > 0)
  const circumstances: Circumstances = {
    margin,
    isComparable: !sharesNone,
    isFinished: standing.unfinished === null,
    stoppedEarly: standing.stoppedEarly,
  }
  const effect = effectOfAgent(tally, { ...circumstances, isComparable: !sharesNone && !tally.mismatch })
  const headline = headlineOf(tally, effect, margin, standing)
  const amounts = amountChanges(tally, rules)

  // An upgrade must not block a build for the runs that it leaves unscored, if they could hide only a gain.
  const isOpenByUpgrade = tally.isRegraded && tally.cells.some(({ after }) => after.passed > 0)
  const atWorst = isOpenByUpgrade && effect.verdict === 'INCOMPLETE' && effectOf(worstCase(tally.cells), circumstances)
  const gated = atWorst && OUTCOMES[atWorst.verdict] === 'PASS' ? atWorst : effect
  const open = plural(unscoredIn(tally, 'before') + unscoredIn(tally, 'after'), 'unscored run')
  const reason =
    gated === effect ? headline : `There is no regression, whatever the ${open} would have given. ${REGRADED}`
  const checks: Check[] = [{ name: 'Pass rate against the baseline', outcome: OUTCOMES[gated.verdict], reason }]
  if (strict && gated.verdict === 'NO_CHANGE_DETECTED' && (gated.possibleDrop ?? 1) >= margin) {
    const why = `A strict gate must rule out a drop of ${points(margin)}. That takes more items, or a wider margin.`
    checks.push({ name: 'Margin ruled out', outcome: 'UNDECIDED', reason: why })
  }
  if (tally.cells.length > 0 && standing.unfinished === null && !standing.stoppedEarly) {
    if (effect.verdict !== 'NOT_COMPARABLE') {
      if (!standing.hasFloor) checks.push(...coverageCheck(tally))
      if (maxRegressed !== undefined) checks.push(regressedCheck(tally, effect, maxRegressed))
    }
    // Latency, cost and tokens do not depend on how the answers were graded.
    checks.push(...amounts.filter(({ isGated }) => isGated).map(amountCheck))
  }
  const metrics = () =>
    tally.metrics.map(({ label, type, ...graded }) => ({ label, type, ...effectOfAgent(graded, circumstances) }))
  return { ...effect, headline, amounts, checks, metrics }
}

export type Findings = ReturnType<typeof findingsOf>
