import { formatCount } from '@broks-forge/sdk/format'
import { ChevronRight } from 'lucide-react'
import { Button } from './button.tsx'
import { useUrlState } from '../navigation/url-state.ts'

export interface Paged {
  totalCount: number
  pageInfo: { hasNextPage: boolean; endCursor: string | null }
}

export interface PagerProps {
  list: Paged
  after?: string | undefined
  /** For a list whose cursor is not the one in the address. */
  onPage?(after: string | undefined): void
}

export function Pager({ list, after, onPage }: PagerProps) {
  const [state, change] = useUrlState()
  const go = onPage ?? ((cursor: string | undefined) => change({ after: cursor }))
  const isFirst = (onPage ? after : state.after) === undefined
  if (isFirst && !list.pageInfo.hasNextPage) return null
  return (
    <div className="flex items-center justify-end gap-2 text-muted">
      {formatCount(list.totalCount)} in all
      <Button disabled={isFirst} onClick={() => go(undefined)}>
        First page
      </Button>
      <Button disabled={!list.pageInfo.hasNextPage} onClick={() => go(list.pageInfo.endCursor ?? undefined)}>
        Next <ChevronRight />
      </Button>
    </div>
  )
}
