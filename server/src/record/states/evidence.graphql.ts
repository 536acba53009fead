// States, observations and evidence.
import { pluralize } from '@broks-forge/sdk/format'
import { describeDrop, findStoredDrop, type Drop } from '../../evaluations/drops/drop.ts'
import { loadVisibleJob } from '../../evaluations/jobs/jobs.ts'
import { EvaluationJob } from '../../evaluations/jobs/jobs.graphql.ts'
import { addRunnerNote } from '../../evaluations/jobs/runner-note.ts'
import { loadLiveSummary } from '../../evaluations/progress/live-counts.ts'
import { SummaryType } from '../../evaluations/summaries/summary.graphql.ts'
import { parseSummary } from '../../evaluations/summaries/summary.ts'
import { builder, describedEnum } from '../../platform/graphql/builder.ts'
import { defineConnection, pageArgs } from '../../platform/graphql/connections.ts'
import { Node, registerNode } from '../../platform/graphql/nodes.ts'
import { Artifact, Version } from '../../versions/interfaces.graphql.ts'
import { loadVersion } from '../../versions/versions.ts'
import { deriveStanding } from '../claims/derive-claim.ts'
import { happenedAt, hasEnded, pinnedVersionIds } from '../job-sql.ts'
import { loadJobTitle } from '../references.ts'
import { BasisEnum, ConfidenceEnum, StandingEnum, StateEnum } from '../vocabulary.graphql.ts'
import { confidenceForItems } from '../vocabulary.ts'
import {
  listEvidence,
  findEvidence,
  formatMeasuredRate,
  countFreshItems,
  countScoredItems,
  TIMINGS,
  type Evidence,
} from './evidence.ts'
import { assessJob, deriveJobCause, STANCES, needsFloor } from './job-state.ts'
import { loadArtifactState, loadVersionState } from './states.ts'

const Stance = describedEnum('Stance', 'What a job says of the versions that it pinned, and of no other.', STANCES)

export const Timing = describedEnum('Timing', 'When a piece of evidence came, beside a decision.', TIMINGS)

const Observation = builder.objectRef<Evidence>('Observation').implement({
  description: 'The measured outcome of a job that has ended.',
  interfaces: [Node],
  fields: (t) => ({
    id: t.id({ resolve: ({ job }) => `observation:evaluation:${job.id}` }),
    job: t.expose('job', { type: EvaluationJob }),
    statement: t.string({
      async resolve({ job }, _args, ctx) {
        const [title, rate] = [await loadJobTitle(ctx, job.id), formatMeasuredRate(job)]
        const ending = job.status !== 'COMPLETED' || job.stoppedAfter !== null ? ', before it stopped' : ''
        const answers = parseSummary(job)?.reused?.answers
        const reused = answers ? `, with ${pluralize(answers, 'reused answer')}` : ''
        return rate ? addRunnerNote(`${title} passed ${rate}${reused}${ending}.`, job) : `${title} measured nothing.`
      },
    }),
    summary: t.field({ type: SummaryType, resolve: ({ job }, _args, ctx) => loadLiveSummary(ctx, job) }),
    state: t.field({ type: StateEnum, resolve: ({ job }) => assessJob(job).state }),
    basis: t.field({ type: BasisEnum, resolve: ({ job }) => (countScoredItems(job) > 0 ? 'DERIVED' : 'UNKNOWN') }),
    confidence: t.field({ type: ConfidenceEnum, resolve: ({ job }) => confidenceForItems(countScoredItems(job)) }),
    at: t.field({ type: 'DateTime', resolve: ({ job }) => happenedAt(job) }),
  }),
})
registerNode('observation', Observation.name, findEvidence)

