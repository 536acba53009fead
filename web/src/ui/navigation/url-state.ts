import { useNavigate, useSearch } from '@tanstack/react-router'
import { useCallback } from 'react'

type ListKey = 'q' | 'sort' | 'by' | 'after' | 'concerns' | 'regressions'
type FilterKey = 'status' | 'outcome' | 'metric' | 'flaky' | 'kind' | 'column' | 'value' | 'scope' | 'provider' | 'tag'
type SelectionKey = 'tab' | 'view' | 'open' | 'version' | 'against' | 'run' | 'item' | 'about' | 'next'
type DateKey = 'days' | 'from' | 'to' | 'series'
type GraphKey = 'around' | 'depth' | 'derived' | 'node'

/** Everything that a page keeps in its address. */
export type UrlState = Partial<Record<ListKey | FilterKey | SelectionKey | DateKey | GraphKey, string>>

export function useUrlState() {
  const state = useSearch({ strict: false })
  const navigate = useNavigate()
  const change = useCallback(
    (changed: UrlState, { replace = false, samePage = false } = {}) =>
      void navigate({
        to: '.',
        search: (before) => ({ ...before, after: samePage ? before.after : undefined, ...changed }),
        replace,
        resetScroll: false,
      }),
    [navigate],
  )
  return [state, change] as const
}
