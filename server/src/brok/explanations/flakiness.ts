// Whether items both pass and fail with nothing changed. Only a repeat can show that: several trials, or a second job.
import { formatCount, pluralize } from '@broks-forge/sdk/format'
import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import { compareJobs } from '../../comparisons/compare.ts'
import { say, MAX_LISTED, sayUnknown } from '../../diagnosis/statements.ts'
import { parsePins } from '../../evaluations/jobs/pins.ts'
import { parseSummary } from '../../evaluations/summaries/summary.ts'
import type { Context } from '../../platform/context.ts'
import { describeTextLoss } from '../../platform/erased.ts'
import { groupBy } from '../../platform/graphql/loaders.ts'
import { pinnedVersionIds } from '../../record/job-sql.ts'
import { loadJobTitle } from '../../record/references.ts'
import { confidenceForItems } from '../../record/vocabulary.ts'
import type { QuestionContext, IntentReply } from '../intent.ts'
import { MAX_RECENT_JOBS, loadRecentSeries, scopeId, describeScope } from '../scope/jobs-in-scope.ts'
import { sayRest } from './statements.ts'
import { replyTextsErased } from './erased-texts.ts'

interface Repeat {
  job: EvaluationJob
  /** An earlier job that pinned the same, if the job has one trial. */
  twin: EvaluationJob | undefined
}

function setupKey(job: EvaluationJob) {
  const { agent, profile } = parsePins(job)
  return JSON.stringify([pinnedVersionIds(job), agent.model, profile])
}

/** The newest repeat. `jobs` are newest first. */
function findRepeat(jobs: EvaluationJob[]): Repeat | undefined {
  return [...groupBy(jobs, setupKey).values()]
    .map(([job, twin]) => job && { job, twin: job.trials > 1 ? undefined : twin })
    .find((repeat) => repeat && (repeat.job.trials > 1 || repeat.twin))
}

async function countFlakyItems(ctx: Context, { job, twin }: Repeat) {
  if (twin) {
    const { counts, items } = await compareJobs(ctx, twin, job)
    return { flaky: counts.REGRESSED + counts.IMPROVED, items, how: 'two jobs that pinned the same' }
  }
  const summary = parseSummary(job)
  return { flaky: summary?.trials?.flakyItems ?? 0, items: summary?.scoredItems ?? 0, how: `${job.trials} trials` }
}

async function measureFlakiness(ctx: Context, repeat: Repeat) {
  const { job, twin } = repeat
  const [{ flaky, items, how }, title] = await Promise.all([countFlakyItems(ctx, repeat), loadJobTitle(ctx, job.id)])
  const errors = job.errored + (twin?.errored ?? 0)
  const note = flaky > 0 && errors > 0 ? ` ${pluralize(errors, 'call')} errored, and an error counts as a failure.` : ''
  const text = `${title}: ${formatCount(flaky)} of ${pluralize(items, 'item')} both passed and failed in ${how}.${note}`
  return { job, flaky, items, step: say(text, `evaluation:${job.id}`, twin && `evaluation:${twin.id}`) }
}

export async function explainFlakiness(asked: QuestionContext): Promise<IntentReply> {
  const { ctx, job: named } = asked
  const [id, recent] = [scopeId(asked), await loadRecentSeries(asked)]
  const lines = recent
    .map((line) => line.filter((job) => !named || setupKey(job) === setupKey(named)))
    .filter((line) => line.length > 0)
  const repeats = lines.flatMap((line) => findRepeat(line) ?? [])
  const measured = await Promise.all(repeats.slice(0, MAX_LISTED).map((repeat) => measureFlakiness(ctx, repeat)))
  const [worst] = measured.toSorted((a, b) => b.flaky - a.flaky)
  // Steadiness of an earlier version, or on another dataset, says nothing of what ran last.
  const isAllSteady = lines.every(([newest]) =>
    measured.some(({ job, items }) => items > 0 && newest && setupKey(job) === setupKey(newest)),
  )
  const steps = [...measured.map(({ step }) => step), ...sayRest(repeats.length, measured.length, id)]
  if (!worst || (worst.flaky === 0 && !isAllSteady)) {
    const gone = repeats.flatMap(({ job, twin }) => (twin ? [job, twin] : [])).find(describeTextLoss)
    if (gone) return replyTextsErased(ctx, gone, `whether the newest jobs ${describeScope(asked)} are flaky`)
    const why = `It takes several trials, or two jobs that pinned the same, among the newest ${MAX_RECENT_JOBS} that completed.`
    return {
      state: 'UNKNOWN',
      headline: `Cannot tell whether the newest jobs ${describeScope(asked)} are flaky.`,
      steps: [...steps, sayUnknown(why, id)],
      actions: [{ text: 'Run an evaluation with several trials.', id }],
      next: ['EVALUATION_EXPLAIN', 'FAILURE_EXPLAIN'],
    }
  }
  return {
    state: worst.flaky > 0 ? 'ATTENTION' : 'HEALTHY',
    headline: `${worst.flaky > 0 ? 'Some items are flaky' : 'No item was flaky'}. ${worst.step.text}`,
    steps,
    actions: [{ text: 'Open the job.', id: `evaluation:${worst.job.id}` }],
    confidence: confidenceForItems(worst.items),
    next: ['EVALUATION_EXPLAIN', 'FAILURE_EXPLAIN'],
  }
}
