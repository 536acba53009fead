import { useNavigate } from '@tanstack/react-router'
import { Command } from 'cmdk'
import { CornerDownLeft, FolderKanban, Search, UserRound, type LucideIcon } from 'lucide-react'
import { Dialog } from 'radix-ui'
import { useDeferredValue, useState } from 'react'
import { graphql } from '../../api/graphql.ts'
import { useRead } from '../../api/use-read.ts'
import { kindOf, KINDS } from '../../ui/kinds.ts'
import { applyTheme, THEMES } from '../../ui/theme.ts'
import { paramsOf, useWorkspace } from '../../ui/workspace.ts'
import { navigationOf } from './navigation.ts'

const FIND = graphql(`
  query Find($project: ID!, $search: String) {
    project(id: $project) {
      agents(search: $search, first: 6) {
        nodes {
          id
          name
        }
      }
      prompts(search: $search, first: 6) {
        nodes {
          id
          name
        }
      }
      datasets(search: $search, first: 6) {
        nodes {
          id
          name
        }
      }
      profiles(search: $search, first: 6) {
        nodes {
          id
          name
        }
      }
    }
  }
`)

interface Entry {
  key: string
  title: string
  detail?: string
  Icon: LucideIcon
  run(): unknown
}

function useEntries(search: string): Record<string, Entry[]> {
  const { project, projects } = useWorkspace()
  const navigate = useNavigate()
  const found = useRead(FIND, { project: project?.id ?? '', search: useDeferredValue(search) }, { pause: !project })
    .data?.project
  const artifacts = found
    ? [found.agents, found.prompts, found.datasets, found.profiles].flatMap(({ nodes }) => nodes)
    : []
  const isId = /^[a-z-]+:[0-9a-f-]{36}$/.test(search)
  return {
    Id: isId
      ? [
          {
            key: 'id',
            title: `Open ${search}`,
            Icon: CornerDownLeft,
            run: () => navigate({ to: '/open/$id', params: { id: search } }),
          },
        ]
      : [],
    'In this project': artifacts.map(({ id, name }) => ({
      key: id,
      title: name,
      detail: KINDS[kindOf(id)].noun,
      Icon: KINDS[kindOf(id)].Icon,
      run: () =>
        project &&
        navigate({ to: '/p/$org/$project/$kind/$id', params: { ...paramsOf(project), kind: kindOf(id), id } }),
    })),
    Pages: [
      ...navigationOf(project).flatMap(({ pages }) =>
        pages.map(({ title, Icon, link }) => ({ key: title, title, Icon, run: () => navigate(link) })),
      ),
      { key: 'account', title: 'Your account', Icon: UserRound, run: () => navigate({ to: '/account' }) },
    ],
    Projects: projects.map((other) => ({
      key: other.id,
      title: other.name,
      detail: other.organization.name,
      Icon: FolderKanban,
      run: () => navigate({ to: '/p/$org/$project', params: paramsOf(other) }),
    })),
    Theme: Object.entries(THEMES).map(([key, theme]) => ({ key, ...theme, run: () => applyTheme(key) })),
  }
}

export function Palette({ close }: { close(): void }) {
  const [typed, setTyped] = useState('')
  const [chosen, choose] = useState('')
  const search = typed.trim()
  const groups = Object.entries(useEntries(search))
    .map(([heading, entries]) => ({
      heading,
      entries: entries.filter(({ title }) => title.toLowerCase().includes(search.toLowerCase())),
    }))
    .filter(({ entries }) => entries.length > 0)
  // Results from the server come in after the typing, and Enter must still have something to open.
  const keys = groups.flatMap(({ entries }) => entries.map(({ key }) => key))
  return (
    <Dialog.Root open onOpenChange={close}>
      <Dialog.Portal>
        <Dialog.Overlay className="fixed inset-0 z-40 bg-scrim" />
        <Dialog.Content aria-describedby={undefined} className="popup fixed inset-x-4 top-[14vh] mx-auto max-w-xl">
          <Dialog.Title className="sr-only">Search</Dialog.Title>
          <Command
            label="Search"
            shouldFilter={false}
            loop
            value={keys.includes(chosen) ? chosen : keys[0]}
            onValueChange={choose}
          >
            <div className="flex items-center gap-2 border-b px-3">
              <Search className="text-muted" />
              <Command.Input
                value={typed}
                onValueChange={setTyped}
                placeholder="Search, or paste an id"
                className="h-11 flex-1 text-sm outline-none"
              />
            </div>
            <Command.List className="max-h-96 overflow-y-auto p-1.5">
              <Command.Empty className="p-6 text-center text-muted">Nothing has that name.</Command.Empty>
              {groups.map(({ heading, entries }) => (
                <Command.Group
                  key={heading}
                  heading={<div className="px-2 pt-2 pb-1 text-xs text-muted">{heading}</div>}
                >
                  {entries.map(({ key, title, detail, Icon, run }) => (
                    <Command.Item
                      key={key}
                      value={key}
                      className="popup-item"
                      onSelect={() => {
                        close()
                        run()
                      }}
                    >
                      <Icon className="text-muted" /> <span className="flex-1 truncate">{title}</span>{' '}
                      <span className="text-xs text-muted">{detail}</span>
                    </Command.Item>
                  ))}
                </Command.Group>
              ))}
            </Command.List>
          </Command>
        </Dialog.Content>
      </Dialog.Portal>
    </Dialog.Root>
  )
}
