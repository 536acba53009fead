import { useEffect, useEffectEvent, useState } from 'react'
import type { TypedDocumentNode } from 'urql'
import { staleEvents, client } from './client.ts'
import { useEventListener } from './use-event-listener.ts'
import type { QueryResult } from './use-api-query.ts'

interface Page<Node> {
  nodes: Node[]
  pageInfo: { hasNextPage: boolean; endCursor: string | null }
}

/**
 * A whole list, however many pages that takes, for a choice that must not leave anything out. The query takes `$after`.
 * It bypasses the cache, since a form picks its defaults from the first list that it is given.
 */
export function useAllPages<Data, Variables extends { after?: string | null }, Node>(
  query: TypedDocumentNode<Data, Variables>,
  variables: NoInfer<Variables>,
  listOf: (data: Data) => Page<Node> | undefined,
): QueryResult<Node[]> {
  const key = JSON.stringify(variables)
  const [attempt, setAttempt] = useState(0)
  const [result, setResult] = useState<{ data?: Node[]; error?: unknown }>()
  const reload = () => setAttempt((before) => before + 1)
  const readAll = useEffectEvent(async () => {
    const nodes: Node[] = []
    for (let after: string | null = null; ;) {
      const page: Variables = { ...variables, after }
      const { data, error } = await client.query(query, page, { requestPolicy: 'network-only' })
      if (!data) throw error
      const list = listOf(data)
      nodes.push(...(list?.nodes ?? []))
      if (!list?.pageInfo.hasNextPage) return nodes
      after = list.pageInfo.endCursor
    }
  })
  useEffect(() => {
    let isWanted = true
    readAll().then(
      (data) => isWanted && setResult({ data }),
      // A failed refetch keeps the old list, so that a form that is being filled in stays.
      (error) => isWanted && setResult((before) => (before?.data ? before : { error })),
    )
    return () => void (isWanted = false)
  }, [query, key, attempt])
  useEventListener(staleEvents, 'change', reload)
  return { data: result?.data, error: result?.error, isBusy: !result, reload }
}
