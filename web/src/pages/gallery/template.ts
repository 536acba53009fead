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

export function describeRequiredProviders({ needsJudge, needsEmbedder }: GalleryTemplateData) {
  const needed = [needsJudge && 'a judge', needsEmbedder && 'embeddings'].filter(Boolean)
  return `Needs ${needed.join(' and ') || 'no provider'}`
}
