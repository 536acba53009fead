import type { Profile } from '@broks-forge/sdk/schema/metric'
import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import { loadItem } from '../../datasets/items/items.ts'
import { loadScenario } from '../../datasets/items/load-scenario.ts'
import { listCriteria, type Criterion } from '../../metrics/criteria.ts'
import type { Context } from '../../platform/context.ts'
import { builder } from '../../platform/graphql/builder.ts'
import { parsePins } from '../jobs/pins.ts'

export const CriterionType = builder.objectRef<Criterion & { providerName: string | null }>('Criterion').implement({
  description: 'What the score of one metric or check was held against, as the job pinned it.',
  fields: (t) => ({
    metric: t.exposeString('metric', { description: 'As in its result.' }),
    threshold: t.exposeFloat('threshold', {
      nullable: true,
      description:
        "On the scale of the result's `score`. Null where it follows from the item. A judge's or scorer's own verdict can overrule it.",
    }),
    isNegated: t.exposeBoolean('isNegated', {
      description: 'The score must then be above the threshold, and not just reach it.',
    }),
    rubric: t.exposeString('rubric', { nullable: true, description: 'With its placeholders unfilled.' }),
    providerName: t.exposeString('providerName', { nullable: true, description: 'Of a judge or an embedding model.' }),
    model: t.exposeString('model', { nullable: true }),
  }),
})

/** Without a job, as for an imported baseline, only the profile is known. */
export async function loadCriteria(ctx: Context, profile: Profile, job: EvaluationJob | null, sequence: number) {
  const item = job && profile.checks && (await loadItem(ctx, { versionId: job.datasetVersionId, sequence }))
  const providers = (job && parsePins(job).providers) ?? {}
  return listCriteria(profile, item ? await loadScenario(ctx, item) : null).map((criterion) => {
    const pin = providers[criterion.provider ?? '']
    return { ...criterion, providerName: pin?.name ?? null, model: criterion.model ?? pin?.model ?? null }
  })
}
