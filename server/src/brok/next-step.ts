// The one thing to do next about an artifact. It ranks what the states and Brok's advice say, and judges nothing itself.
import { formatCount, formatList, pluralize } from '@broks-forge/sdk/format'
import type { Artifact, Version } from '../../generated/prisma/client.ts'
import { loadProject } from '../access/organizations/projects.ts'
import { loadBaselineDepth } from '../evaluations/baselines/baseline-depth.ts'
import { pinsVersionSql } from '../evaluations/jobs/job-lists.ts'
import { loadVisibleJob } from '../evaluations/jobs/jobs.ts'
import { DECIDES_STATE } from '../evaluations/jobs/part.ts'
import { countFinishedRuns } from '../evaluations/summaries/rates.ts'
import type { Context } from '../platform/context.ts'
import { describeTextLoss } from '../platform/erased.ts'
import { hasClaim } from '../record/claims/claims.ts'
import { compareLikeForLike } from '../record/claims/version-pairs.ts'
import { loadDecisions } from '../record/decisions/decisions.ts'
import { isJobVisibleSql } from '../record/job-sql.ts'
import { loadConcerns } from '../record/states/attention.ts'
import type { DecidingJob, VersionAssessment } from '../record/states/derive-state.ts'
import { needsFloor } from '../record/states/job-state.ts'
import { isInUse, loadActiveVersion, loadArtifactState } from '../record/states/states.ts'
import { loadArtifact, parseArtifactId } from '../versions/artifacts.ts'
import { loadVersion } from '../versions/versions.ts'
import type { IntentReply, QuestionContext } from './intent.ts'
import { promotionAdvice } from './intents/promotion-advice.ts'
import { rollbackAdvice } from './intents/rollback-advice.ts'
import { NO_NAMES, parseQuestion } from './language/parse-question.ts'
import { INTENT_QUESTIONS } from './questions.ts'

export const NEXT_STEP_KINDS = {
  ROLL_BACK: 'Make its versions active again. Its job shows why.',
  CHECK_HEALTH: "The agent's health check is failing.",
  PROMOTE: 'Make its version active.',
  INVESTIGATE: 'Read the investigation of its job.',
  RUN: 'Evaluate its version.',
  WAIT: 'There is something to evaluate, and its job is under way.',
  SET_FLOOR: 'Run its job again with a lowest pass rate. It had none, and no baseline.',
  TOP_UP: 'Add trials to its job, which is the baseline.',
  NONE: 'Nothing needs doing.',
}

export interface NextStep {
  kind: keyof typeof NEXT_STEP_KINDS
  reason: string
  versions?: Version[]
  jobId?: string
  /** What to ask Brok about the artifact, for the reasoning. */
  question?: string | undefined
}

type Asked = QuestionContext & { artifact: Artifact }

const loadAdvisedVersions = (ctx: Context, { actions = [] }: IntentReply) =>
  Promise.all(actions.flatMap(({ id }) => parseArtifactId(id, '-version') ?? []).map(({ id }) => loadVersion(ctx, id)))

const nameVersion = async (ctx: Context, { artifactId, number }: Version) =>
  `${(await loadArtifact(ctx, artifactId)).name} v${number}`

async function findRollback(asked: Asked, jobId: string): Promise<NextStep | null> {
  const versions = await loadAdvisedVersions(asked.ctx, await rollbackAdvice.answer(asked))
  if (versions.length === 0) return null
  const names = await Promise.all(versions.map((version) => nameVersion(asked.ctx, version)))
  const reason = `Brok advises going back to ${formatList(names)}.`
  return { kind: 'ROLL_BACK', reason, versions, jobId, question: INTENT_QUESTIONS.ROLLBACK_ADVICE('it') }
}

/** What to do with the newest version. One that someone rolled back is not waiting, whatever its jobs say. */
async function findWaitingStep(asked: Asked): Promise<NextStep | null> {
  const reply = await promotionAdvice.answer(asked)
  const { artifact, version } = reply.about ?? {}
  if (!artifact || !version || version.id === artifact.activeVersionId) return null
  const decisions = await loadDecisions(asked.ctx, artifact.id)
  if (decisions.some(({ replacedVersionId }) => replacedVersionId === version.id)) return null
  const versions = await loadAdvisedVersions(asked.ctx, reply)
  const step = { reason: reply.headline, versions, question: INTENT_QUESTIONS.PROMOTION_ADVICE('it') }
  if (versions.length > 0 && reply.state === 'HEALTHY') return { ...step, kind: 'PROMOTE' }
  const active = await loadActiveVersion(asked.ctx, artifact)
  const [worst] = await compareLikeForLike(asked.ctx, active, version)
  const name = `${artifact.name} v${version.number}`
  if (worst?.verdict === 'REGRESSED' || worst?.verdict === 'INCONCLUSIVE') {
    const doubt = worst.verdict === 'INCONCLUSIVE' ? ', though that could be noise' : ''
    const reason = `${name} did worse than v${active.number}${doubt}. See why.`
    return {
      ...step,
      kind: 'INVESTIGATE',
      reason,
      versions: [],
      jobId: worst.sides.after.id.replace('evaluation:', ''),
    }
  }
  if (versions.length === 0) return { ...step, kind: 'NONE' }
  const unrun = `Run ${name}. It has not been compared with v${active.number}, which is live.`
  return { ...step, kind: 'RUN', ...(!worst && { reason: unrun }) }
}

