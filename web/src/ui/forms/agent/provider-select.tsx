import { Link } from '@tanstack/react-router'
import { graphql } from '../../../api/graphql.ts'
import { useAllPages } from '../../../api/use-all-pages.ts'
import { useProject } from '../../navigation/workspace.ts'
import { Select } from '../fields.tsx'

const PROVIDERS = graphql(
  'query ProviderChoices($id: ID!, $after: String) { project(id: $id) { providers(first: 500, after: $after) { pageInfo { hasNextPage endCursor } nodes { id name model enabled canEmbed } } } }',
)

export const useProviders = () =>
  useAllPages(PROVIDERS, { id: useProject().id }, ({ project }) => project?.providers).data

interface Props {
  name: string
  label?: string
  chosen?: string | null | undefined
  /** Offers only those that have embeddings. */
  embeds?: boolean
}

export function ProviderSelect({ name, label = 'Provider', chosen, embeds }: Props) {
  const { params } = useProject()
  const providers = useProviders()
  const offered = providers?.filter(
    (provider) => (provider.enabled && (provider.canEmbed || !embeds)) || provider.id === chosen,
  )
  return (
    <Select
      key={offered?.length}
      name={name}
      label={label}
      required
      defaultValue={chosen}
      options={(offered ?? []).map((provider) => [
        provider.id,
        [provider.name, !embeds && provider.model].filter(Boolean).join(' · '),
      ])}
      hint={
        offered?.length === 0 && (
          <>
            There is none {embeds && 'with embeddings '}yet. An administrator adds one under{' '}
            <Link to="/p/$org/$project/providers" params={params} target="_blank" className="link">
              Providers
            </Link>
            .
          </>
        )
      }
    />
  )
}
