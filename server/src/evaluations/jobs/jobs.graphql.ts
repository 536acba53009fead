import { DEFAULT_SPAN_WAIT_MS } from '@broks-forge/sdk/schema/job'
import type * as Rows from '../../../generated/prisma/client.ts'
import { Actor, loadActor } from '../../access/actors.graphql.ts'
import { Project } from '../../access/organizations/projects.graphql.ts'
import { loadProject } from '../../access/organizations/projects.ts'
import { Agent, AgentVersion } from '../../agents/agents.graphql.ts'
import { DatasetVersion } from '../../datasets/datasets.graphql.ts'
import { MetricObject, ProfileVersion } from '../../metrics/profiles.graphql.ts'
import { builder, describedEnum } from '../../platform/graphql/builder.ts'
import { defineConnection, pageArgs } from '../../platform/graphql/connections.ts'
import { Node, registerNode } from '../../platform/graphql/nodes.ts'
import { PromptVersion } from '../../prompts/prompts.graphql.ts'
import { loadArtifact } from '../../versions/artifacts.ts'
import { Artifact, PointerMove, Version } from '../../versions/interfaces.graphql.ts'
import { loadVersion } from '../../versions/versions.ts'
import { inProjectSql, listJobs, pinsArtifactSql, pinsVersionSql } from './job-lists.ts'
import { STOP_CAUSES, type StopCause as Cause } from './end-job.ts'
import { findJob, toJobId, loadVisibleJob } from './jobs.ts'
import { loadLiveSummary } from '../progress/live-counts.ts'
import { findRunnerNeeds, parsePins, stoppedEarly } from './pins.ts'
import { formatRunnerNote } from './runner-note.ts'
import { loadRunningCount, loadStatusReason } from '../progress/progress.ts'
import { countFinishedRuns } from '../summaries/rates.ts'
import { countFields, SummaryType } from '../summaries/summary.graphql.ts'
import { watchJob } from '../progress/watch-job.ts'
import { computeDurationMs } from './duration.ts'

const JobStatus = describedEnum('JobStatus', 'Where a job is.', {
  PENDING: 'No worker has taken it yet.',
  RUNNING: 'Its calls are being made.',
  COMPLETED: 'Every run has finished, or it failed fast. It never changes again.',
  FAILED: 'It stopped early, or no call succeeded. It can be resumed.',
  CANCELLED: 'Someone stopped it. It can be resumed.',
})

const StopCause = describedEnum('StopCause', 'Why a job FAILED.', STOP_CAUSES)

const Progress = builder.objectRef<Rows.EvaluationJob>('Progress').implement({
  description: "A job's live counters. Unlike its summary, they cost nothing to read while it runs.",
  fields: (t) => ({
    planned: t.exposeInt('planned', {
      description: 'Items times trials. It grows with each round of automatic trials.',
    }),
    running: t.int({ description: 'Runs in flight.', resolve: (job, _args, ctx) => loadRunningCount(ctx, job) }),
    finished: t.int({ resolve: countFinishedRuns }),
    ...countFields(t),
  }),
})

const RunnerNeeds = builder.objectRef<NonNullable<ReturnType<typeof findRunnerNeeds>>>('RunnerNeeds').implement({
  description: "The calls of a job that a runner makes, on its user's machine. The server records what it reports.",
  fields: (t) => ({
    callsAgent: t.exposeBoolean('callsAgent'),
    scorers: t.field({ type: [MetricObject], description: 'Its CODE metrics.', resolve: ({ scorers }) => scorers }),
  }),
})

