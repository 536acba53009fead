import { formatCount, formatList, formatPercent, pluralize } from '@broks-forge/sdk/format'
import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import { loadInvestigationFacts, type InvestigationFacts } from '../../diagnosis/investigation/investigation-facts.ts'
import { deriveInvestigation } from '../../diagnosis/investigation/derive-investigation.ts'
import { sayOutcome, sayNoRecovery } from '../../diagnosis/investigation/record-statements.ts'
import { formatIsoDay, say, formatIsoMinute, quote, compact } from '../../diagnosis/statements.ts'
import type { Context } from '../../platform/context.ts'
import { loadAttention } from '../../record/states/attention.ts'
import { loadExplainedChanges } from '../../record/blame/explained-changes.ts'
import { loadPrecedentJob } from '../../record/precedents/precedent-jobs.ts'
import { happenedAt } from '../../record/job-sql.ts'
import { isTroubled, assessJob } from '../../record/states/job-state.ts'
import { loadJobTitle } from '../../record/references.ts'
import { loadResolution } from '../../record/precedents/precedents.ts'
import { loadActiveVersion, loadVersionState } from '../../record/states/states.ts'
import { countFinishedRuns } from '../../evaluations/summaries/rates.ts'
import { parseSummary } from '../../evaluations/summaries/summary.ts'
import { explainFlakiness } from '../explanations/flakiness.ts'
import type { QuestionContext, Intent, IntentReply } from '../intent.ts'
import { narrowToActiveVersion, findFailedJob, replyNoFailure, describeScope } from '../scope/jobs-in-scope.ts'
import { hasAnyFeature } from '../language/parse-question.ts'
import { explainPassRateChange } from '../explanations/score-change.ts'
import { loadJobSubject } from '../scope/subject.ts'
import { sayRest, investigateAction, STATE_WORDS, summarizeChanges, sayRuns } from '../explanations/statements.ts'

/** How many runs did not pass, and which. */
async function explainFailedRuns(ctx: Context, job: EvaluationJob): Promise<IntentReply> {
  const [id, runs] = [`evaluation:${job.id}`, countFinishedRuns(job)]
  const share = (part: number) => `${formatCount(part)} (${formatPercent(part / Math.max(1, runs))})`
  const byMetric = (parseSummary(job)?.metrics ?? []).flatMap(({ label, failed }) =>
    failed > 0 ? `${formatCount(failed)} on ${quote(label)}` : [],
  )
  const headline = `Of the ${pluralize(runs, 'run')} of ${await loadJobTitle(ctx, job.id)}, ${share(job.failed)} failed a metric and ${share(job.errored)} errored.${byMetric.length > 0 ? ` By metric: ${formatList(byMetric)}.` : ''}`
  return {
    state: assessJob(job).state,
    headline,
    steps: [
      say(headline, id),
      ...(await sayRuns(ctx, job, { outcomes: ['FAILED', 'ERRORED'] }, job.failed + job.errored)),
    ],
    actions: [{ text: 'Open the job.', id }],
    about: await loadJobSubject(ctx, job),
    next: ['FAILURE_EXPLAIN', 'EXECUTION_EXPLAIN'],
  }
}

/** How many causes are listed beside the top one. */
const MAX_OTHER_CAUSES = 2

/** Whether a later job recovered from a troubled one. */
async function loadRecovery(ctx: Context, job: EvaluationJob) {
  if (!isTroubled(job)) return null
  const recovery = (await loadResolution(ctx, await loadPrecedentJob(ctx, job)))?.job
  if (!recovery) return { isOver: false, told: sayNoRecovery(job) }
  const [title, changes] = await Promise.all([loadJobTitle(ctx, recovery.id), loadExplainedChanges(ctx, job, recovery)])
  const text = `A later job, ${title}, was free of trouble; in between, ${summarizeChanges(changes)}.`
  return { isOver: true, told: say(text, `evaluation:${recovery.id}`) }
}

/** Such as "Is it down?" and "Is that fixed?". */
const asksAboutNow = ({ question: { features, words } }: QuestionContext) => features.has('fixed') || words[0] === 'is'

/** A later job may have passed with a version that is not active, so only the active one tells how things stand. */
async function loadCurrentState({ ctx, project, artifact, version: named, question }: QuestionContext) {
  if (!artifact) return loadAttention(ctx, project.id)
  const version = named && question.versions.length > 0 ? named : await loadActiveVersion(ctx, artifact)
  const { state } = await loadVersionState(ctx, version)
  return { state, headline: `${artifact.name} v${version.number} is ${STATE_WORDS[state]}.` }
}

