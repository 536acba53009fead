import { isOfAmount } from '../../comparisons/checks.ts'
import { judgeGate } from '../../comparisons/gate.ts'
import { derived, timeOf } from '../../diagnosis/statements.ts'
import { happenedAt } from '../../record/job-sql.ts'
import { assessJob, isTroubled, type JudgedJob } from '../../record/job-state.ts'
import { jobTitle } from '../../record/references.ts'
import { activeVersionOf, versionState } from '../../record/states.ts'
import { loadArtifact } from '../../versions/artifacts.ts'
import { loadVersion } from '../../versions/versions.ts'
import type { Intent, Reply } from '../intent.ts'
import { newestJob, noFailure } from '../jobs-in-scope.ts'
import { investigate, STATE_WORDS, tellState } from '../tell.ts'

/** A job that breaks a ceiling or a tolerance fails its gate without counting as troubled. */
const wentWrong = (job: JudgedJob) =>
  isTroubled(job) || judgeGate(job).checks.some((check) => check.outcome === 'FAIL' && isOfAmount(check))

export const fixStatus: Intent = {
  cues: [[6.5, 'fixed', '!why', '!which', '!all', '!promote', '!change', '!contradict', '!stuck']],
  allows: ['fail', 'rollback', 'open', 'status'],
  takes: ['agent'],
  needsArtifact: true,
  async answer(asked): Promise<Reply> {
    const { ctx, artifact, question } = asked
    // "Now" must not limit the search for the troubled job, and the version of a job that was carried over is the old one.
    const ofAgent = { ...asked, version: undefined, job: undefined, question: { ...question, window: undefined } }
    const named = question.versions.length > 0 ? asked.version : undefined
    const trouble = asked.job && wentWrong(asked.job) ? asked.job : await newestJob(ofAgent, wentWrong)
    if (!trouble) return noFailure(ofAgent)

    const version = named ?? (await activeVersionOf(ctx, artifact))
    const dataset = await loadArtifact(ctx, (await loadVersion(ctx, trouble.datasetVersionId)).artifactId)
    const [assessment, title, newest] = await Promise.all([
      versionState(ctx, version),
      jobTitle(ctx, trouble.id),
      newestJob({ ...ofAgent, dataset }),
    ])
    const name = `${artifact.name} v${version.number}`
    const steps = [
      derived(
        `The trouble was in ${title}, at ${timeOf(happenedAt(trouble))}. ${assessJob(trouble).reason}`,
        `evaluation:${trouble.id}`,
      ),
      tellState(artifact.name, version, assessment),
    ]
    const witness = assessment.witnesses.find(({ datasetId }) => datasetId === dataset.id)
    const hasRunSince = witness && Number(witness.job.completedAt) >= Number(trouble.completedAt)
    if (hasRunSince && witness.state === 'HEALTHY')
      return {
        state: assessment.state,
        headline: `Yes. ${name} has since passed on ${dataset.name}.${assessment.state === 'HEALTHY' ? '' : ` ${assessment.reason}`}`,
        steps,
        actions: [
          {
            text: 'Compare it with the troubled job.',
            id: `evaluation:${witness.job.id}`,
            against: `evaluation:${trouble.id}`,
          },
        ],
        about: { artifact },
        next: ['LIVE_RELEASE', 'EVALUATION_EXPLAIN'],
      }

    const passed =
      newest && !newest.sourceId && newest.id !== witness?.job.id && assessJob(newest).state === 'HEALTHY'
        ? newest
        : undefined
    const elsewhere = passed ? ` A later job passed with something else: ${await jobTitle(ctx, passed.id)}.` : ''
    if (witness && wentWrong(witness.job))
      return {
        state: witness.state,
        headline: `No. ${name} is still ${STATE_WORDS[witness.state]} on ${dataset.name}. ${witness.reason}${elsewhere}`,
        steps,
        actions: [investigate(witness.job.id)],
        about: { artifact },
        next: passed ? ['PROMOTION_ADVICE', 'ROLLBACK_ADVICE'] : ['FAILURE_EXPLAIN', 'ROLLBACK_ADVICE'],
      }
    const why = hasRunSince
      ? `The job of ${name} since then settles nothing. ${witness.reason}`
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
