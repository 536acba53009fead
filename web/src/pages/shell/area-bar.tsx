import { NavigationLink } from './navigation-link.tsx'
import { PLATFORM, useNavigation } from './navigation.ts'
import { WaitingRequests } from './waiting-requests.tsx'

/** The pages that share an entry of the sidebar. */
export function AreaBar() {
  const { area, page: current } = useNavigation()
  if (!area || area.pages.length < 2) return null
  return (
    <nav aria-label={area.title} className="flex flex-wrap gap-1 border-b px-2 py-1.5 sm:px-3 lg:px-6">
      {area.pages.map((page) => (
        <NavigationLink
          key={page.title}
          page={page}
          isCurrent={page === current}
          className="flex h-7 items-center gap-1.5 rounded-md px-2 font-medium text-muted hover:bg-hover hover:text-ink aria-[current]:bg-hover aria-[current]:text-ink"
        >
          {page.title} {page === PLATFORM && <WaitingRequests />}
        </NavigationLink>
      ))}
    </nav>
  )
}
