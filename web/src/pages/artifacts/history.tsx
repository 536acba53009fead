import { SearchX } from 'lucide-react'
import { graphql } from '../../api/graphql.ts'
import { useApiQuery } from '../../api/use-api-query.ts'
import { DECISION, DecisionNote } from '../../ui/record/decision.tsx'
import { SearchBox } from '../../ui/controls/filters.tsx'
import { QueryBoundary } from '../../ui/layout/query-boundary.tsx'
import { EmptyState } from '../../ui/layout/page.tsx'
import { Pager } from '../../ui/controls/pager.tsx'
import { useUrlState } from '../../ui/navigation/url-state.ts'
import { ArtifactTimeline } from './timeline.tsx'

const MEMORY = graphql(
  `
    query Memory($id: ID!, $search: String, $after: String) {
      node(id: $id) {
        ... on Artifact {
          memory(search: $search, after: $after) {
            totalCount
            pageInfo {
              hasNextPage
              endCursor
            }
            nodes {
              decision {
                ...DecisionNote
              }
            }
          }
        }
      }
    }
  `,
  [DECISION],
)

function DecisionSearchResults({ id }: { id: string }) {
  const [{ q, after }] = useUrlState()
  return (
    <QueryBoundary read={useApiQuery(MEMORY, { id, search: q, after })}>
      {({ node }) =>
        node && 'memory' in node && node.memory.totalCount > 0 ? (
          <>
            <ol aria-label="Memory" className="card divide-y divide-line">
              {node.memory.nodes.map(({ decision }) => (
                <li key={decision.id} className="p-4">
                  <DecisionNote {...decision} />
                </li>
              ))}
            </ol>
            <Pager list={node.memory} />
          </>
        ) : (
          <EmptyState icon={SearchX} title="No decision's reason holds those words">
            Clear the search to see the whole history.
          </EmptyState>
        )
      }
    </QueryBoundary>
  )
}

interface Props {
  id: string
  isBehind: boolean
  versionCount: number
  activeVersion: { number: number }
}

export function ArtifactHistory({ id, isBehind, versionCount, activeVersion }: Props) {
  const [{ q }] = useUrlState()
  return (
    <div className="flex max-w-4xl flex-col gap-4">
      <div className="flex flex-wrap items-center justify-between gap-2">
        <p>
          <span className="font-medium">v{activeVersion.number} is active</span>
          {isBehind ? `, and is older than the newest, v${versionCount}.` : ', and is the newest.'}
        </p>
        <SearchBox label="Search the reasons" />
      </div>
      {q ? <DecisionSearchResults id={id} /> : <ArtifactTimeline id={id} />}
    </div>
  )
}
