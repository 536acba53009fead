import { ComparedItemType } from '../../comparisons/items/items.graphql.ts'
import { EvaluationJob } from '../../evaluations/jobs/jobs.graphql.ts'
import { findJob } from '../../evaluations/jobs/jobs.ts'
import { Run } from '../../evaluations/runs/runs.graphql.ts'
import { builder, describedEnum } from '../../platform/graphql/builder.ts'
import { defineConnection, pagedList } from '../../platform/graphql/connections.ts'
import { ExplainedChangeType } from '../../record/blame/blame.graphql.ts'
import { ConfidenceEnum } from '../../record/vocabulary.graphql.ts'
import { RootCauseType } from '../root-cause/root-cause.graphql.ts'
import { ActionType, FollowUpType, HeadlineType, StatementType } from '../statements.graphql.ts'
import type { InvestigationSummary } from './derive-summary.ts'
import { loadExamples, type Example } from './examples.ts'
import { loadInvestigationFacts, type EarlierJob } from './investigation-facts.ts'
import { deriveInvestigation, type Investigation } from './derive-investigation.ts'
import { EVENT_KINDS, type TimelineEvent } from './timeline.ts'

const EventKind = describedEnum('InvestigationEventKind', 'What an event has to do with the job.', EVENT_KINDS)

const EventConnection = defineConnection(
  builder.objectRef<TimelineEvent>('InvestigationEvent').implement({
    description: 'Something that happened around a job.',
    fields: (t) => ({
      at: t.expose('at', { type: 'DateTime' }),
      kind: t.expose('kind', { type: EventKind }),
      statement: t.field({ type: StatementType, resolve: (event) => event }),
    }),
  }),
)

const Causes = builder.objectRef<Investigation['causes']>('Causes').implement({
  description: "A job's causes, at four depths.",
  fields(t) {
    const list = (key: keyof Investigation['causes'], description: string) =>
      t.expose(key, { type: [StatementType], description })
    return {
      immediate: list('immediate', 'The top cause.'),
      contributing: list('contributing', 'The other findings.'),
      historical: list('historical', 'The closest precedents, and what ended each.'),
      relatedChanges: list('relatedChanges', 'What differs from the last good job, and recent promotions.'),
    }
  },
})

const Answer = builder.objectRef<Investigation['answers'][number]>('InvestigationAnswer').implement({
  description: 'One of the eight questions, answered.',
  fields: (t) => ({
    question: t.exposeString('question'),
    statements: t.expose('statements', { type: [StatementType] }),
  }),
})

const EarlierJobType = builder.objectRef<EarlierJob>('EarlierJob').implement({
  description: "What a job is set against: the job that it dropped from, its gate's baseline, or the last good job.",
  fields: (t) => ({
    id: t.exposeID('id', { description: '`evaluation:…`, or `baseline:…` for a file.' }),
    title: t.exposeString('title'),
    job: t.expose('job', { type: EvaluationJob, nullable: true, description: 'Null for an imported baseline.' }),
    changes: t.expose('changes', {
      type: [ExplainedChangeType],
      description: 'After a drop, only those that could explain it, or did until a later job cleared them.',
    }),
  }),
})

const Summary = builder.objectRef<InvestigationSummary>('InvestigationSummary').implement({
  description: 'The cause of a job and what bears on it, each said once.',
  fields: (t) => ({
    cause: t.expose('cause', { type: StatementType, description: 'Or why none can be named.' }),
    confidence: t.expose('confidence', { type: ConfidenceEnum, nullable: true, description: 'Null with no cause.' }),
    outcome: t.exposeString('outcome', { nullable: true, description: 'How the job did. Null until it has ended.' }),
    earlier: t.expose('earlier', {
      type: EarlierJobType,
      nullable: true,
      description: 'Null if there is none that you may see, or nothing to explain.',
    }),
    changeNotes: t.expose('changeNotes', {
      type: [StatementType],
      description: 'How far the changes since then explain it, where `cause` does not say.',
    }),
    symptoms: t.expose('symptoms', { type: [StatementType], description: 'The findings that add to `cause`.' }),
  }),
})

const ExampleType = builder.objectRef<Example>('InvestigationExample').implement({
  description: 'A run that shows a cause.',
  fields: (t) => ({
    run: t.expose('run', { type: Run }),
    compared: t.expose('compared', {
      type: ComparedItemType,
      nullable: true,
      description:
        "Its item beside the earlier job's. Null if that lacks the item, the same items fail in both, or no run of this job got an answer.",
    }),
  }),
})

const InvestigationType = builder.objectRef<Investigation>('Investigation').implement({
  description: 'All that the record can say of one job.',
  fields: (t) => ({
    job: t.expose('job', { type: EvaluationJob }),
    verdict: t.expose('verdict', { type: HeadlineType }),
    confidence: t.expose('confidence', { type: ConfidenceEnum }),
    summary: t.expose('summary', { type: Summary }),
    examples: t.field({
      type: [ExampleType],
      description: 'At most two, of different items. In a regression, those that got worse come first.',
      resolve: ({ job, rootCause }, _args, ctx) => loadExamples(ctx, job, rootCause),
    }),
    answers: t.expose('answers', { type: [Answer] }),
    timeline: pagedList(t, EventConnection, 'Oldest first.', ({ timeline }) => timeline),
    causes: t.expose('causes', { type: Causes }),
    rootCause: t.expose('rootCause', { type: RootCauseType }),
    impact: t.expose('impact', { type: [StatementType] }),
    memory: t.expose('memory', {
      type: [StatementType],
      description: 'Why the versions that it pinned were made active, word for word.',
    }),
    actions: t.expose('actions', { type: [ActionType] }),
    followUps: t.expose('followUps', { type: [FollowUpType] }),
  }),
})

builder.queryField('investigation', (t) =>
  t.field({
    type: InvestigationType,
    nullable: true,
    description: "Null for a missing job and for another tenant's.",
    args: { job: t.arg.id({ required: true }) },
    async resolve(_root, args, ctx) {
      const job = await findJob(ctx, args.job)
      return job && deriveInvestigation(await loadInvestigationFacts(ctx, job))
    },
  }),
)
