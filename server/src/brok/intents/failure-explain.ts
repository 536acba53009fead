import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import { caseFileOf, type CaseFile } from '../../diagnosis/investigation/case-file.ts'
import { deriveInvestigation } from '../../diagnosis/investigation/derive-investigation.ts'
import { tellOutcome } from '../../diagnosis/investigation/telling.ts'
import { dayOf, derived, timeOf } from '../../diagnosis/statements.ts'
import type { Context } from '../../platform/context.ts'
import { attentionIn } from '../../record/attention.ts'
import { explainedChanges } from '../../record/explained-changes.ts'
import { loadFacts } from '../../record/job-facts.ts'
import { happenedAt } from '../../record/job-sql.ts'
import { isTroubled } from '../../record/job-state.ts'
import { jobTitle } from '../../record/references.ts'
import { resolutionOf } from '../../record/resolution.ts'
import { activeVersionOf, versionState } from '../../record/states.ts'
import { tellFailedRuns } from '../failed-runs.ts'
import { explainFlakiness } from '../flakiness.ts'
import type { Asked, Intent } from '../intent.ts'
import { asItStands, failedJob, noFailure, scopeOf } from '../jobs-in-scope.ts'
import { holdsAny } from '../language/read-question.ts'
import { explainScore } from '../score-change.ts'
import { subjectOfJob } from '../subject.ts'
import { andMore, investigate, STATE_WORDS, whatChanged } from '../tell.ts'

/** How many causes are listed beside the top one. */
const MOST_CAUSES = 2

/** Whether a later job recovered from a troubled one. */
async function sequelOf(ctx: Context, job: EvaluationJob) {
  if (!isTroubled(job)) return null
  const recovery = (await resolutionOf(ctx, await loadFacts(ctx, job)))?.job
  if (!recovery)
    return {
      isOver: false,
      told: derived('No later job of that agent and dataset has been free of trouble.', `evaluation:${job.id}`),
    }
  const [title, changes] = await Promise.all([jobTitle(ctx, recovery.id), explainedChanges(ctx, job, recovery)])
  const text = `A later job, ${title}, was free of trouble; in between, ${whatChanged(changes)}.`
  return { isOver: true, told: derived(text, `evaluation:${recovery.id}`) }
}

/** Such as "Is it down?" and "Is that fixed?". */
const isOfNow = ({ question: { features, words } }: Asked) => features.has('fixed') || words[0] === 'is'

/** A later job may have passed with a version that is not active, so only the active one tells how things stand. */
async function standingOf({ ctx, project, artifact, version: named, question }: Asked) {
  if (!artifact) return attentionIn(ctx, project.id)
  const version = named && question.versions.length > 0 ? named : await activeVersionOf(ctx, artifact)
  const { state } = await versionState(ctx, version)
  return { state, headline: `${artifact.name} v${version.number} is ${STATE_WORDS[state]}.` }
}

/** The cause, with whatever else was asked: when, whether a change is to blame, and whether it still fails. */
function headlineOf(asked: Asked, file: CaseFile, cause: string, sequel: Awaited<ReturnType<typeof sequelOf>>) {
  const [{ features }, { title, at, lastGood }] = [asked.question, file]
  if (file.state === 'HEALTHY') return `${title} did not fail. ${file.reason}`
  const sinceGood = lastGood
    ? `Since the last good job, at ${timeOf(happenedAt(lastGood.job))}, ${whatChanged(lastGood.changes)}.`
    : 'No good job came before it.'
  return [
    `${title}${features.has('when') ? `, at ${timeOf(at)}` : ''}: ${cause}`,
    holdsAny(asked.question, 'when', 'who', 'change', 'suspect') && sinceGood,
    (isOfNow(asked) || (sequel?.isOver && !features.has('past'))) && sequel?.told.text,
  ]
    .filter(Boolean)
    .join(' ')
}

export const failureExplain: Intent = {
  cues: [
    [5.55, 'loss', '!should', '!promote', '!rollback', '!latency', '!cost', '!before', '!where', '!open'],
    [6.35, 'suspect', 'fail', '!should', '!depend'],
    [5.35, 'change', 'fail', 'before'],
    [5, 'why', 'fail'],
    [5, 'why', 'fault'],
    [4.5, 'item', 'fail'],
    [4.5, 'metric', 'fail'],
    [4.5, 'howMany', 'fail'],
    [4.5, 'items', 'fail'],
    [4, 'fail', 'happen', 'named'],
    [3.6, 'fail', 'named'],
    [3.6, 'fail', 'version'],
    [3.6, 'fail', 'job'],
    [3.6, 'fail', 'evaluation'],
    [3, 'fail', 'it'],
    [3, 'fail', 'stranger', '!explain'],
    [3, 'fail', 'window', '!all'],
    [3.6, 'fault', 'named'],
    [3.6, 'fault', 'it'],
    [3.6, 'fault', 'past'],
    [3.6, 'fault', 'window'],
    [3.2, 'happen', 'named', 'past', '!window'],
  ],
  allows: ['who', 'figures', 'down', 'flaky', 'when', 'live', 'pass', 'howMany'],
  takes: ['agent', 'prompt', 'dataset', 'profile', 'provider'],
  narrowsTo: ['item', 'metric', 'fault'],
  async answer(wide) {
    const { features } = wide.question
    if (features.has('flaky')) return explainFlakiness(wide)
    if (features.has('loss')) return explainScore(wide)
    const asked = features.has('live') ? await asItStands(wide) : wide
    const job = await failedJob(asked)
    if (!job) return noFailure(asked)
    if (!features.has('why') && (features.has('howMany') || features.has('items')))
      return tellFailedRuns(asked.ctx, job)
    const [file, sequel] = await Promise.all([caseFileOf(asked.ctx, job), sequelOf(asked.ctx, job)])
    const { verdict, causes, impact, actions, confidence } = deriveInvestigation(file)
    const now = isOfNow(asked) && sequel ? await standingOf(asked) : null
    const told = headlineOf(asked, file, verdict.headline, sequel)
    const kind = file.isTroubled ? 'troubled job' : 'job to need attention'
    const which = asked.job
      ? []
      : [derived(`This is the newest ${kind} ${scopeOf(asked)}, from ${dayOf(file.at)}.`, file.id)]
    return {
      state: (now ?? verdict).state,
      headline: now ? `${now.headline} The newest trouble: ${told}` : told,
      steps: [
        ...which,
        tellOutcome(job, file.title),
        ...causes.immediate
          .map((cause) => ({ ...cause, text: 'The top cause rests on these.' }))
          .filter(({ references }) => references.length > 1),
        ...causes.contributing.slice(0, MOST_CAUSES),
        ...andMore(causes.contributing.length, MOST_CAUSES, file.id),
        ...(file.state === 'HEALTHY' ? [] : causes.relatedChanges),
        ...(sequel ? [sequel.told] : []),
      ],
      impact,
      actions: [...actions, investigate(job.id)],
      confidence,
      about: await subjectOfJob(asked.ctx, job),
      next: ['EXECUTION_EXPLAIN', 'HISTORY_SIMILAR', 'ROLLBACK_ADVICE'],
    }
  },
}