const EvidenceType = builder.objectRef<Evidence>('Evidence').implement({
  description: 'A job that has ended, set against a version that it pinned.',
  interfaces: [Node],
  fields: (t) => ({
    id: t.id({ resolve: ({ job }) => `evidence:evaluation:${job.id}` }),
    stance: t.field({ type: Stance, resolve: ({ job }) => assessJob(job).stance }),
    reason: t.string({ resolve: ({ job }) => assessJob(job).reason }),
    job: t.expose('job', { type: EvaluationJob }),
    observation: t.field({ type: Observation, resolve: (evidence) => evidence }),
    versions: t.field({
      type: [Version],
      description: 'All that it can speak of: those that the job pinned.',
      resolve: ({ job }, _args, ctx) => Promise.all(pinnedVersionIds(job).map((id) => loadVersion(ctx, id))),
    }),
    version: t.field({
      type: Version,
      nullable: true,
      description: 'The one that it was reached through. Null when it is opened by its id.',
      resolve: ({ versionId }, _args, ctx) => (versionId ? loadVersion(ctx, versionId) : null),
    }),
    timing: t.field({
      type: Timing,
      nullable: true,
      description: 'Null unless it was reached through a decision.',
      resolve: ({ job, decidedAt }) => decidedAt && (happenedAt(job) <= decidedAt ? 'AT_THE_TIME' : 'SINCE'),
    }),
    confidence: t.field({ type: ConfidenceEnum, resolve: ({ job }) => confidenceForItems(countFreshItems(job)) }),
    at: t.field({ type: 'DateTime', resolve: ({ job }) => happenedAt(job) }),
  }),
})
export const EvidenceConnection = defineConnection(EvidenceType, { isSparse: true })
registerNode('evidence', EvidenceType.name, findEvidence)

const DropType = builder.objectRef<Drop>('Drop').implement({
  description: "A fall in a job's answers, found whatever its gate says.",
  fields: (t) => ({
    headline: t.string({ resolve: describeDrop }),
    from: t.field({
      type: EvaluationJob,
      nullable: true,
      description: 'The last good job.',
      resolve: ({ goodId }, _args, ctx) => loadVisibleJob(ctx, goodId),
    }),
    delta: t.float({
      description: 'The change in the share of right answers. A call that errored is no answer.',
      resolve: ({ before, after }) => after - before,
    }),
    regressed: t.exposeInt('regressed', { description: 'How many items got worse.' }),
  }),
})

const ONCE_ENDED = {
  nullable: true,
  description: 'Null until it has ended.',
  resolve: (job: Evidence['job']) => (hasEnded(job) ? { job } : null),
} as const

builder.prismaObjectFields(EvaluationJob, (t) => ({
  state: t.field({ type: StateEnum, resolve: (job) => assessJob(job).state }),
  stateReason: t.string({ resolve: (job) => assessJob(job).reason }),
  isTroubled: t.boolean({
    description: 'Its state is FAILED, or a call errored.',
    resolve: (job) => assessJob(job).isTroubled,
  }),
  needsFloor: t.boolean({
    description: 'It is not troubled, and failed its gate only because it has no floor and no baseline.',
    resolve: needsFloor,
  }),
  drop: t.field({
    type: DropType,
    nullable: true,
    description: 'Null unless its answers are significantly worse than those of an earlier job.',
    resolve: findStoredDrop,
  }),
  cause: t.string({
    nullable: true,
    description: 'The commonest way in which its runs went wrong.',
    resolve: (job) => deriveJobCause(job)?.words,
  }),
  observation: t.field({ type: Observation, ...ONCE_ENDED }),
  evidence: t.field({ type: EvidenceType, ...ONCE_ENDED }),
}))

builder.interfaceFields(Version, (t) => ({
  state: t.field({
    type: StateEnum,
    description: 'That of its newest job on each dataset, the worst counting.',
    resolve: async (version, _args, ctx) => (await loadVersionState(ctx, version)).state,
  }),
  stateReason: t.string({ resolve: async (version, _args, ctx) => (await loadVersionState(ctx, version)).reason }),
  standing: t.field({
    type: StandingEnum,
    resolve: async (version, _args, ctx) => deriveStanding(await loadVersionState(ctx, version)),
  }),
  evidence: t.field({
    type: EvidenceConnection,
    description:
      'Every ended job that pinned it, newest first. One that reused every answer is none for an agent or a prompt.',
    args: pageArgs(t.arg),
    resolve: ({ id }, args, ctx) => listEvidence(ctx, id, args),
  }),
}))

builder.interfaceFields(Artifact, (t) => ({
  state: t.field({
    type: StateEnum,
    description: "Its active version's.",
    resolve: async (artifact, _args, ctx) => (await loadArtifactState(ctx, artifact)).state,
  }),
  stateReason: t.string({ resolve: async (artifact, _args, ctx) => (await loadArtifactState(ctx, artifact)).reason }),
}))
