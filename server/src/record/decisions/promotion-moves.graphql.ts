import { EvaluationJob } from '../../evaluations/jobs/jobs.graphql.ts'
import { builder } from '../../platform/graphql/builder.ts'
import { loadPromotionMoves } from './promotion-moves.ts'

const PromotionMove = builder
  .objectRef<Awaited<ReturnType<typeof loadPromotionMoves>>[number]>('PromotionMove')
  .implement({
    description: 'A version that would become active.',
    fields: (t) => ({
      subject: t.exposeString('subject', { description: 'Such as "bot v2 with the model small".' }),
      versionId: t.exposeID('versionId', {
        nullable: true,
        description: 'Null for one that a tried model would make.',
      }),
      isRollback: t.exposeBoolean('isRollback', {
        description: 'It is older than the active one, and was active before.',
      }),
    }),
  })

builder.objectField(EvaluationJob, 'promotionMoves', (t) =>
  t.field({
    type: [PromotionMove],
    description: 'What `promoteEvaluation` would move now. Empty if all that the job ran is live.',
    resolve: (job, _args, ctx) => loadPromotionMoves(ctx, job),
  }),
)
