// Why the pass rate rose or fell, or that it did not.
import { formatPercent } from '@broks-forge/sdk/format'
import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import { compareJobs, loadGateComparison } from '../../comparisons/compare.ts'
import { computeGateFindings } from '../../comparisons/gate/gate.ts'
import { say, MAX_LISTED, compact } from '../../diagnosis/statements.ts'
import { passRate } from '../../evaluations/summaries/rates.ts'
import type { Context } from '../../platform/context.ts'
import { pinnedVersionIds } from '../../record/job-sql.ts'
import { assessJob, isTroubled } from '../../record/states/job-state.ts'
import { replyUnknown, type QuestionContext, type IntentReply } from '../intent.ts'
import { findNewestJob, scopeId, describeScope } from '../scope/jobs-in-scope.ts'
import { isFigureInHeadline } from '../language/qualifiers.ts'
import { hasAnyFeature } from '../language/parse-question.ts'
import { loadJobSteps } from '../scope/job-steps.ts'
import { loadJobSubject } from '../scope/subject.ts'
import { replyIfUncompared } from './erased-texts.ts'
import { explainVersionComparison, namedVersions, explainJobComparison } from './comparison.ts'
import { sayOfJob } from './statements.ts'

interface JobStep {
  before: EvaluationJob | undefined
  after: EvaluationJob
}

// A gate's baseline comes first, as the job before may have been another candidate.

const passRateDelta = ({ before, after }: JobStep) =>
  computeGateFindings(after)?.delta ?? (before ? (passRate(after) ?? 0) - (passRate(before) ?? 0) : null)

const compareStep = async (ctx: Context, { before, after }: JobStep) =>
  (await loadGateComparison(ctx, after)) ?? (before ? compareJobs(ctx, before, after) : null)

/** A job that stopped, or the first of its kind, can go wrong with no fall to show for it. */
async function withTrouble(asked: QuestionContext, reply: IntentReply): Promise<IntentReply> {
  const job = asked.job ?? (await findNewestJob(asked, isTroubled))
  if (!job || !isTroubled(job)) return reply
  const told = await sayOfJob(asked.ctx, job, ` was troubled: ${assessJob(job).reason}`)
  const headline = `${reply.headline} ${told.text}`
  return { ...reply, headline, steps: [...reply.steps, told], next: ['FAILURE_EXPLAIN'] }
}

/** "Why" looks for the newest move of that kind. "Is it getting better?" is about the newest step, whatever it showed. */
export async function explainPassRateChange(asked: QuestionContext): Promise<IntentReply> {
  const { ctx, question, version, otherVersion } = asked
  if (otherVersion) return explainVersionComparison(ctx, namedVersions(asked))
  const isLoss = question.features.has('loss')
  const [sign, verdict, move] = isLoss ? [-1, 'REGRESSED', 'fall'] : [1, 'IMPROVED', 'rise']
  const line = await loadJobSteps(asked, (job) => passRate(job) !== null)
  const all = line.steps.filter((step) => passRateDelta(step) !== null)
  // A version can fail at any time, but it improves things only where it takes another's place.
  const arrivals = all.filter(
    ({ before }) => !isLoss && version && before && !pinnedVersionIds(before).includes(version.id),
  )
  const steps = arrivals.length > 0 ? arrivals : all
  const isSearch = hasAnyFeature(question, 'gain', 'loss') && hasAnyFeature(question, 'why', 'past', 'which', 'when')
  const ofTheKind = isSearch ? steps.filter((step) => sign * (passRateDelta(step) ?? 0) > 0) : []
  const toTheFigure = ofTheKind.filter(({ after }) =>
    question.figures.some((figure) => isFigureInHeadline(figure, formatPercent(passRate(after) ?? 0))),
  )
  const moves = toTheFigure.length > 0 ? toTheFigure : ofTheKind
  // A gate has tested its own step already. Testing any other step reads two jobs' runs.
  const gated = moves.find(({ after }) => computeGateFindings(after)?.verdict === verdict)
  const tested = new Set([...moves.slice(0, MAX_LISTED), ...(gated ? [gated] : []), ...steps.slice(0, 1)])
  const compared = compact(await Promise.all([...tested].map((step) => compareStep(ctx, step))))
  const found = compared.find((comparison) => comparison.verdict === verdict)
  const uncompared = !found && replyIfUncompared(compared, `how the pass rate ${describeScope(asked)} moved`)
  if (uncompared) return isLoss ? withTrouble(asked, uncompared) : uncompared
  const comparison = found ?? compared[0]
  if (!comparison) {
    const headline = `Cannot tell how the pass rate ${describeScope(asked)} moved.`
    const reply = replyUnknown(headline, line.tooFew, 'EVALUATION_EXPLAIN')
    return isLoss ? withTrouble(asked, reply) : reply
  }
  const told = await explainJobComparison(ctx, comparison)
  const denial = found || !isSearch ? '' : `No clear ${move} in the pass rate ${describeScope(asked)} was found. `
  const notes = [
    comparison.candidate.id !== steps[0]?.after.id && 'This is not the newest of them.',
    !found && moves.length > MAX_LISTED && `Of those with a ${move}, the newest ${MAX_LISTED} were tested.`,
  ].flatMap((text) => (text ? say(text, scopeId(asked)) : []))
  const reply = {
    ...told,
    headline: denial + told.headline,
    steps: [line.tellExtent(steps.length), ...notes, ...told.steps],
  }
  return isLoss && !found
    ? withTrouble(asked, reply)
    : { ...reply, about: await loadJobSubject(ctx, comparison.candidate) }
}
