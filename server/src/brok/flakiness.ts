// Whether items both pass and fail with nothing changed. Only a repeat can show that: several trials, or a second job.
import { count, plural } from '@broks-forge/sdk/format'
import type { EvaluationJob } from '../../generated/prisma/client.ts'
import { compare } from '../comparisons/compare.ts'
import { derived, MOST_TOLD, unknown } from '../diagnosis/statements.ts'
import { pinsOf } from '../evaluations/pins.ts'
import { storedSummary } from '../evaluations/summary.ts'
import type { Context } from '../platform/context.ts'
import { textLoss } from '../platform/erased.ts'
import { groupBy } from '../platform/loaders.ts'
import { pinnedVersionIds } from '../record/job-sql.ts'
import { jobTitle } from '../record/references.ts'
import { confidenceOf } from '../record/vocabulary.ts'
import type { Asked, Reply } from './intent.ts'
import { LOOK_BACK, recentLines, scopeId, scopeOf } from './jobs-in-scope.ts'
import { andMore } from './tell.ts'
import { tellTextsGone } from './texts-gone.ts'

interface Repeat {
  job: EvaluationJob
  /** An earlier job that pinned the same, if the job has one trial. */
  twin: EvaluationJob | undefined
}

function setupOf(job: EvaluationJob) {
  const { agent, profile } = pinsOf(job)
  return JSON.stringify([pinnedVersionIds(job), agent.model, profile])
}

/** The newest repeat. `jobs` are newest first. */
function repeatIn(jobs: EvaluationJob[]): Repeat | undefined {
  return [...groupBy(jobs, setupOf).values()]
    .map(([job, twin]) => job && { job, twin: job.trials > 1 ? undefined : twin })
    .find((repeat) => repeat && (repeat.job.trials > 1 || repeat.twin))
}

async function flipsIn(ctx: Context, { job, twin }: Repeat) {
  if (twin) {
    const { counts, items } = await compare(ctx, twin, job)
    return { flaky: counts.REGRESSED + counts.IMPROVED, items, how: 'two jobs that pinned the same' }
  }
  const summary = storedSummary(job)
  return { flaky: summary?.trials?.flakyItems ?? 0, items: summary?.scoredItems ?? 0, how: `${job.trials} trials` }
}

async function measure(ctx: Context, repeat: Repeat) {
  const { job, twin } = repeat
  const [{ flaky, items, how }, title] = await Promise.all([flipsIn(ctx, repeat), jobTitle(ctx, job.id)])
  const errors = job.errored + (twin?.errored ?? 0)
  const note = flaky > 0 && errors > 0 ? ` ${plural(errors, 'call')} errored, and an error counts as a failure.` : ''
  const text = `${title}: ${count(flaky)} of ${plural(items, 'item')} both passed and failed in ${how}.${note}`
  return { job, flaky, items, step: derived(text, `evaluation:${job.id}`, twin && `evaluation:${twin.id}`) }
}

export async function explainFlakiness(asked: Asked): Promise<Reply> {
  const { ctx, job: named } = asked
  const [id, recent] = [scopeId(asked), await recentLines(asked)]
  const lines = recent
    .map((line) => line.filter((job) => !named || setupOf(job) === setupOf(named)))
    .filter((line) => line.length > 0)
  const repeats = lines.flatMap((line) => repeatIn(line) ?? [])
  const measured = await Promise.all(repeats.slice(0, MOST_TOLD).map((repeat) => measure(ctx, repeat)))
  const [worst] = measured.toSorted((a, b) => b.flaky - a.flaky)
  // Steadiness of an earlier version, or on another dataset, says nothing of what ran last.
  const isAllSteady = lines.every(([newest]) =>
    measured.some(({ job, items }) => items > 0 && newest && setupOf(job) === setupOf(newest)),
  )
  const steps = [...measured.map(({ step }) => step), ...andMore(repeats.length, measured.length, id)]
  if (!worst || (worst.flaky === 0 && !isAllSteady)) {
    const gone = repeats.flatMap(({ job, twin }) => (twin ? [job, twin] : [])).find(textLoss)
    if (gone) return tellTextsGone(ctx, gone, `whether the newest jobs ${scopeOf(asked)} are flaky`)
    const why = `It takes several trials, or two jobs that pinned the same, among the newest ${LOOK_BACK} that completed.`
    return {
      state: 'UNKNOWN',
      headline: `Cannot tell whether the newest jobs ${scopeOf(asked)} are flaky.`,
      steps: [...steps, unknown(why, id)],
      actions: [{ text: 'Run an evaluation with several trials.', id }],
      next: ['EVALUATION_EXPLAIN', 'FAILURE_EXPLAIN'],
    }
  }
  return {
    state: worst.flaky > 0 ? 'ATTENTION' : 'HEALTHY',
    headline: `${worst.flaky > 0 ? 'Some items are flaky' : 'No item was flaky'}. ${worst.step.text}`,
    steps,
    actions: [{ text: 'Open the job.', id: `evaluation:${worst.job.id}` }],
    confidence: confidenceOf(worst.items),
    next: ['EVALUATION_EXPLAIN', 'FAILURE_EXPLAIN'],
  }
}