export const EvaluationJob = builder.prismaObject('EvaluationJob', {
  description: 'One agent version run over one dataset version. What it pinned is what runs, whatever is edited later.',
  interfaces: [Node],
  fields: (t) => ({
    id: t.id({ resolve: toJobId }),
    url: t.string({
      description: 'Its page in the web app.',
      resolve: (job, _args, ctx) => `${ctx.baseUrl}/open/${toJobId(job)}`,
    }),
    status: t.expose('status', { type: JobStatus }),
    statusReason: t.string({
      nullable: true,
      description: 'Why it is waiting, or why it failed.',
      resolve: (job, _args, ctx) => loadStatusReason(ctx, job, new Date()),
    }),
    stopCause: t.field({ type: StopCause, nullable: true, resolve: (job) => job.stopCause as Cause | null }),
    progress: t.field({ type: Progress, resolve: (job) => job }),
    summary: t.field({
      type: SummaryType,
      description:
        'While a job of over 10,000 runs is under way, it trails `progress` by up to a second for each 100,000 runs.',
      resolve: (job, _args, ctx) => loadLiveSummary(ctx, job),
    }),
    stoppedEarly: t.boolean({
      description: 'It failed fast: its first items showed a regression, and the rest were not run.',
      resolve: stoppedEarly,
    }),

    project: t.field({ type: Project, resolve: (job, _args, ctx) => loadProject(ctx, job.projectId) }),
    agent: t.field({ type: Agent, resolve: (job, _args, ctx) => loadArtifact(ctx, job.agentId) }),
    agentVersion: t.field({ type: AgentVersion, resolve: (job, _args, ctx) => loadVersion(ctx, job.agentVersionId) }),
    datasetVersion: t.field({
      type: DatasetVersion,
      resolve: (job, _args, ctx) => loadVersion(ctx, job.datasetVersionId),
    }),
    promptVersion: t.field({
      type: PromptVersion,
      nullable: true,
      resolve: (job, _args, ctx) => (job.promptVersionId ? loadVersion(ctx, job.promptVersionId) : null),
    }),
    profileVersion: t.field({
      type: ProfileVersion,
      nullable: true,
      description: 'Null when the default metrics graded it.',
      resolve: (job, _args, ctx) => (job.profileVersionId ? loadVersion(ctx, job.profileVersionId) : null),
    }),
    metrics: t.field({
      type: [MetricObject],
      resolve: (job) => parsePins(job).profile.metrics,
    }),
    runner: t.field({
      type: RunnerNeeds,
      nullable: true,
      description: 'Null if the server makes every call. Otherwise only the CLI or the SDK can start or resume it.',
      resolve: findRunnerNeeds,
    }),
    runnerNote: t.string({
      nullable: true,
      description: 'Says which of its results the server only knows from a runner. Null if there are none.',
      resolve: formatRunnerNote,
    }),
    model: t.string({ nullable: true, resolve: (job) => parsePins(job).agent.model }),
    concurrency: t.exposeInt('concurrency'),
    trials: t.exposeInt('trials', { description: 'With automatic trials, the rounds so far.' }),
    maxTrials: t.exposeInt('maxTrials', { nullable: true, description: 'Null unless its trials are automatic.' }),
    retries: t.exposeInt('retries'),
    timeoutMs: t.exposeInt('timeoutMs'),
    spanWaitMs: t.int({ resolve: (job) => job.spanWaitMs ?? DEFAULT_SPAN_WAIT_MS }),
    maxCostUsd: t.exposeFloat('maxCostUsd', { nullable: true }),
    slices: t.exposeStringList('slices', { description: 'The columns that `summary.slices` gives by default.' }),
    spentUsd: t.float({
      description:
        'The known cost of every call that it made, answers that were not used included. `maxCostUsd` limits it.',
      resolve: (job) => job.spentUsd.toNumber(),
    }),
    correlationId: t.exposeString('correlationId', {
      description: 'Of the request that started it. Each call carries it.',
    }),

    createdAt: t.expose('createdAt', { type: 'DateTime' }),
    createdBy: t.field({ type: Actor, resolve: (job, _args, ctx) => loadActor(ctx, job.createdBy) }),
    startedAt: t.expose('startedAt', { type: 'DateTime', nullable: true }),
    completedAt: t.expose('completedAt', { type: 'DateTime', nullable: true }),
    durationMs: t.float({
      nullable: true,
      description:
        'From its start to its end, less the time that it stood stopped. Null until it ends, and if that time was not recorded.',
      resolve: computeDurationMs,
    }),
  }),
})
export const EvaluationJobConnection = defineConnection(EvaluationJob)
registerNode('evaluation', 'EvaluationJob', findJob)

const jobListOptions = (arg: Parameters<typeof pageArgs>[0]) => ({
  type: EvaluationJobConnection,
  description: 'Newest first.',
  args: {
    ...pageArgs(arg),
    status: arg({ type: JobStatus }),
    search: arg.string({
      description:
        'Plain text of at most 200 characters. Every word must occur in the name of its agent, dataset or prompt, ' +
        "its agent version's label, its model or its id. The first word like `v3` is its agent's version; a later one, its dataset's or its prompt's.",
    }),
  },
})

builder.prismaObjectField(Project, 'evaluationJobs', (t) =>
  t.field({ ...jobListOptions(t.arg), resolve: ({ id }, args, ctx) => listJobs(ctx, args, inProjectSql(id)) }),
)

builder.interfaceField(Artifact, 'evaluationJobs', (t) =>
  t.field({
    ...jobListOptions(t.arg),
    resolve: (artifact, args, ctx) => listJobs(ctx, args, pinsArtifactSql(artifact)),
  }),
)
builder.interfaceField(Version, 'evaluationJobs', (t) =>
  t.field({ ...jobListOptions(t.arg), resolve: (version, args, ctx) => listJobs(ctx, args, pinsVersionSql(version)) }),
)

builder.prismaObjectField(PointerMove, 'job', (t) =>
  t.field({
    type: EvaluationJob,
    nullable: true,
    description: 'The job that the promotion named as the baseline.',
    resolve: (move, _args, ctx) => (move.jobId ? loadVisibleJob(ctx, move.jobId) : null),
  }),
)

builder.queryField('evaluationJob', (t) =>
  t.field({
    type: EvaluationJob,
    nullable: true,
    description: "Null for a missing id and for another tenant's.",
    args: { id: t.arg.id({ required: true }) },
    resolve: (_root, { id }, ctx) => findJob(ctx, id),
  }),
)

builder.subscriptionField('evaluationJob', (t) =>
  t.field({
    type: EvaluationJob,
    description: 'The job now, then a few times a second while it runs, until it ends.',
    args: { id: t.arg.id({ required: true }) },
    subscribe: (_root, { id }, ctx) => watchJob(ctx, id),
    resolve: (job: Rows.EvaluationJob) => job,
  }),
)
