import { formatCount, formatList, pluralize } from '@broks-forge/sdk/format'
import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import { sayOutcome } from '../../diagnosis/investigation/record-statements.ts'
import { loadWeakSlices } from '../../diagnosis/root-cause/weak-slices.ts'
import { say, MAX_LISTED, quote, sayUnknown } from '../../diagnosis/statements.ts'
import { describeSlice, findStoredDrop } from '../../evaluations/drops/drop.ts'
import { loadJob, toJobId } from '../../evaluations/jobs/jobs.ts'
import type { Context } from '../../platform/context.ts'
import { assessJob } from '../../record/states/job-state.ts'
import { loadJobTitle } from '../../record/references.ts'
import { loadArtifactState } from '../../record/states/states.ts'
import type { Intent } from '../intent.ts'
import { findNewestJob, replyNoJob } from '../scope/jobs-in-scope.ts'
import { loadJobSubject } from '../scope/subject.ts'
import { sayRest, investigateAction } from '../explanations/statements.ts'
import { replyTextsErased } from '../explanations/erased-texts.ts'

const formatSliceName = ({ column, value }: { column: string; value: string }) => `${column} ${quote(value)}`

/** The slices that broke where its series fell, or else those in which its wrong answers are concentrated. */
async function findBrokenSlices(ctx: Context, job: EvaluationJob) {
  if (job.erasedAt) return []
  const drop = findStoredDrop(job)
  if (drop && drop.slices.length > 0)
    return drop.slices.map((slice) => ({
      name: formatSliceName(slice),
      told: say(`${describeSlice(slice)} since the last good job.`, toJobId(job), `evaluation:${drop.goodId}`),
    }))
  const weak = job.failed > 0 ? await loadWeakSlices(ctx, job) : []
  return weak.map((slice) => ({
    name: formatSliceName(slice),
    told: say(
      `With ${formatSliceName(slice)}, ${formatCount(slice.hits)} of ${pluralize(slice.of, 'item')} failed, against ${formatCount(slice.rest.hits)} of the other ${formatCount(slice.rest.of)}.`,
      slice.example,
    ),
  }))
}

export const categoryFailures: Intent = {
  cues: [[7, 'category', ['fail', 'worst', 'loss', 'down', 'score']]],
  allows: ['evaluation', 'risk'],
  takes: ['agent', 'prompt', 'dataset'],
  needsArtifact: true,
  async answer(asked) {
    const { ctx } = asked
    const newest = asked.job ?? (await findNewestJob(asked))
    if (!newest) return replyNoJob(asked)
    // A candidate that passed says nothing of what is live.
    const [worst] = asked.job || asked.version ? [] : (await loadArtifactState(ctx, asked.artifact)).decidingJobs
    const live = worst ? await loadJob(ctx, worst.job.id) : newest
    const inNewest = await findBrokenSlices(ctx, newest)
    const inLive = inNewest.length > 0 || live.id === newest.id ? [] : await findBrokenSlices(ctx, live)
    const [job, broken] = inLive.length > 0 ? [live, inLive] : [newest, inNewest]

    const [title, about, { state }] = [await loadJobTitle(ctx, job.id), await loadJobSubject(ctx, job), assessJob(job)]
    const [id, outcome, told] = [`evaluation:${job.id}`, sayOutcome(job, title), broken.slice(0, MAX_LISTED)]
    if (job.passed > 0 && job.failed + job.errored + job.unscored === 0) {
      const headline = `No category is broken in ${title}: every run passed.`
      return { state, headline, steps: [outcome], about, next: ['EVALUATION_EXPLAIN', 'RISK_RANKING'] }
    }
    if (job.erasedAt) return replyTextsErased(ctx, job, 'which category is broken')
    if (broken.length === 0) {
      const why =
        "Its wrong answers gather in no value of the dataset's columns. Errors and unscored runs are not counted."
      const [headline, steps] = [`No category stands out in ${title}.`, [outcome, sayUnknown(why, id)]]
      return { state: 'UNKNOWN', headline, steps, about, next: ['FAILURE_EXPLAIN', 'EVALUATION_EXPLAIN'] }
    }
    return {
      state: state === 'HEALTHY' ? 'ATTENTION' : state,
      headline: `In ${title}, ${formatList(told.map(({ name }) => name))} ${told.length === 1 ? 'is' : 'are'} broken.`,
      steps: [outcome, ...told.map((slice) => slice.told), ...sayRest(broken.length, told.length, id)],
      actions: [investigateAction(job.id)],
      about,
      next: ['FAILURE_EXPLAIN', 'FIX_STATUS', 'ROLLBACK_ADVICE'],
    }
  },
}
