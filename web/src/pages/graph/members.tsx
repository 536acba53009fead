import { useState } from 'react'
import { graphql } from '../../api/graphql.ts'
import { useRead } from '../../api/use-read.ts'
import { Loaded } from '../../ui/loaded.tsx'
import { Pager } from '../../ui/pager.tsx'
import { NODES, type View } from './graph-query.ts'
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
export function Members({ crowd, view }: { crowd: string; view: View }) {
  const [after, setAfter] = useState<string>()
  return (
    <Loaded read={useRead(MEMBERS, { ...view, after })}>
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
    </Loaded>
  )
}
