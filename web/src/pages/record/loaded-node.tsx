import type { ReactNode } from 'react'
import type { QueryResult } from '../../api/use-api-query.ts'
import { QueryBoundary } from '../../ui/layout/query-boundary.tsx'
import { NotFound } from '../../ui/layout/page.tsx'

/** The `node` of a query, once it has come and if it is of the type that the page is for. */
export function LoadedNode<Node extends { __typename: string }, const Type extends Node['__typename']>({
  read,
  type,
  children,
}: {
  read: QueryResult<{ node: Node | null }>
  type: Type
  children(node: Extract<Node, { __typename: Type }>): ReactNode
}) {
  const isOfType = (node: Node | null): node is Extract<Node, { __typename: Type }> => node?.__typename === type
  return (
    <QueryBoundary read={read}>
      {({ node }) => (isOfType(node) ? children(node) : <NotFound what={type.toLowerCase()} />)}
    </QueryBoundary>
  )
}
