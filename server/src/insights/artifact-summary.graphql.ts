import type * as Rows from '../../generated/prisma/client.ts'
import { loadNextStep, NEXT_STEP_KINDS, type NextStep } from '../brok/next-step.ts'
import { EvaluationJob } from '../evaluations/jobs/jobs.graphql.ts'
import { loadJob } from '../evaluations/jobs/jobs.ts'
import { builder, describedEnum } from '../platform/graphql/builder.ts'
import { hasClaim } from '../record/claims/claims.ts'
import { DecisionType } from '../record/decisions/decisions.graphql.ts'
import { loadArtifactState } from '../record/states/states.ts'
import { findArtifact, loadArtifact } from '../versions/artifacts.ts'
import { Artifact, Version } from '../versions/interfaces.graphql.ts'
import {
  loadPassRateHistory,
  MAX_EVENTS,
  MAX_SERIES,
  type HistoryEvent,
  type PassRateHistory,
  type Series,
} from './pass-rate-history.ts'

const NextStepKind = describedEnum('NextStepKind', 'What to do next about an artifact.', NEXT_STEP_KINDS)

const NextStepType = builder.objectRef<NextStep>('NextStep').implement({
  description: "The most pressing of what an artifact's state and Brok's advice call for.",
  fields: (t) => ({
    kind: t.expose('kind', { type: NextStepKind }),
    reason: t.exposeString('reason'),
    versions: t.field({
      type: [Version],
      description: "For an agent, they may be its prompt's, and the reverse.",
      resolve: ({ versions = [] }) => versions,
    }),
    job: t.field({
      type: EvaluationJob,
      nullable: true,
      resolve: ({ jobId }, _args, ctx) => (jobId ? loadJob(ctx, jobId) : null),
    }),
    question: t.exposeString('question', {
      nullable: true,
      description: 'Gives the reasoning, if it is passed to `ask` with the artifact as `about`.',
    }),
  }),
})

const SeriesType = builder.objectRef<Series>('PassRateSeries').implement({
  description: 'The whole jobs of one agent, on one dataset, under one profile.',
  fields: (t) => ({
    key: t.exposeString('key'),
    agent: t.field({ type: Artifact, resolve: ({ agentId }, _args, ctx) => loadArtifact(ctx, agentId) }),
    dataset: t.field({ type: Artifact, resolve: ({ datasetId }, _args, ctx) => loadArtifact(ctx, datasetId) }),
    profile: t.field({
      type: Artifact,
      nullable: true,
      resolve: ({ profileId }, _args, ctx) => (profileId ? loadArtifact(ctx, profileId) : null),
    }),
    jobCount: t.exposeInt('jobCount'),
  }),
})

const EventType = builder.objectRef<HistoryEvent>('PassRateEvent').implement({
  description: 'A job, or else a promotion or a rollback.',
  fields: (t) => ({
    at: t.expose('at', { type: 'DateTime', description: 'For a job, when its answers were given.' }),
    job: t.field({
      type: EvaluationJob,
      nullable: true,
      resolve: ({ jobId }, _args, ctx) => (jobId ? loadJob(ctx, jobId) : null),
    }),
    decision: t.expose('decision', { type: DecisionType, nullable: true }),
    line: t.exposeInt('line', {
      nullable: true,
      description:
        'Jobs with one number have the same items and grading, and ran what was live or was released next. Null for any other job.',
    }),
  }),
})

const HistoryType = builder.objectRef<PassRateHistory>('PassRateHistory').implement({
  description: 'Pass rates over time. Parts, top-ups and jobs that stopped early are left out.',
  fields: (t) => ({
    series: t.expose('series', { type: [SeriesType], description: `Up to ${MAX_SERIES} to choose from.` }),
    chosen: t.expose('chosen', { type: SeriesType }),
    events: t.expose('events', {
      type: [EventType],
      description: `The last ${MAX_EVENTS} of the chosen series, oldest first.`,
    }),
  }),
})

const SummaryType = builder.objectRef<Rows.Artifact>('ArtifactSummary').implement({
  description: 'How good an artifact is, and what to do next.',
  fields: (t) => ({
    decidingJobs: t.field({
      type: [EvaluationJob],
      description: "The jobs that decide its active version's state, the worst first.",
      resolve: async (artifact, _args, ctx) =>
        Promise.all((await loadArtifactState(ctx, artifact)).decidingJobs.map(({ job }) => loadJob(ctx, job.id))),
    }),
    nextStep: t.field({
      type: NextStepType,
      nullable: true,
      description: 'Null once it is archived or deleted.',
      resolve: (artifact, _args, ctx) => loadNextStep(ctx, artifact),
    }),
    history: t.field({
      type: HistoryType,
      nullable: true,
      description: 'Null for a dataset or a profile, and until a whole job has run.',
      args: { series: t.arg.string({ description: 'A key. By default, that of the job that decides its state.' }) },
      resolve: (artifact, { series }, ctx) => (hasClaim(artifact) ? loadPassRateHistory(ctx, artifact, series) : null),
    }),
  }),
})

builder.queryField('artifactSummary', (t) =>
  t.field({
    type: SummaryType,
    nullable: true,
    description: 'Of an agent, a prompt, a dataset or a profile.',
    args: { id: t.arg.id({ required: true }) },
    resolve: (_root, { id }, ctx) => findArtifact(ctx, id),
  }),
)
