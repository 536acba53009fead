import { Kind, type FieldNode, type GraphQLResolveInfo, type SelectionNode } from 'graphql'

/** The fields that a query asks of the object being resolved, with those that a directive skips. */
export function listSelectedFields({ fieldNodes, fragments }: GraphQLResolveInfo) {
  const spread = new Set<string>()
  function expand(selection: SelectionNode): FieldNode[] {
    if (selection.kind === Kind.FIELD) return [selection]
    if (selection.kind === Kind.INLINE_FRAGMENT) return selection.selectionSet.selections.flatMap(expand)
    const name = selection.name.value
    if (spread.has(name)) return []
    spread.add(name)
    return fragments[name]?.selectionSet.selections.flatMap(expand) ?? []
  }
  return fieldNodes.flatMap(({ selectionSet }) => selectionSet?.selections.flatMap(expand) ?? [])
}