async function findTopUp(ctx: Context, { id, activeVersionId }: Artifact): Promise<NextStep | null> {
  const named = (await loadDecisions(ctx, id)).findLast((move) => move.jobId && move.versionId === activeVersionId)
  const job = named?.jobId ? await loadVisibleJob(ctx, named.jobId) : null
  if (!job || describeTextLoss(job) || !(await loadBaselineDepth(ctx, job)).warning) return null
  const reason = 'Its baseline has too few trials, so its luck would stay with every build that is compared with it.'
  return { kind: 'TOP_UP', reason, jobId: job.id }
}

function describeTrouble({ job, state, datasetName }: DecidingJob) {
  if (state !== 'FAILED') return `Find out why the job on ${datasetName} needs attention.`
  if (job.errored <= job.failed) return `Find out why the job on ${datasetName} failed.`
  const calls = `${formatCount(job.errored)} of ${pluralize(countFinishedRuns(job), 'call')}`
  return `The agent did not answer ${calls} on ${datasetName}. Find out why.`
}

async function stepForLiveVersion(
  ctx: Context,
  artifact: Artifact,
  { state, decidingJobs }: VersionAssessment,
): Promise<NextStep | null> {
  if (state === 'HEALTHY') return null
  const [worst] = decidingJobs
  if (!worst)
    return { kind: 'RUN', reason: 'Evaluate what is live.', versions: [await loadActiveVersion(ctx, artifact)] }
  const troubled = decidingJobs.find(
    (each) => each.state !== 'HEALTHY' && !(hasClaim(artifact) && needsFloor(each.job)),
  )
  if (troubled) return { kind: 'INVESTIGATE', reason: describeTrouble(troubled), jobId: troubled.job.id }
  const reason = `No lowest pass rate was set on ${worst.datasetName}, so every run had to pass. Set one and run it again.`
  return { kind: 'SET_FLOOR', reason, jobId: worst.job.id }
}

const NOTHING: NextStep = { kind: 'NONE', reason: 'Nothing needs doing.' }

async function chooseStep(ctx: Context, artifact: Artifact): Promise<NextStep> {
  const assessment = await loadArtifactState(ctx, artifact)
  const own = await stepForLiveVersion(ctx, artifact, assessment)
  if (!hasClaim(artifact)) return own ?? NOTHING

  const [project, now] = [await loadProject(ctx, artifact.projectId), new Date()]
  const asked = { ctx, project, now, artifact, question: await parseQuestion('', NO_NAMES, now) }
  const rollback = own?.jobId && (await findRollback(asked, own.jobId))
  if (rollback) return rollback

  const concerns = artifact.kind === 'AGENT' ? await loadConcerns(ctx, [artifact]) : []
  const outage = concerns.find(({ state, job }) => state === 'FAILED' && !job)
  if (outage) return { kind: 'CHECK_HEALTH', reason: outage.reason }

  const waiting = await findWaitingStep(asked)
  if (waiting?.kind === 'PROMOTE') return waiting
  if (own && own.kind !== 'SET_FLOOR') return own
  if (waiting && waiting.kind !== 'NONE') return waiting
  const candidate = concerns.find(({ job }) => job && job.id !== own?.jobId)?.job
  const reason = 'A version that is not live did badly in the newest job. Find out why.'
  if (candidate) return { kind: 'INVESTIGATE', reason, jobId: candidate.id }
  return own ?? (await findTopUp(ctx, artifact)) ?? waiting ?? NOTHING
}

/** Null for an artifact that is archived or deleted. */
export async function loadNextStep(ctx: Context, artifact: Artifact): Promise<NextStep | null> {
  if (!isInUse(artifact)) return null
  const step = await chooseStep(ctx, artifact)
  const [version] = step.kind === 'RUN' ? (step.versions ?? []) : []
  if (!version) return step
  const [running] = await ctx.db.$queryRaw<{ id: string }[]>`
    SELECT j.id FROM "EvaluationJob" j
    WHERE j.status IN ('PENDING', 'RUNNING') AND ${pinsVersionSql(version)} AND ${DECIDES_STATE} AND ${isJobVisibleSql(ctx)}
    ORDER BY j.id DESC LIMIT 1`
  return running
    ? { kind: 'WAIT', reason: `${await nameVersion(ctx, version)} is being evaluated.`, jobId: running.id }
    : step
}
