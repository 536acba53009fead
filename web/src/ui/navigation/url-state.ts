import { useNavigate, useSearch } from '@tanstack/react-router'
import { useCallback } from 'react'

/** Everything that a page keeps in its address. */
export type UrlState = Partial<
  Record<
    | 'tab'
    | 'q'
    | 'status'
    | 'after'
    | 'concerns'
    | 'regressions'
    | 'version'
    | 'against'
    | 'outcome'
    | 'metric'
    | 'flaky'
    | 'sort'
    | 'run'
    | 'item'
    | 'next'
    | 'days'
    | 'from'
    | 'to'
    | 'by'
    | 'kind'
    | 'column'
    | 'value'
    | 'open'
    | 'scope'
    | 'provider'
    | 'tag'
    | 'around'
    | 'depth'
    | 'derived'
    | 'node'
    | 'about'
    | 'view',
    string
  >
>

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
