import { useNavigate } from '@tanstack/react-router'
import { graphql } from '../../api/graphql.ts'
import { useAllPages } from '../../api/use-all-pages.ts'
import { Options } from '../forms/fields.tsx'
import { useProject } from '../navigation/workspace.ts'

const IMPACT = graphql(
  'query AgentsOfDataset($id: ID!, $after: String) { evolution(id: $id) { impact(first: 500, after: $after) { pageInfo { hasNextPage endCursor } nodes { id kind title } } } }',
)

interface ItemHistorySelectProps {
  item: string
  dataset: string
  agent?: { id: string; name: string }
}

/** Opens an item's history with one of the agents that have run its dataset. */
export function ItemHistorySelect({ item, dataset, agent }: ItemHistorySelectProps) {
  const { params } = useProject()
  const navigate = useNavigate()
  const impact = useAllPages(IMPACT, { id: dataset }, ({ evolution }) => evolution?.impact).data
  const agents = impact?.filter(({ kind }) => kind === 'AGENT')
  const others = (agents ?? []).filter(({ id }) => id !== agent?.id).sort((a, b) => a.title.localeCompare(b.title))
  const prompt = agents?.length === 0 ? 'No agent has run this dataset' : 'Choose an agent…'
  return (
    <select
      aria-label="History with"
      className="control w-auto max-w-64"
      value={agent?.id ?? ''}
      onChange={({ target }) =>
        void navigate({ to: '/p/$org/$project/history/$item/$agent', params: { ...params, item, agent: target.value } })
      }
    >
      <option value={agent?.id ?? ''}>{agent?.name ?? prompt}</option>
      <Options options={others.map(({ id, title }) => [id, title])} />
    </select>
  )
}
