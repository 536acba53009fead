// The one thing to do next about an artifact. It ranks what the states and Brok's advice say, and judges nothing itself.
import { formatList } from '@broks-forge/sdk/format'
import type { Artifact, Version } from '../../generated/prisma/client.ts'
import { loadProject } from '../access/organizations/projects.ts'
import { loadBaselineDepth } from '../evaluations/baselines/baseline-depth.ts'
import { pinsVersionSql } from '../evaluations/jobs/job-lists.ts'
import { loadVisibleJob } from '../evaluations/jobs/jobs.ts'
import { DECIDES_STATE } from '../evaluations/jobs/part.ts'
import type { Context } from '../platform/context.ts'
import { describeTextLoss } from '../platform/erased.ts'
import { hasClaim } from '../record/claims/claims.ts'
import { loadDecisions } from '../record/decisions/decisions.ts'
import { isJobVisibleSql } from '../record/job-sql.ts'
import { loadConcerns } from '../record/states/attention.ts'
import type { VersionAssessment } from '../record/states/derive-state.ts'
import { isInUse, loadActiveVersion, loadArtifactState } from '../record/states/states.ts'
import { loadArtifact, parseArtifactId } from '../versions/artifacts.ts'
import { loadVersion } from '../versions/versions.ts'
import type { IntentReply, QuestionContext } from './intent.ts'
import { promotionAdvice } from './intents/promotion-advice.ts'
import { rollbackAdvice } from './intents/rollback-advice.ts'
import { NO_NAMES, parseQuestion } from './language/parse-question.ts'
import { INTENT_QUESTIONS } from './questions.ts'

export const NEXT_STEP_KINDS = {
  ROLL_BACK: 'Make its versions active again.',
  CHECK_HEALTH: "The agent's health check is failing.",
  PROMOTE: 'Make its version active.',
  INVESTIGATE: 'Read the investigation of its job.',
  RUN: 'Evaluate its version.',
  WAIT: 'There is something to evaluate, and its job is under way.',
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

async function findRollback(asked: Asked): Promise<NextStep | null> {
  const versions = await loadAdvisedVersions(asked.ctx, await rollbackAdvice.answer(asked))
  if (versions.length === 0) return null
  const names = await Promise.all(versions.map((version) => nameVersion(asked.ctx, version)))
  const reason = `Brok advises going back to ${formatList(names)}.`
  return { kind: 'ROLL_BACK', reason, versions, question: INTENT_QUESTIONS.ROLLBACK_ADVICE('it') }
}

/** What to do with the newest version. One that someone rolled back is not waiting, whatever its jobs say. */
async function findWaitingStep(asked: Asked): Promise<NextStep | null> {
  const reply = await promotionAdvice.answer(asked)
  const { artifact, version } = reply.about ?? {}
  if (!artifact || !version || version.id === artifact.activeVersionId) return null
  const decisions = await loadDecisions(asked.ctx, artifact.id)
  if (decisions.some(({ replacedVersionId }) => replacedVersionId === version.id)) return null
  const versions = await loadAdvisedVersions(asked.ctx, reply)
  const kind = versions.length === 0 ? 'NONE' : reply.state === 'HEALTHY' ? 'PROMOTE' : 'RUN'
  return { kind, reason: reply.headline, versions, question: INTENT_QUESTIONS.PROMOTION_ADVICE('it') }
}

async function findTopUp(ctx: Context, { id, activeVersionId }: Artifact): Promise<NextStep | null> {
  const named = (await loadDecisions(ctx, id)).findLast((move) => move.jobId && move.versionId === activeVersionId)
  const job = named?.jobId ? await loadVisibleJob(ctx, named.jobId) : null
  if (!job || describeTextLoss(job) || !(await loadBaselineDepth(ctx, job)).warning) return null
  const reason = 'Its baseline has too few trials, so its luck would stay with every build that is compared with it.'
  return { kind: 'TOP_UP', reason, jobId: job.id }
}

async function stepForLiveVersion(
  ctx: Context,
  artifact: Artifact,
  { state, decidingJobs: [worst] }: VersionAssessment,
): Promise<NextStep | null> {
  if (state === 'HEALTHY') return null
  if (!worst)
    return { kind: 'RUN', reason: 'Evaluate what is live.', versions: [await loadActiveVersion(ctx, artifact)] }
  const reason = `Find out why the job on ${worst.datasetName} ${state === 'FAILED' ? 'failed' : 'needs attention'}.`
  return { kind: 'INVESTIGATE', reason, jobId: worst.job.id }
}

const NOTHING: NextStep = { kind: 'NONE', reason: 'Nothing needs doing.' }

async function chooseStep(ctx: Context, artifact: Artifact): Promise<NextStep> {
  const assessment = await loadArtifactState(ctx, artifact)
  const own = await stepForLiveVersion(ctx, artifact, assessment)
  if (!hasClaim(artifact)) return own ?? NOTHING

  const [project, now] = [await loadProject(ctx, artifact.projectId), new Date()]
  const asked = { ctx, project, now, artifact, question: await parseQuestion('', NO_NAMES, now) }
  const rollback = own?.kind === 'INVESTIGATE' && (await findRollback(asked))
  if (rollback) return rollback

  const concerns = artifact.kind === 'AGENT' ? await loadConcerns(ctx, [artifact]) : []
  const outage = concerns.find(({ state, job }) => state === 'FAILED' && !job)
  if (outage) return { kind: 'CHECK_HEALTH', reason: outage.reason }

  const waiting = await findWaitingStep(asked)
  if (waiting?.kind === 'PROMOTE') return waiting
  if (own) return own
  if (waiting?.kind === 'RUN') return waiting
  const candidate = concerns[0]?.job
  const reason = 'A version that is not live did badly in the newest job. Find out why.'
  if (candidate) return { kind: 'INVESTIGATE', reason, jobId: candidate.id }
  return (await findTopUp(ctx, artifact)) ?? waiting ?? NOTHING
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
