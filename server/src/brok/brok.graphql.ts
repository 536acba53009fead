import { requireProject } from '../access/organizations/projects.ts'
import { ActionType, FollowUpType, HeadlineType, StatementType } from '../diagnosis/statements.graphql.ts'
import { builder, describedEnum } from '../platform/graphql/builder.ts'
import { ConfidenceEnum, Reference, toReferences } from '../record/vocabulary.graphql.ts'
import { citedIds, type QuestionAnswer } from './answer.ts'
import { askBrok, MAX_QUESTION_LENGTH } from './ask.ts'
import { BRIEF_KINDS, createBrief } from './briefs/briefs.ts'
import { INTENT_QUESTIONS, type IntentName } from './questions.ts'

const examples = Object.fromEntries(
  Object.entries(INTENT_QUESTIONS).map(([name, words]) => [name, words('it')]),
) as Record<IntentName, string>

const IntentEnum = describedEnum('Intent', 'What a question asks.', {
  ...examples,
  BRIEF: 'One of the briefs.',
  UNKNOWN:
    'Something that the record cannot answer, or that Brok is not sure of. The follow-ups are the nearest questions.',
})

const BriefKindEnum = describedEnum('BriefKind', 'What a brief covers.', BRIEF_KINDS)

const AnswerType = builder.objectRef<QuestionAnswer>('Answer').implement({
  description:
    "An answer of Brok's, or a brief. It is derived from the record, and no language model has a part in it.",
  fields: (t) => ({
    intent: t.expose('intent', { type: IntentEnum }),
    verdict: t.expose('verdict', {
      type: HeadlineType,
      description: 'UNKNOWN where Brok cannot tell, or has to ask back.',
    }),
    confidence: t.expose('confidence', {
      type: ConfidenceEnum,
      nullable: true,
      description: 'Null where it rests on no count of items.',
    }),
    understood: t.exposeString('understood', {
      nullable: true,
      description:
        'Says so if the subject was carried over, a name was corrected, or a part of the question was left out.',
    }),
    about: t.exposeID('about', { nullable: true, description: 'Its subject. Pass it to the next `ask`.' }),
    steps: t.expose('steps', { type: [StatementType], description: 'The reasoning.' }),
    impact: t.expose('impact', { type: [StatementType] }),
    recommendations: t.expose('actions', { type: [ActionType] }),
    references: t.field({
      type: [Reference],
      description: 'All that it cites.',
      resolve: (answer) => toReferences(citedIds(answer)),
    }),
    followUps: t.expose('followUps', { type: [FollowUpType] }),
  }),
})

const PROJECT = { required: true, description: 'Its id or its slug.' } as const

builder.queryFields((t) => ({
  ask: t.field({
    type: AnswerType,
    description: "Answers a question in plain English from a project's record.",
    args: {
      project: t.arg.id(PROJECT),
      question: t.arg.string({ required: true, description: `At most ${MAX_QUESTION_LENGTH} characters.` }),
      about: t.arg.id({
        description: 'What "it" stands for: the `about` of the last answer, or any job, version or artifact.',
      }),
      lastIntent: t.arg({
        type: IntentEnum,
        description: 'That of the last answer, for a question such as "And v3?".',
      }),
      utcOffsetMinutes: t.arg.int({
        description: 'Where "today" and "yesterday" begin. 0 by default, and 60 in Paris in winter.',
      }),
    },
    resolve: async (_root, { project, ...turn }, ctx) =>
      askBrok(ctx, await requireProject(ctx, project, 'VIEWER'), turn),
  }),
  brief: t.field({
    type: AnswerType,
    description: 'Several answers about a project, read as one.',
    args: { project: t.arg.id(PROJECT), kind: t.arg({ type: BriefKindEnum, required: true }) },
    resolve: async (_root, { project, kind }, ctx) =>
      createBrief(ctx, await requireProject(ctx, project, 'VIEWER'), kind),
  }),
}))
