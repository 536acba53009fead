import { partSchema } from '@broks-forge/sdk/schema/part'
import { builder } from '../../platform/graphql/builder.ts'
import { EvaluationJob } from './jobs.graphql.ts'
import { loadVisibleJob } from './jobs.ts'
import { describePart, findPart, type Part } from './part.ts'

export const PartInput = builder.inputType('PartInput', {
  description:
    "Runs only the items that meet all of these. The job keeps its dataset version and the items' sequences.",
  fields: (t) => ({
    where: t.field({ type: 'JSON', description: partSchema.shape.where.unwrap().description }),
    onlyFailed: t.id({ description: partSchema.shape.onlyFailed.description }),
    limit: t.int({ description: partSchema.shape.limit.description }),
  }),
})

export const PartType = builder.objectRef<Part>('Part').implement({
  description:
    'The items that a job runs, fixed when it was made. Such a job is never a baseline, and decides no state.',
  fields: (t) => ({
    description: t.string({ description: 'Such as "4 of 20 items (category = safety)".', resolve: describePart }),
    items: t.exposeInt('items'),
    datasetItems: t.exposeInt('datasetItems'),
    where: t.field({ type: 'JSON', nullable: true, resolve: ({ where }) => where }),
    limit: t.exposeInt('limit', { nullable: true }),
    onlyFailed: t.field({
      type: EvaluationJob,
      nullable: true,
      description: 'The job whose failed items it runs.',
      resolve: ({ onlyFailed }, _args, ctx) => onlyFailed && loadVisibleJob(ctx, onlyFailed.id),
    }),
  }),
})

builder.objectField(EvaluationJob, 'part', (t) =>
  t.field({ type: PartType, nullable: true, description: 'Null if it runs the whole dataset.', resolve: findPart }),
)