/** The cause, with whatever else was asked: when, whether a change is to blame, and whether it still fails. */
function formatFailureHeadline(
  asked: QuestionContext,
  file: InvestigationFacts,
  cause: string,
  sequel: Awaited<ReturnType<typeof loadRecovery>>,
) {
  const [{ features }, { title, at, lastGood }] = [asked.question, file]
  if (file.state === 'HEALTHY') return `${title} did not fail. ${file.reason}`
  const sinceGood = lastGood
    ? `Since the last good job, at ${formatIsoMinute(happenedAt(lastGood.job))}, ${summarizeChanges(lastGood.changes)}.`
    : 'No good job came before it.'
  return compact([
    `${title}${features.has('when') ? `, at ${formatIsoMinute(at)}` : ''}: ${cause}`,
    hasAnyFeature(asked.question, 'when', 'who', 'change', 'suspect') && sinceGood,
    (asksAboutNow(asked) || (sequel?.isOver && !features.has('past'))) && sequel?.told.text,
  ]).join(' ')
}

export const failureExplain: Intent = {
  cues: [
    [5.55, 'loss', '!should', '!promote', '!rollback', '!latency', '!cost', '!before', '!where', '!open'],
    [6.35, 'suspect', 'fail', '!should', '!depend'],
    [5.35, 'change', 'fail', 'before'],
    [5, 'why', ['fail', 'fault']],
    [4.5, ['item', 'metric', 'howMany', 'items'], 'fail'],
    [4, 'fail', 'happen', 'named'],
    [3.6, 'fail', ['named', 'version', 'job', 'evaluation']],
    [3, 'fail', 'it'],
    [3, 'fail', 'stranger', '!explain'],
    [3, 'fail', 'window', '!all'],
    [3.6, 'fault', ['named', 'it', 'past', 'window']],
    [3.2, 'happen', 'named', 'past', '!window'],
  ],
  allows: ['who', 'figures', 'down', 'flaky', 'when', 'live', 'pass', 'howMany'],
  takes: ['agent', 'prompt', 'dataset', 'profile', 'provider'],
  narrowsTo: ['item', 'metric', 'fault'],
  async answer(wide) {
    const { features } = wide.question
    if (features.has('flaky')) return explainFlakiness(wide)
    if (features.has('loss')) return explainPassRateChange(wide)
    const asked = features.has('live') ? await narrowToActiveVersion(wide) : wide
    const job = await findFailedJob(asked)
    if (!job) return replyNoFailure(asked)
    if (!features.has('why') && (features.has('howMany') || features.has('items')))
      return explainFailedRuns(asked.ctx, job)
    const [file, sequel] = await Promise.all([loadInvestigationFacts(asked.ctx, job), loadRecovery(asked.ctx, job)])
    const { verdict, causes, impact, actions, confidence } = deriveInvestigation(file)
    const now = asksAboutNow(asked) && sequel ? await loadCurrentState(asked) : null
    const told = formatFailureHeadline(asked, file, verdict.headline, sequel)
    const kind = file.isTroubled ? 'troubled job' : 'job to need attention'
    return {
      state: (now ?? verdict).state,
      headline: now ? `${now.headline} The newest trouble: ${told}` : told,
      steps: compact([
        !asked.job &&
          say(`This is the newest ${kind} ${describeScope(asked)}, from ${formatIsoDay(file.at)}.`, file.id),
        sayOutcome(job, file.title),
        ...causes.immediate
          .map((cause) => ({
            ...cause,
            text: `The top cause is ${cause.basis === 'INFERRED' ? 'a reading of what changed' : 'read from the job itself'}.`,
          }))
          .filter(({ references }) => references.length > 1),
        ...causes.contributing.slice(0, MAX_OTHER_CAUSES),
        ...sayRest(causes.contributing.length, MAX_OTHER_CAUSES, file.id),
        ...(file.state === 'HEALTHY' ? [] : causes.relatedChanges),
        sequel?.told,
      ]),
      impact,
      actions: [...actions, investigateAction(job.id)],
      confidence,
      about: await loadJobSubject(asked.ctx, job),
      next: ['EXECUTION_EXPLAIN', 'HISTORY_SIMILAR', 'ROLLBACK_ADVICE'],
    }
  },
}
