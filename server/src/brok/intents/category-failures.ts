import { count, listed, plural } from '@broks-forge/sdk/format'
import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import { tellOutcome } from '../../diagnosis/investigation/telling.ts'
import { weakSlicesOf } from '../../diagnosis/root-cause/weak-slices.ts'
import { derived, MOST_TOLD, quoted, unknown } from '../../diagnosis/statements.ts'
import { describeSlice, dropOf } from '../../evaluations/drops/drop.ts'
import { loadJob } from '../../evaluations/jobs.ts'
import type { Context } from '../../platform/context.ts'
import { assessJob } from '../../record/job-state.ts'
import { jobTitle } from '../../record/references.ts'
import { artifactState } from '../../record/states.ts'
import type { Intent } from '../intent.ts'
import { newestJob, noJob } from '../jobs-in-scope.ts'
import { subjectOfJob } from '../subject.ts'
import { andMore, investigate } from '../tell.ts'
import { tellTextsGone } from '../texts-gone.ts'

const nameOf = ({ column, value }: { column: string; value: string }) => `${column} ${quoted(value)}`

/** The slices that broke where its series fell, or else those in which its wrong answers are concentrated. */
async function brokenIn(ctx: Context, job: EvaluationJob) {
  if (job.erasedAt) return []
  const drop = dropOf(job)
  if (drop && drop.slices.length > 0)
    return drop.slices.map((slice) => ({
      name: nameOf(slice),
      told: derived(
        `${describeSlice(slice)} since the last good job.`,
        `evaluation:${job.id}`,
        `evaluation:${drop.goodId}`,
      ),
    }))
  const weak = job.failed > 0 ? await weakSlicesOf(ctx, job) : []
  return weak.map((slice) => ({
    name: nameOf(slice),
    told: derived(
      `With ${nameOf(slice)}, ${count(slice.hits)} of ${plural(slice.of, 'item')} failed, against ${count(slice.rest.hits)} of the other ${count(slice.rest.of)}.`,
      slice.example,
    ),
  }))
}

export const categoryFailures: Intent = {
  cues: [
    [7, 'category', 'fail'],
    [7, 'category', 'worst'],
    [7, 'category', 'loss'],
    [7, 'category', 'down'],
    [7, 'category', 'score'],
  ],
  allows: ['evaluation', 'risk'],
  takes: ['agent', 'prompt', 'dataset'],
  needsArtifact: true,
  async answer(asked) {
    const { ctx } = asked
    const newest = asked.job ?? (await newestJob(asked))
    if (!newest) return noJob(asked)
    // A candidate that passed says nothing of what is live.
    const [worst] = asked.job || asked.version ? [] : (await artifactState(ctx, asked.artifact)).witnesses
    const live = worst ? await loadJob(ctx, worst.job.id) : newest
    const inNewest = await brokenIn(ctx, newest)
    const inLive = inNewest.length > 0 || live.id === newest.id ? [] : await brokenIn(ctx, live)
    const [job, broken] = inLive.length > 0 ? [live, inLive] : [newest, inNewest]

    const [title, about, { state }] = [await jobTitle(ctx, job.id), await subjectOfJob(ctx, job), assessJob(job)]
    const [id, outcome, told] = [`evaluation:${job.id}`, tellOutcome(job, title), broken.slice(0, MOST_TOLD)]
    if (job.passed > 0 && job.failed + job.errored + job.unscored === 0)
      return {
        state,
        headline: `No category is broken in ${title}: every run passed.`,
        steps: [outcome],
        about,
        next: ['EVALUATION_EXPLAIN', 'RISK_RANKING'],
      }
    if (job.erasedAt) return tellTextsGone(ctx, job, 'which category is broken')
    if (broken.length === 0)
      return {
        state: 'UNKNOWN',
        headline: `No category stands out in ${title}.`,
        steps: [
          outcome,
          unknown(
            "Its wrong answers gather in no value of the dataset's columns. Errors and unscored runs are not counted.",
            id,
          ),
        ],
        about,
        next: ['FAILURE_EXPLAIN', 'EVALUATION_EXPLAIN'],
      }
    return {
      state: state === 'HEALTHY' ? 'ATTENTION' : state,
      headline: `In ${title}, ${listed(told.map(({ name }) => name))} ${told.length === 1 ? 'is' : 'are'} broken.`,
      steps: [outcome, ...told.map((slice) => slice.told), ...andMore(broken.length, told.length, id)],
      actions: [investigate(job.id)],
      about,
      next: ['FAILURE_EXPLAIN', 'FIX_STATUS', 'ROLLBACK_ADVICE'],
    }
  },
}
