import { formatCount } from '@broks-forge/sdk/format'
import { Link } from '@tanstack/react-router'
import clsx from 'clsx'
import { Suspense, type ReactNode } from 'react'
import { Skeleton } from './query-boundary.tsx'
import { useUrlState } from '../navigation/url-state.ts'

interface Tab {
  key: string
  title: string
  count?: number
  content: ReactNode
}

/** Each tab is a link, so it can be shared and the back button works. */
export function Tabs({ tabs }: { tabs: (Tab | false)[] }) {
  const [{ tab }] = useUrlState()
  const shown = tabs.filter((candidate) => candidate !== false)
  const current = shown.find(({ key }) => key === tab) ?? shown[0]
  return (
    <>
      <nav aria-label="Sections" className="flex flex-wrap gap-x-5 gap-y-2 border-b">
        {shown.map((candidate) => (
          <Link
            key={candidate.key}
            to="."
            search={{ tab: candidate.key }}
            aria-current={candidate === current ? 'page' : undefined}
            className={clsx(
              '-mb-px border-b-2 pb-2 font-medium',
              candidate === current ? 'border-accent-fill' : 'border-transparent text-muted hover:text-ink',
            )}
          >
            {candidate.title}
            {candidate.count !== undefined && (
              <span className="ml-1.5 text-xs text-muted tabular-nums">{formatCount(candidate.count)}</span>
            )}
          </Link>
        ))}
      </nav>
      <div key={current?.key} className="flex flex-col gap-5">
        <Suspense fallback={<Skeleton />}>{current?.content}</Suspense>
      </div>
    </>
  )
}
