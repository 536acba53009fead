import { useState } from 'react'
import { graphql } from '../../api/graphql.ts'
import { useApiQuery } from '../../api/use-api-query.ts'
import { QueryBoundary } from '../../ui/layout/query-boundary.tsx'
import { Pager } from '../../ui/controls/pager.tsx'
import { NODES, type GraphVariables } from './graph-query.ts'
import { NodeList } from './node-links.tsx'

// A group node has no id outside its graph, so the whole graph is queried again.
const MEMBERS = graphql(
  `
    query CrowdMembers($around: ID!, $depth: Int!, $withDerived: Boolean, $after: String) {
      graph(around: $around, depth: $depth, withDerived: $withDerived) {
        nodes {
          id
          members(first: 10, after: $after) {
            ...GraphNodes
          }
        }
      }
    }
  `,
  [NODES],
)

/** The members of a group node, which the API calls a crowd: one node that stands for many of a kind. */
export function GroupMembers({ crowd, view }: { crowd: string; view: GraphVariables }) {
  const [after, setAfter] = useState<string>()
  return (
    <QueryBoundary read={useApiQuery(MEMBERS, { ...view, after })}>
      {({ graph }) => {
        const members = graph?.nodes.find(({ id }) => id === crowd)?.members
        return (
          members && (
            <>
              <NodeList label="Members" nodes={members.nodes} />
              <Pager list={members} after={after} onPage={setAfter} />
            </>
          )
        )
      }}
    </QueryBoundary>
  )
}
