import { Link } from '@tanstack/react-router'
import clsx from 'clsx'
import { Braces, Search } from 'lucide-react'
import { lazy, Suspense, useState } from 'react'
import { graphql } from '../../api/graphql.ts'
import { explainChunkLoadError } from '../../api/fetch-server.ts'
import { useEventListener } from '../../api/use-event-listener.ts'
import { usePlaygroundLink, useApiQuery } from '../../api/use-api-query.ts'
import { useWorkspace } from '../../ui/navigation/workspace.ts'
import { ProjectSwitcher, UserMenu } from './menus.tsx'
import { buildNavigation, PLATFORM } from './navigation.ts'

const loadPalette = () => import('./palette.tsx').then(({ Palette }) => ({ default: Palette }))
const Palette = lazy(() => loadPalette().catch(explainChunkLoadError))

const ITEM =
  'flex h-6.5 shrink-0 items-center short:h-6 gap-2.5 rounded-md px-2 font-medium text-muted hover:bg-hover hover:text-ink max-lg:justify-center'
// At tablet width the sidebar is a rail of icons.
const WORDS = 'max-lg:sr-only'
// On a short screen the settings share one row, so that every page stays in view.
const ICON_ROW = 'lg:short:flex-row lg:short:items-center lg:short:*:first:mr-auto lg:short:*:first:pb-0'
const SHORTCUT = /Mac|iP/.test(navigator.platform) ? '⌘K' : 'Ctrl K'

const WAITING = graphql('query WaitingRequests { targetRequests { totalCount } }')

function WaitingRequests() {
  const waiting = useApiQuery(WAITING, {}).data?.targetRequests.totalCount
  if (!waiting) return null
  return (
    <span className="rounded-full bg-accent-fill px-1.5 text-xs text-on-fill tabular-nums max-lg:absolute max-lg:top-0 max-lg:right-0 max-lg:px-1 lg:ml-auto short:absolute short:top-0 short:right-0 short:px-1">
      {waiting} <span className="sr-only">waiting</span>
    </span>
  )
}

export function Sidebar() {
  const workspace = useWorkspace()
  const [isSearching, setSearching] = useState(false)
  useEventListener(window, 'keydown', (event: KeyboardEvent) => {
    // The palette's code is on its way by the time the K follows.
    if (event.metaKey || event.ctrlKey) loadPalette().catch(() => {})
    if (event.key !== 'k' || !(event.metaKey || event.ctrlKey)) return
    event.preventDefault()
    setSearching((was) => !was)
  })
  return (
    <aside
      aria-label="Sidebar"
      className="flex w-14 shrink-0 flex-col gap-2 short:gap-1 border-r bg-sunken p-2 lg:w-56"
    >
      <ProjectSwitcher />
      <button
        type="button"
        onClick={() => setSearching(true)}
        className="control flex shrink-0 items-center gap-2 border-line px-2 text-muted hover:border-edge max-lg:justify-center"
      >
        <Search /> <span className={WORDS}>Search</span>{' '}
        <kbd className="ml-auto font-sans text-xs max-lg:hidden">{SHORTCUT}</kbd>
      </button>
      <nav aria-label="Pages" className="flex flex-1 flex-col gap-3 short:gap-1.5 overflow-y-auto pt-1">
        {buildNavigation(workspace).map(({ group, pages }) => (
          <div key={group} className={clsx('flex flex-col', group === 'Settings' && ICON_ROW)}>
            {group && <div className="px-2 pb-1 short:pb-0.5 text-xs text-muted max-lg:sr-only">{group}</div>}
            {pages.map(({ title, Icon, link }) => (
              <Link
                key={title}
                title={title}
                {...link}
                className={`${ITEM} relative data-[status=active]:bg-accent-soft data-[status=active]:text-accent`}
              >
                <Icon /> <span className={clsx(WORDS, group === 'Settings' && 'short:sr-only')}>{title}</span>
                {title === PLATFORM.title && <WaitingRequests />}
              </Link>
            ))}
          </div>
        ))}
      </nav>
      <a
        href={usePlaygroundLink()}
        target="_blank"
        rel="noreferrer"
        title="Opens the GraphQL playground"
        className={ITEM}
      >
        <Braces /> <span className={WORDS}>This page's query</span>
      </a>
      <UserMenu />
      <Suspense>{isSearching && <Palette close={() => setSearching(false)} />}</Suspense>
    </aside>
  )
}
