import { EvaluationJob } from '../../evaluations/jobs/jobs.graphql.ts'
import { findJob } from '../../evaluations/jobs/jobs.ts'
import { builder, describedEnum } from '../../platform/graphql/builder.ts'
import { defineConnection, pagedList } from '../../platform/graphql/connections.ts'
import { ConfidenceEnum } from '../../record/vocabulary.graphql.ts'
import { RootCauseType } from '../root-cause/root-cause.graphql.ts'
import { ActionType, FollowUpType, HeadlineType, StatementType } from '../statements.graphql.ts'
import { loadInvestigationFacts } from './investigation-facts.ts'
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

const InvestigationType = builder.objectRef<Investigation>('Investigation').implement({
  description: 'All that the record can say of one job.',
  fields: (t) => ({
    job: t.expose('job', { type: EvaluationJob }),
    verdict: t.expose('verdict', { type: HeadlineType }),
    confidence: t.expose('confidence', { type: ConfidenceEnum }),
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
