// Binds a template's metrics to the providers that the caller chose.
import { badInput } from '@broks-forge/sdk/errors'
import type { Context } from '../platform/context.ts'
import { canEmbed } from '../providers/pin.ts'
import { requireProvider } from '../providers/providers.ts'
import { requiredGrader, needsGrader, type GraderRole, type GalleryTemplate } from './template.ts'

type Choices = Partial<Record<GraderRole | `${GraderRole}Model`, string | undefined>>

const GRADER_NAMES = { judge: 'a judge', embedder: 'an embedding model' }

async function chooseGrader(
  ctx: Context,
  projectId: string,
  template: GalleryTemplate,
  grader: GraderRole,
  choices: Choices,
) {
  if (!needsGrader(template, grader)) return undefined
  const modelField = `${grader}Model` as const
  const reference = choices[grader]
  if (!reference) {
    const cause = `The ${template.title} template needs ${GRADER_NAMES[grader]}.`
    throw badInput(`${cause} Choose its provider (\`${grader}\`).`, grader)
  }
  const provider = await requireProvider(ctx, projectId, reference)
  if (grader === 'embedder' && !canEmbed(provider.type))
    throw badInput(`The provider "${provider.name}" offers no embeddings. Choose another (\`embedder\`).`, grader)
  // A provider's default is as a rule a chat model, which would leave every run unscored.
  const model = choices[modelField] ?? (grader === 'judge' ? provider.model : null)
  if (!model)
    throw badInput(
      `The provider "${provider.name}" has no default ${grader === 'judge' ? 'judge' : 'embedding'} model. Name one (\`${modelField}\`).`,
      modelField,
    )
  return {
    pin: { provider: `provider:${provider.id}`, model },
    credit: `The ${grader} is ${model} at ${provider.name}.`,
  }
}

/** A choice that the template has no use for is ignored, so that one input can run all of them. */
export async function bindMetrics(ctx: Context, projectId: string, template: GalleryTemplate, choices: Choices) {
  const chosen = {
    judge: await chooseGrader(ctx, projectId, template, 'judge', choices),
    embedder: await chooseGrader(ctx, projectId, template, 'embedder', choices),
  }
  const metrics = template.metrics.map((metric) => {
    const { about: _about, ...options } = metric
    const grader = requiredGrader(metric)
    return { ...options, ...(grader && chosen[grader]?.pin) }
  })
  return { metrics, credits: Object.values(chosen).flatMap((grader) => grader?.credit ?? []) }
}
