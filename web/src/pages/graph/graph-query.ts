import { graphql, type FragmentOf, type ResultOf, type Schema } from '../../api/graphql.ts'
import { words } from '../../ui/format.ts'

export const NODE = graphql('fragment GraphNode on GraphNode { id kind title state count crowdOf }')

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

export type GraphNode = FragmentOf<typeof NODE>
export type Drawing = NonNullable<ResultOf<typeof GRAPH>['graph']>

export const kindText = ({ kind, count }: GraphNode) => words(kind) + (count === null ? '' : 's')

const DERIVED: Schema<'ReferenceKind'>[] = ['OBSERVATION', 'EVIDENCE', 'DECISION', 'CLAIM', 'KNOWLEDGE', 'PRECEDENT']

/** A derived object has a page, but no evolution, and cannot be the centre. */
export const isDerived = ({ kind }: Pick<GraphNode, 'kind'>) => DERIVED.includes(kind)
