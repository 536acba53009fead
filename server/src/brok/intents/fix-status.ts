import { isAmountCheck } from '../../comparisons/gate/checks.ts'
import { judgeGate } from '../../comparisons/gate/gate.ts'
import { say, formatIsoMinute } from '../../diagnosis/statements.ts'
import { happenedAt } from '../../record/job-sql.ts'
import { assessJob, isTroubled, type AssessableJob } from '../../record/states/job-state.ts'
import { loadJobTitle } from '../../record/references.ts'
import { loadActiveVersion, loadVersionState } from '../../record/states/states.ts'
import { loadArtifact } from '../../versions/artifacts.ts'
import { loadVersion } from '../../versions/versions.ts'
import { toJobId } from '../../evaluations/jobs/jobs.ts'
import type { Intent, IntentReply } from '../intent.ts'
import { findNewestJob, replyNoFailure } from '../scope/jobs-in-scope.ts'
import { investigateAction, STATE_WORDS, sayState } from '../explanations/statements.ts'

/** A job that breaks a ceiling or a tolerance fails its gate without counting as troubled. */
const wentWrong = (job: AssessableJob) =>
  isTroubled(job) || judgeGate(job).checks.some((check) => check.outcome === 'FAIL' && isAmountCheck(check))

export const fixStatus: Intent = {
  cues: [[6.5, 'fixed', '!why', '!which', '!all', '!promote', '!change', '!contradict', '!stuck']],
  allows: ['fail', 'rollback', 'open', 'status'],
  takes: ['agent'],
  needsArtifact: true,
  async answer(asked): Promise<IntentReply> {
    const { ctx, artifact, question } = asked
    // "Now" must not limit the search for the troubled job, and the version of a job that was carried over is the old one.
    const ofAgent = { ...asked, version: undefined, job: undefined, question: { ...question, window: undefined } }
    const named = question.versions.length > 0 ? asked.version : undefined
    const trouble = asked.job && wentWrong(asked.job) ? asked.job : await findNewestJob(ofAgent, wentWrong)
    if (!trouble) return replyNoFailure(ofAgent)

    const version = named ?? (await loadActiveVersion(ctx, artifact))
    const dataset = await loadArtifact(ctx, (await loadVersion(ctx, trouble.datasetVersionId)).artifactId)
    const [assessment, title, newest] = await Promise.all([
      loadVersionState(ctx, version),
      loadJobTitle(ctx, trouble.id),
      findNewestJob({ ...ofAgent, dataset }),
    ])
    const name = `${artifact.name} v${version.number}`
    const steps = [
      say(
        `The trouble was in ${title}, at ${formatIsoMinute(happenedAt(trouble))}. ${assessJob(trouble).reason}`,
        `evaluation:${trouble.id}`,
      ),
      sayState(artifact.name, version, assessment),
    ]
    const deciding = assessment.decidingJobs.find(({ datasetId }) => datasetId === dataset.id)
    const hasRunSince = deciding && Number(deciding.measuredAt) >= Number(trouble.completedAt)
    if (hasRunSince && deciding.state === 'HEALTHY')
      return {
        state: assessment.state,
        headline: `Yes. ${name} has since passed on ${dataset.name}.${assessment.state === 'HEALTHY' ? '' : ` ${assessment.reason}`}`,
        steps,
        actions: [{ text: 'Compare it with the troubled job.', id: toJobId(deciding.job), against: toJobId(trouble) }],
        about: { artifact },
        next: ['LIVE_RELEASE', 'EVALUATION_EXPLAIN'],
      }

    const passed =
      newest && !newest.sourceId && newest.id !== deciding?.job.id && assessJob(newest).state === 'HEALTHY'
        ? newest
        : undefined
    const elsewhere = passed ? ` A later job passed with something else: ${await loadJobTitle(ctx, passed.id)}.` : ''
    if (deciding && wentWrong(deciding.job))
      return {
        state: deciding.state,
        headline: `No. ${name} is still ${STATE_WORDS[deciding.state]} on ${dataset.name}. ${deciding.reason}${elsewhere}`,
        steps,
        actions: [investigateAction(deciding.job.id)],
        about: { artifact },
        next: passed ? ['PROMOTION_ADVICE', 'ROLLBACK_ADVICE'] : ['FAILURE_EXPLAIN', 'ROLLBACK_ADVICE'],
      }
    const why = hasRunSince
      ? `The job of ${name} since then settles nothing. ${deciding.reason}`
      : `${named ? name : `What is live, ${name},`} has not run on ${dataset.name} since the trouble.`
    return {
      state: 'UNKNOWN',
      headline: `Cannot tell. ${why}${elsewhere}`,
      steps,
      actions: [{ text: 'Run an evaluation.', id: `agent:${artifact.id}` }],
      about: { artifact },
      next: ['LIVE_RELEASE', 'FAILURE_EXPLAIN'],
    }
  },
}
