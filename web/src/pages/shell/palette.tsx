import { formatCount } from '@broks-forge/sdk/format'
import { useNavigate } from '@tanstack/react-router'
import { Command } from 'cmdk'
import { Search } from 'lucide-react'
import { Dialog } from 'radix-ui'
import { useRef, useState } from 'react'
import { toApiError } from '../../api/client.ts'
import { RelativeTime } from '../../ui/display/text.tsx'
import { usePaletteEntries, type Entry } from './palette-entries.ts'
import { MAX_PALETTE_LENGTH, useSearchHits } from './use-search-hits.ts'

const startsWith = (text: string, start: string) => text.toLowerCase().startsWith(start.toLowerCase())

function isMatch({ title, detail, words }: Entry, search: string) {
  const text = [title, detail, words].join(' ').toLowerCase()
  return search.split(/\s+/).every((word) => text.includes(word.toLowerCase()))
}

/** The start of a page's name, of a word in it, or of its area's name, leads to that page. */
const isNamedBy = ({ title, detail }: Entry, search: string) =>
  search !== '' && [title, detail ?? '', ...title.split(' ')].some((name) => startsWith(name, search))

/** Gives the focus back to where it was, or to the page if that is gone. A page that has taken it keeps it. */
function restoreFocus(opener: Element | null) {
  if (document.activeElement !== document.body) return
  const target = opener?.isConnected && opener !== document.body ? opener : document.querySelector('main')
  if (target instanceof HTMLElement) target.focus({ preventScroll: true })
}

export function Palette({ close }: { close(): void }) {
  const [typed, setTyped] = useState('')
  const [chosen, choose] = useState<{ key: string; best: string | undefined }>()
  const opener = useRef(document.activeElement)
  const search = typed.trim()
  const navigate = useNavigate()
  const { hits, totalCount, isCurrent, error } = useSearchHits(search)
  const matching = (entries: Entry[]) => entries.filter((entry) => isMatch(entry, search))
  const found = hits.map(({ id, ...hit }) => ({
    ...hit,
    key: id,
    run: () => navigate({ to: '/open/$id', params: { id } }),
  }))
  const local = Object.entries(usePaletteEntries(search)).map(([heading, entries]) => ({
    heading,
    entries: matching(entries).toSorted((a, b) => Number(isNamedBy(b, search)) - Number(isNamedBy(a, search))),
  }))
  const leads = ({ heading, entries }: (typeof local)[number]) =>
    heading === 'Id' || heading === 'Brok' || (heading === 'Pages' && entries.some((entry) => isNamedBy(entry, search)))
  const isExact = ({ entries }: (typeof local)[number]) =>
    entries.some(({ title }) => title.toLowerCase() === search.toLowerCase())
  const others = local.filter((group) => !leads(group))
  const groups = [
    ...local.filter(leads),
    // Until the answer to the latest text is in, Enter must not open a hit for an earlier one.
    { heading: 'In this project', entries: isCurrent ? found : matching(found) },
    ...others.toSorted((a, b) => Number(isExact(b)) - Number(isExact(a))),
  ].filter(({ entries }) => entries.length > 0)
  // Results from the server come in after the typing, and Enter must then open the best of them.
  const keys = groups.flatMap(({ entries }) => entries.map(({ key }) => key))
  return (
    <Dialog.Root open onOpenChange={close}>
      <Dialog.Portal>
        <Dialog.Overlay className="fixed inset-0 z-40 bg-scrim" />
        <Dialog.Content
          aria-describedby={undefined}
          onCloseAutoFocus={() => restoreFocus(opener.current)}
          className="popup fixed inset-x-4 top-[14vh] mx-auto max-w-2xl"
        >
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
                        opener.current = null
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
