// Why the pass rate rose or fell, or that it did not.
import { percent } from '@broks-forge/sdk/format'
import type { EvaluationJob } from '../../generated/prisma/client.ts'
import { compare, gateComparison } from '../comparisons/compare.ts'
import { gateFindings } from '../comparisons/gate.ts'
import { derived, MOST_TOLD } from '../diagnosis/statements.ts'
import { passRate } from '../evaluations/rates.ts'
import type { Context } from '../platform/context.ts'
import { pinnedVersionIds } from '../record/job-sql.ts'
import { assessJob, isTroubled } from '../record/job-state.ts'
import { jobTitle } from '../record/references.ts'
import type { Asked, Reply } from './intent.ts'
import { newestJob, scopeId, scopeOf } from './jobs-in-scope.ts'
import { isBorneOut } from './language/particulars.ts'
import { holdsAny } from './language/read-question.ts'
import { stepsOf } from './steps.ts'
import { subjectOfJob } from './subject.ts'
import { tellUncompared } from './texts-gone.ts'
import { compareVersionsFor, namedVersions, tellTwoJobs } from './two-sides.ts'

interface Step {
  before: EvaluationJob | undefined
  after: EvaluationJob
}

// A gate's baseline comes first, as the job before may have been another candidate.

const deltaOf = ({ before, after }: Step) =>
  gateFindings(after)?.delta ?? (before ? (passRate(after) ?? 0) - (passRate(before) ?? 0) : null)

const comparisonOf = async (ctx: Context, { before, after }: Step) =>
  (await gateComparison(ctx, after)) ?? (before ? compare(ctx, before, after) : null)

/** A job that stopped, or the first of its kind, can go wrong with no fall to show for it. */
async function withTrouble(asked: Asked, reply: Reply): Promise<Reply> {
  const job = asked.job ?? (await newestJob(asked, isTroubled))
  if (!job || !isTroubled(job)) return reply
  const told = derived(
    `${await jobTitle(asked.ctx, job.id)} was troubled: ${assessJob(job).reason}`,
    `evaluation:${job.id}`,
  )
  return {
    ...reply,
    headline: `${reply.headline} ${told.text}`,
    steps: [...reply.steps, told],
    next: ['FAILURE_EXPLAIN'],
  }
}

/** "Why" looks for the newest move of that kind. "Is it getting better?" is about the newest step, whatever it showed. */
export async function explainScore(asked: Asked): Promise<Reply> {
  const { ctx, question, version, otherVersion } = asked
  if (otherVersion) return compareVersionsFor(ctx, namedVersions(asked))
  const isLoss = question.features.has('loss')
  const [sign, verdict, move] = isLoss ? [-1, 'REGRESSED', 'fall'] : [1, 'IMPROVED', 'rise']
  const line = await stepsOf(asked, (job) => passRate(job) !== null)
  const all = line.steps.filter((step) => deltaOf(step) !== null)
  // A version can fail at any time, but it improves things only where it takes another's place.
  const arrivals = all.filter(
    ({ before }) => !isLoss && version && before && !pinnedVersionIds(before).includes(version.id),
  )
  const steps = arrivals.length > 0 ? arrivals : all
  const isSearch = holdsAny(question, 'gain', 'loss') && holdsAny(question, 'why', 'past', 'which', 'when')
  const ofTheKind = isSearch ? steps.filter((step) => sign * (deltaOf(step) ?? 0) > 0) : []
  const toTheFigure = ofTheKind.filter(({ after }) =>
    question.figures.some((figure) => isBorneOut(figure, percent(passRate(after) ?? 0))),
  )
  const moves = toTheFigure.length > 0 ? toTheFigure : ofTheKind
  // A gate has tested its own step already. Testing any other step reads two jobs' runs.
  const gated = moves.find(({ after }) => gateFindings(after)?.verdict === verdict)
  const tested = new Set([...moves.slice(0, MOST_TOLD), ...(gated ? [gated] : []), ...steps.slice(0, 1)])
  const compared = (await Promise.all([...tested].map((step) => comparisonOf(ctx, step)))).filter(
    (each) => each !== null,
  )
  const found = compared.find((comparison) => comparison.verdict === verdict)
  const uncompared = !found && tellUncompared(compared, `how the pass rate ${scopeOf(asked)} moved`)
  if (uncompared) return isLoss ? withTrouble(asked, uncompared) : uncompared
  const comparison = found ?? compared[0]
  if (!comparison) {
    const headline = `Cannot tell how the pass rate ${scopeOf(asked)} moved.`
    const reply: Reply = { state: 'UNKNOWN', headline, steps: [line.tooFew], next: ['EVALUATION_EXPLAIN'] }
    return isLoss ? withTrouble(asked, reply) : reply
  }
  const told = await tellTwoJobs(ctx, comparison)
  const denial = found || !isSearch ? '' : `No clear ${move} in the pass rate ${scopeOf(asked)} was found. `
  const notes = [
    comparison.candidate.id !== steps[0]?.after.id && 'This is not the newest of them.',
    !found && moves.length > MOST_TOLD && `Of those with a ${move}, the newest ${MOST_TOLD} were tested.`,
  ].flatMap((text) => (text ? derived(text, scopeId(asked)) : []))
  const reply = {
    ...told,
    headline: denial + told.headline,
    steps: [line.tellExtent(steps.length), ...notes, ...told.steps],
  }
  return isLoss && !found
    ? withTrouble(asked, reply)
    : { ...reply, about: await subjectOfJob(ctx, comparison.candidate) }
}
