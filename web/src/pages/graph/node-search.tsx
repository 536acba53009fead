import { graphql, type Schema } from '../../api/graphql.ts'
import { useApiQuery } from '../../api/use-api-query.ts'
import { SearchBox } from '../../ui/controls/filters.tsx'
import { QueryBoundary } from '../../ui/layout/query-boundary.tsx'
import { Pager } from '../../ui/controls/pager.tsx'
import { useUrlState } from '../../ui/navigation/url-state.ts'
import { NodeList } from './node-links.tsx'

const FIND = graphql(`
  query GraphCentres($project: ID!, $kinds: [RegistryKind!], $text: String, $after: String) {
    registry(project: $project, kinds: $kinds, text: $text, first: 14, after: $after) {
      totalCount
      pageInfo {
        hasNextPage
        endCursor
      }
      nodes {
        id
        kind
        title
        state
      }
    }
  }
`)

export const SEARCHABLE_KINDS = ['AGENT', 'PROMPT', 'DATASET'] satisfies Schema<'RegistryKind'>[]

/** A project's artifacts, drawn or not, each leading to the graph around it. */
export function NodeSearch({ project, kinds }: { project: string; kinds: Schema<'RegistryKind'>[] }) {
  const [{ q, after }] = useUrlState()
  return (
    <>
      <SearchBox label="Find one to centre on" className="w-full" />
      <QueryBoundary read={useApiQuery(FIND, { project, kinds, text: q, after })}>
        {({ registry }) => (
          <>
            {registry.totalCount === 0 && (
              <p className="text-muted">
                {q ? 'Nothing matches.' : 'Add an agent, a prompt or a dataset, and it appears here.'}
              </p>
            )}
            <NodeList label="Centres" nodes={registry.nodes} />
            <Pager list={registry} />
          </>
        )}
      </QueryBoundary>
    </>
  )
}
