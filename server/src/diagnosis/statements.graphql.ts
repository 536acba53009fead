import { builder, describedEnum } from '../platform/graphql/builder.ts'
import { BasisEnum, Reference, toReferences, StateEnum } from '../record/vocabulary.graphql.ts'
import type { State } from '../record/vocabulary.ts'
import { formatActionPath, type Action, type FollowUp, type Statement } from './statements.ts'
import { SEVERITIES } from './severity.ts'

export const SeverityEnum = describedEnum('Severity', 'How much something matters.', SEVERITIES)

export const HeadlineType = builder.objectRef<{ state: State; headline: string }>('StateVerdict').implement({
  description: 'A state, and the sentence that goes with it.',
  fields: (t) => ({ state: t.expose('state', { type: StateEnum }), headline: t.exposeString('headline') }),
})

export const StatementType = builder.objectRef<Statement>('Statement').implement({
  description: 'A sentence, what kind of statement it is, and what it rests on.',
  fields: (t) => ({
    text: t.exposeString('text'),
    basis: t.expose('basis', { type: BasisEnum }),
    references: t.field({ type: [Reference], resolve: ({ references }) => toReferences(references) }),
  }),
})

export const ActionType = builder.objectRef<Action>('Action').implement({
  description: 'Something to do next, and the page to do it on.',
  fields: (t) => ({
    text: t.exposeString('text'),
    target: t.field({ type: Reference, resolve: (action) => action }),
    path: t.string({ description: 'In the web app.', resolve: formatActionPath }),
    url: t.string({ resolve: (action, _args, ctx) => ctx.baseUrl + formatActionPath(action) }),
  }),
})

export const FollowUpType = builder.objectRef<FollowUp>('FollowUp').implement({
  description: 'A question that Brok can answer next.',
  fields: (t) => ({
    question: t.exposeString('question'),
    about: t.exposeID('about', { nullable: true, description: 'Pass it to `ask` with the question.' }),
    subject: t.field({
      type: Reference,
      nullable: true,
      description: 'What `about` stands for.',
      resolve: ({ about }) => (about ? { id: about } : null),
    }),
  }),
})
