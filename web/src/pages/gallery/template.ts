import { graphql, type FragmentOf } from '../../api/graphql.ts'

export const TEMPLATE = graphql(`
  fragment GalleryTemplate on Template {
    key
    title
    description
    difficulty
    estimate {
      minutes
      assumes
    }
    needsJudge
    needsEmbedder
    minPassRate
    requires
    prompt
    provenance
    metrics {
      type
      label
      about
      rubric
    }
    items {
      key
      input
      context
      expected
    }
  }
`)

export type GalleryTemplateData = FragmentOf<typeof TEMPLATE>

export function describeRequiredProviders({ needsJudge, needsEmbedder, requires }: GalleryTemplateData) {
  const needed = [needsJudge && 'a judge', needsEmbedder && 'embeddings', requires && 'its own tools'].filter(Boolean)
  return `Needs ${needed.join(' and ') || 'no provider'}`
}
