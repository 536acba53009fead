import { SearchX } from 'lucide-react'
import { graphql } from '../../api/graphql.ts'
import { useRead } from '../../api/use-read.ts'
import { DECISION, DecisionNote } from '../../ui/decision.tsx'
import { SearchBox } from '../../ui/filters.tsx'
import { Loaded } from '../../ui/loaded.tsx'
import { Empty } from '../../ui/page.tsx'
import { Pager } from '../../ui/pager.tsx'
import { useUrlState } from '../../ui/url-state.ts'
import { Timeline } from './timeline.tsx'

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

function Memory({ id }: { id: string }) {
  const [{ q, after }] = useUrlState()
  return (
    <Loaded read={useRead(MEMORY, { id, search: q, after })}>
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
          <Empty icon={SearchX} title="No decision's reason holds those words">
            Clear the search to see the whole history.
          </Empty>
        )
      }
    </Loaded>
  )
}

interface Props {
  id: string
  isBehind: boolean
  versionCount: number
  activeVersion: { number: number }
}

export function History({ id, isBehind, versionCount, activeVersion }: Props) {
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
      {q ? <Memory id={id} /> : <Timeline id={id} />}
    </div>
  )
}
