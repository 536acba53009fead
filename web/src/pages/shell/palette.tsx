import { formatCount } from '@broks-forge/sdk/format'
import { useNavigate } from '@tanstack/react-router'
import { Command } from 'cmdk'
import { CornerDownLeft, FolderKanban, MessageCircleQuestion, Search, UserRound, type LucideIcon } from 'lucide-react'
import { Dialog } from 'radix-ui'
import { useState } from 'react'
import { toApiError } from '../../api/client.ts'
import { RelativeTime } from '../../ui/display/text.tsx'
import { applyTheme, THEMES } from '../../ui/layout/theme.ts'
import { toRouteParams, useWorkspace } from '../../ui/navigation/workspace.ts'
import { MAX_PALETTE_LENGTH, useSearchHits } from './use-search-hits.ts'
import { buildNavigation } from './navigation.ts'

interface Entry {
  key: string
  title: string
  detail?: string | null
  noun?: string
  at?: string
  Icon: LucideIcon
  run(): unknown
}

function useEntries(search: string): Record<string, Entry[]> {
  const workspace = useWorkspace()
  const { project, projects } = workspace
  const navigate = useNavigate()
  const isId = /^([a-z-]+:)+[0-9a-f-]{36}(:\S+)?$/.test(search)
  const openId = () => navigate({ to: '/open/$id', params: { id: search } })
  const ask = () =>
    project && navigate({ to: '/p/$org/$project/brok', params: toRouteParams(project), search: { q: search } })
  const isQuestion = project && search.endsWith('?')
  return {
    Id: isId ? [{ key: 'id', title: `Open ${search}`, Icon: CornerDownLeft, run: openId }] : [],
    Brok: isQuestion ? [{ key: 'ask', title: `Ask Brok: ${search}`, Icon: MessageCircleQuestion, run: ask }] : [],
    Pages: [
      ...buildNavigation(workspace).flatMap(({ pages }) =>
        pages.map(({ title, Icon, link }) => ({ key: title, title, Icon, run: () => navigate(link) })),
      ),
      { key: 'account', title: 'Your account', Icon: UserRound, run: () => navigate({ to: '/account' }) },
    ],
    Projects: projects.map((other) => ({
      key: other.id,
      title: other.name,
      detail: other.organization.name,
      Icon: FolderKanban,
      run: () => navigate({ to: '/p/$org/$project', params: toRouteParams(other) }),
    })),
    Theme: Object.entries(THEMES).map(([key, theme]) => ({ key, ...theme, run: () => applyTheme(key) })),
  }
}

export function Palette({ close }: { close(): void }) {
  const [typed, setTyped] = useState('')
  const [chosen, choose] = useState<{ key: string; best: string | undefined }>()
  const search = typed.trim()
  const navigate = useNavigate()
  const { hits, totalCount, isCurrent, error } = useSearchHits(search)
  const matching = (entries: Entry[]) =>
    entries.filter(({ title }) => title.toLowerCase().includes(search.toLowerCase()))
  const found = hits.map(({ id, ...hit }) => ({
    ...hit,
    key: id,
    run: () => navigate({ to: '/open/$id', params: { id } }),
  }))
  const local = Object.entries(useEntries(search)).map(([heading, entries]) => ({
    heading,
    entries: matching(entries),
  }))
  // The start of a page's name leads to that page, whatever else mentions the word.
  const leads = ({ heading, entries }: (typeof local)[number]) =>
    heading === 'Id' ||
    heading === 'Brok' ||
    (heading === 'Pages' &&
      search !== '' &&
      entries.some(({ title }) => title.toLowerCase().startsWith(search.toLowerCase())))
  const groups = [
    ...local.filter(leads),
    // Until the answer to the latest text is in, Enter must not open a hit for an earlier one.
    { heading: 'In this project', entries: isCurrent ? found : matching(found) },
    ...local.filter((group) => !leads(group)),
  ].filter(({ entries }) => entries.length > 0)
  // Results from the server come in after the typing, and Enter must then open the best of them.
  const keys = groups.flatMap(({ entries }) => entries.map(({ key }) => key))
  return (
    <Dialog.Root open onOpenChange={close}>
      <Dialog.Portal>
        <Dialog.Overlay className="fixed inset-0 z-40 bg-scrim" />
        <Dialog.Content aria-describedby={undefined} className="popup fixed inset-x-4 top-[14vh] mx-auto max-w-2xl">
          <Dialog.Title className="sr-only">Search</Dialog.Title>
          <Command
            label="Search"
            shouldFilter={false}
            loop
            value={chosen && chosen.best === keys[0] && keys.includes(chosen.key) ? chosen.key : keys[0]}
            onValueChange={(key) => choose({ key, best: keys[0] })}
          >
            <div className="flex items-center gap-2 border-b px-3">
              <Search className="text-muted" />
              <Command.Input
                value={typed}
                onValueChange={setTyped}
                maxLength={MAX_PALETTE_LENGTH}
                placeholder="Search, or paste an id"
                className="h-11 flex-1 text-sm outline-none"
              />
            </div>
            <Command.List className="max-h-96 overflow-y-auto p-1.5">
              <Command.Empty className="p-6 text-center text-muted">
                {isCurrent ? 'Nothing matches.' : 'Searching…'}
              </Command.Empty>
              {groups.map(({ heading, entries }) => (
                <Command.Group
                  key={heading}
                  heading={<div className="px-2 pt-2 pb-1 text-xs text-muted">{heading}</div>}
                >
                  {entries.map(({ key, title, detail, noun, at, Icon, run }) => (
                    <Command.Item
                      key={key}
                      value={key}
                      className="popup-item"
                      onSelect={() => {
                        close()
                        run()
                      }}
                    >
                      <Icon className="text-muted" /> <span className="truncate">{title}</span>{' '}
                      <span className="flex-1 truncate text-xs text-muted">{detail}</span>{' '}
                      {at && (
                        <span className="text-xs whitespace-nowrap text-muted">
                          {noun} · <RelativeTime at={at} />
                        </span>
                      )}
                    </Command.Item>
                  ))}
                </Command.Group>
              ))}
            </Command.List>
          </Command>
          <p role="status" className="border-t px-3.5 py-2 text-xs text-muted empty:hidden">
            {error
              ? toApiError(error).message
              : isCurrent &&
                search !== '' &&
                totalCount > hits.length &&
                `The best ${hits.length} of ${formatCount(totalCount)} matches. Add a word to narrow them.`}
          </p>
        </Dialog.Content>
      </Dialog.Portal>
    </Dialog.Root>
  )
}
