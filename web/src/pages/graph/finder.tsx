import { graphql, type Schema } from '../../api/graphql.ts'
import { useRead } from '../../api/use-read.ts'
import { SearchBox } from '../../ui/filters.tsx'
import { Loaded } from '../../ui/loaded.tsx'
import { Pager } from '../../ui/pager.tsx'
import { useUrlState } from '../../ui/url-state.ts'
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

export const FINDABLE = ['AGENT', 'PROMPT', 'DATASET'] satisfies Schema<'RegistryKind'>[]

/** A project's artifacts, drawn or not, each leading to the graph around it. */
export function Finder({ project, kinds }: { project: string; kinds: Schema<'RegistryKind'>[] }) {
  const [{ q, after }] = useUrlState()
  return (
    <>
      <SearchBox label="Find one to centre on" className="w-full" />
      <Loaded read={useRead(FIND, { project, kinds, text: q, after })}>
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
      </Loaded>
    </>
  )
}
