import { graphql, type FragmentOf, type ResultOf, type Schema, type VariablesOf } from '../../api/graphql.ts'
import { humanizeName } from '../../ui/display/format.ts'

const NODE = graphql('fragment GraphNode on GraphNode { id kind title state count crowdOf }')

export const NODES = graphql(
  'fragment GraphNodes on GraphNodeConnection { totalCount pageInfo { hasNextPage endCursor } nodes { ...GraphNode } }',
  [NODE],
)

export const GRAPH = graphql(
  `
    query Graph($around: ID!, $depth: Int!, $withDerived: Boolean) {
      graph(around: $around, depth: $depth, withDerived: $withDerived) {
        nodes {
          ...GraphNode
        }
        edges {
          from
          to
          kind
        }
      }
    }
  `,
  [NODE],
)

export type GraphNodeData = FragmentOf<typeof NODE>
export type GraphVariables = VariablesOf<typeof GRAPH>
export type GraphData = NonNullable<ResultOf<typeof GRAPH>['graph']>

/** The centre node, its edges and its direct neighbours. */
export function keepDirectNeighbours({ nodes, edges }: GraphData): GraphData {
  const own = edges.filter(({ from, to }) => from === nodes[0]?.id || to === nodes[0]?.id)
  const ends = new Set(own.flatMap(({ from, to }) => [from, to]))
  return { nodes: nodes.filter(({ id }) => ends.has(id)), edges: own }
}

export const formatNodeKind = ({ kind, count }: GraphNodeData) => humanizeName(kind) + (count === null ? '' : 's')

const DERIVED: Schema<'ReferenceKind'>[] = ['OBSERVATION', 'EVIDENCE', 'DECISION', 'CLAIM', 'KNOWLEDGE', 'PRECEDENT']

/** A derived object has a page, but no evolution, and cannot be the centre. */
export const isDerived = ({ kind }: Pick<GraphNodeData, 'kind'>) => DERIVED.includes(kind)
