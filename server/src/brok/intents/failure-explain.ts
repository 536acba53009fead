import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import { loadInvestigationFacts, type InvestigationFacts } from '../../diagnosis/investigation/investigation-facts.ts'
import { deriveInvestigation } from '../../diagnosis/investigation/derive-investigation.ts'
import { toOutcomeStatement } from '../../diagnosis/investigation/record-statements.ts'
import { formatIsoDay, derivedStatement, formatIsoMinute } from '../../diagnosis/statements.ts'
import type { Context } from '../../platform/context.ts'
import { loadAttention } from '../../record/states/attention.ts'
import { loadExplainedChanges } from '../../record/blame/explained-changes.ts'
import { loadPrecedentJob } from '../../record/precedents/precedent-jobs.ts'
import { happenedAt } from '../../record/job-sql.ts'
import { isTroubled } from '../../record/states/job-state.ts'
import { loadJobTitle } from '../../record/references.ts'
import { loadResolution } from '../../record/precedents/resolution.ts'
import { loadActiveArtifactVersion, loadVersionState } from '../../record/states/states.ts'
import { explainFailedRuns } from '../explanations/failed-runs.ts'
import { explainFlakiness } from '../explanations/flakiness.ts'
import type { QuestionContext, Intent } from '../intent.ts'
import { narrowToActiveVersion, findFailedJob, replyNoFailure, describeScope } from '../scope/jobs-in-scope.ts'
import { hasAnyFeature } from '../language/parse-question.ts'
import { explainPassRateChange } from '../explanations/score-change.ts'
import { loadJobSubject } from '../scope/subject.ts'
import { andMoreStatement, investigateAction, STATE_WORDS, summarizeChanges } from '../explanations/statements.ts'

/** How many causes are listed beside the top one. */
const MAX_OTHER_CAUSES = 2

/** Whether a later job recovered from a troubled one. */
async function loadRecovery(ctx: Context, job: EvaluationJob) {
  if (!isTroubled(job)) return null
  const recovery = (await loadResolution(ctx, await loadPrecedentJob(ctx, job)))?.job
  if (!recovery)
    return {
      isOver: false,
      told: derivedStatement(
        'No later job of that agent and dataset has been free of trouble.',
        `evaluation:${job.id}`,
      ),
    }
  const [title, changes] = await Promise.all([loadJobTitle(ctx, recovery.id), loadExplainedChanges(ctx, job, recovery)])
  const text = `A later job, ${title}, was free of trouble; in between, ${summarizeChanges(changes)}.`
  return { isOver: true, told: derivedStatement(text, `evaluation:${recovery.id}`) }
}

/** Such as "Is it down?" and "Is that fixed?". */
const asksAboutNow = ({ question: { features, words } }: QuestionContext) => features.has('fixed') || words[0] === 'is'

/** A later job may have passed with a version that is not active, so only the active one tells how things stand. */
async function loadCurrentState({ ctx, project, artifact, version: named, question }: QuestionContext) {
  if (!artifact) return loadAttention(ctx, project.id)
  const version = named && question.versions.length > 0 ? named : await loadActiveArtifactVersion(ctx, artifact)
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
  return [
    `${title}${features.has('when') ? `, at ${formatIsoMinute(at)}` : ''}: ${cause}`,
    hasAnyFeature(asked.question, 'when', 'who', 'change', 'suspect') && sinceGood,
    (asksAboutNow(asked) || (sequel?.isOver && !features.has('past'))) && sequel?.told.text,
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
    const which = asked.job
      ? []
      : [
          derivedStatement(
            `This is the newest ${kind} ${describeScope(asked)}, from ${formatIsoDay(file.at)}.`,
            file.id,
          ),
        ]
    return {
      state: (now ?? verdict).state,
      headline: now ? `${now.headline} The newest trouble: ${told}` : told,
      steps: [
        ...which,
        toOutcomeStatement(job, file.title),
        ...causes.immediate
          .map((cause) => ({ ...cause, text: 'The top cause rests on these.' }))
          .filter(({ references }) => references.length > 1),
        ...causes.contributing.slice(0, MAX_OTHER_CAUSES),
        ...andMoreStatement(causes.contributing.length, MAX_OTHER_CAUSES, file.id),
        ...(file.state === 'HEALTHY' ? [] : causes.relatedChanges),
        ...(sequel ? [sequel.told] : []),
      ],
      impact,
      actions: [...actions, investigateAction(job.id)],
      confidence,
      about: await loadJobSubject(asked.ctx, job),
      next: ['EXECUTION_EXPLAIN', 'HISTORY_SIMILAR', 'ROLLBACK_ADVICE'],
    }
  },
}
