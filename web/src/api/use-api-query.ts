import { useCallback, useEffect, useState } from 'react'
import { stringifyDocument, useQuery, type AnyVariables, type TypedDocumentNode } from 'urql'
import { staleEvents, isServerUnavailable } from './client.ts'
import { useIsFrozen } from './dialog-freeze.ts'
import { createStore } from './store.ts'
import { useEventListener } from './use-event-listener.ts'

export interface QueryResult<Data> {
  data: Data | undefined
  error: unknown
  isBusy: boolean
  reload(): void
}

interface Options<Data> {
  pause?: boolean
  /** While this holds, the query is polled: it is sent again a second after each answer. */
  isLive?: (data: Data) => boolean
}

const POLL_MS = 1000

/** A query that is refetched after each mutation and on window focus. Its result is frozen while a dialog is open. */
export function useApiQuery<Data, Variables extends AnyVariables>(
  query: TypedDocumentNode<Data, Variables>,
  variables: NoInfer<Variables>,
  { pause = false, isLive }: Options<Data> = {},
): QueryResult<Data> {
  const [result, execute] = useQuery({ query, variables, pause })
  const reload = useCallback(() => void (pause || execute({ requestPolicy: 'network-only' })), [execute, pause])
  useEventListener(staleEvents, 'change', reload)

  const isBusy = result.fetching || result.stale
  // While the server or its database cannot be reached, the page keeps what it showed, and whatever was typed into it.
  const [last, setLast] = useState(result)
  if (result.data && !isBusy && result.data !== last.data) setLast(result)
  // While a query is tried again, urql forgets its error, and the notice would blink.
  const [outage, setOutage] = useState<unknown>()
  const latest = isServerUnavailable(result.error) ? result.error : undefined
  if (!isBusy && latest !== outage) setOutage(latest)
  const error = result.error ?? (isBusy ? outage : undefined)
  const isCutOff = isServerUnavailable(error)
  const mayKeep = (Boolean(error) || isBusy) && last.operation?.key === result.operation?.key
  const data = result.data ?? (mayKeep ? last.data : undefined) ?? undefined
  const isWatching = isCutOff || Boolean(data && isLive?.(data))
  useEffect(() => {
    if (!isWatching || isBusy) return
    const timer = setTimeout(reload, POLL_MS)
    return () => clearTimeout(timer)
  }, [isWatching, isBusy, reload, result])

  const [shown, setShown] = useState(data)
  const isHeld = useIsFrozen() && shown !== undefined
  if (!isHeld && data !== shown) setShown(data)
  return isHeld ? { data: shown, error: isCutOff ? error : undefined, isBusy, reload } : { data, error, isBusy, reload }
}

/** The query with its variables written in as defaults, so that it runs as it stands. */
function buildPlaygroundLink(query: TypedDocumentNode<never, never>, variables: AnyVariables) {
  const text = Object.entries(variables ?? {}).reduce((document, [name, value]) => {
    if (value == null) return document
    return document.replace(new RegExp(`\\$${name}: ([\\w[\\]!]+)`), (declaration, type: string) => {
      const isEnum = !/^\[?(ID|String)\b/.test(type)
      return `${declaration} = ${isEnum ? JSON.stringify(value).replaceAll('"', '') : JSON.stringify(value)}`
    })
  }, stringifyDocument(query))
  return `/graphql?query=${encodeURIComponent(text)}`
}

const playgroundLink = createStore('/graphql')

export const usePlaygroundLink = () => playgroundLink.use((link) => link)

/** A page's main query, which the shell offers to open in the playground. */
export const usePageQuery: typeof useApiQuery = (query, variables, options) => {
  const link = buildPlaygroundLink(query as TypedDocumentNode<never, never>, variables)
  useEffect(() => {
    playgroundLink.update(() => link)
    return () => playgroundLink.update(() => '/graphql')
  }, [link])
  return useApiQuery(query, variables, options)
}
