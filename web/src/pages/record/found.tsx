import type { ReactNode } from 'react'
import type { Read } from '../../api/use-read.ts'
import { Loaded } from '../../ui/loaded.tsx'
import { Missing } from '../../ui/page.tsx'

/** The `node` of a query, once it has come and if it is of the type that the page is for. */
export function Found<Node extends { __typename: string }, const Type extends Node['__typename']>({
  read,
  type,
  children,
}: {
  read: Read<{ node: Node | null }>
  type: Type
  children(node: Extract<Node, { __typename: Type }>): ReactNode
}) {
  const isOfType = (node: Node | null): node is Extract<Node, { __typename: Type }> => node?.__typename === type
  return (
    <Loaded read={read}>
      {({ node }) => (isOfType(node) ? children(node) : <Missing what={type.toLowerCase()} />)}
    </Loaded>
  )
}
