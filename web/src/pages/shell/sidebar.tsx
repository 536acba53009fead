import { useLocation, useParams } from '@tanstack/react-router'
import clsx from 'clsx'
import { Menu, MessageCircleQuestion, Search } from 'lucide-react'
import { lazy, Suspense, useState } from 'react'
import { explainChunkLoadError } from '../../api/fetch-server.ts'
import { useEventListener } from '../../api/use-event-listener.ts'
import { BrokLink } from '../../ui/navigation/links.tsx'
import { useWorkspace } from '../../ui/navigation/workspace.ts'
import { ProjectSwitcher, UserMenu } from './menus.tsx'
import { NavigationLink } from './navigation-link.tsx'
import { PLATFORM, useNavigation, type Page } from './navigation.ts'
import { WaitingRequests } from './waiting-requests.tsx'

const loadPalette = () => import('./palette.tsx').then(({ Palette }) => ({ default: Palette }))
const Palette = lazy(() => loadPalette().catch(explainChunkLoadError))

const TOOL =
  'control flex shrink-0 items-center gap-2 border-line px-2 text-muted hover:border-edge hover:text-ink max-lg:justify-center max-sm:w-auto'
const SHORTCUT = /Mac|iP/.test(navigator.platform) ? '⌘K' : 'Ctrl K'

function SearchButton() {
  const [isSearching, setSearching] = useState(false)
  useEventListener(window, 'keydown', (event: KeyboardEvent) => {
    // The palette's code is on its way by the time the K follows.
    if (event.metaKey || event.ctrlKey) loadPalette().catch(() => {})
    if (event.key !== 'k' || !(event.metaKey || event.ctrlKey)) return
    event.preventDefault()
    setSearching((was) => !was)
  })
  return (
    <>
      <button type="button" onClick={() => setSearching(true)} className={TOOL}>
        <Search /> <span className="max-lg:sr-only">Search</span>{' '}
        <kbd className="ml-auto font-sans text-xs max-lg:hidden">{SHORTCUT}</kbd>
      </button>
      <Suspense>{isSearching && <Palette close={() => setSearching(false)} />}</Suspense>
    </>
  )
}

/** The ids that Brok can take as its subject. */
const SUBJECT = /^(agent|prompt|dataset|profile|provider|evaluation|decision|observation|evidence|claim|knowledge):/

function AskBrok() {
  const { id } = useParams({ strict: false })
  return (
    <BrokLink about={id && SUBJECT.test(id) ? id : undefined} className={TOOL}>
      <MessageCircleQuestion /> <span className="max-lg:sr-only">Ask Brok</span>
    </BrokLink>
  )
}

/** A column with words on a desktop, a rail of icons on a tablet, and on a phone a bar that opens to show the pages. */
export function Sidebar() {
  const { project } = useWorkspace()
  const { areas, area: current } = useNavigation()
  const address = useLocation({ select: ({ pathname }) => pathname })
  const [openAt, setOpenAt] = useState<string>()
  const isOpen = openAt === address
  return (
    <aside
      aria-label="Sidebar"
      className="flex shrink-0 gap-2 bg-sunken px-2 max-sm:flex-wrap max-sm:items-center max-sm:border-b sm:w-14 sm:flex-col sm:border-r sm:py-2 lg:w-56"
    >
      <ProjectSwitcher />
      <SearchButton />
      {project && <AskBrok />}
      <button
        type="button"
        aria-expanded={isOpen}
        onClick={() => setOpenAt(isOpen ? undefined : address)}
        className={`${TOOL} ml-auto sm:hidden`}
      >
        <Menu /> Menu
      </button>
      <nav
        aria-label="Pages"
        onClickCapture={() => setOpenAt(undefined)}
        className={clsx(
          'grid flex-1 content-start gap-0.5 overflow-y-auto max-sm:order-last max-sm:basis-full max-sm:grid-cols-2 max-sm:pb-2 sm:pt-2',
          !isOpen && 'max-sm:hidden',
        )}
      >
        {areas.map((area) => (
          <NavigationLink
            key={area.title}
            title={area.title}
            page={area.pages[0] as Page}
            isCurrent={area === current}
            className="relative flex h-8 items-center gap-2.5 rounded-md px-2 font-medium text-muted hover:bg-hover hover:text-ink aria-[current]:bg-accent-soft aria-[current]:text-accent sm:max-lg:justify-center"
          >
            <area.Icon /> <span className="sm:max-lg:sr-only">{area.title}</span>
            {area.pages.includes(PLATFORM) && <WaitingRequests className="top-0 right-0 ml-auto sm:max-lg:absolute" />}
          </NavigationLink>
        ))}
      </nav>
      <UserMenu />
    </aside>
  )
}
