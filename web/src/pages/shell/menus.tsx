import { Link } from '@tanstack/react-router'
import { Braces, Check, ChevronsUpDown, FolderKanban, LogOut, UserRound } from 'lucide-react'
import { DropdownMenu as Menu } from 'radix-ui'
import { useState, type ReactNode } from 'react'
import { usePlaygroundLink } from '../../api/use-api-query.ts'
import { applyTheme, readStoredTheme, THEMES } from '../../ui/layout/theme.ts'
import { formatProjectPlace, toRouteParams, useWorkspace } from '../../ui/navigation/workspace.ts'
import { signOut } from './sign-out.ts'

interface SidebarMenuProps {
  mark: ReactNode
  title: string
  detail: string
  children: ReactNode
}

function SidebarMenu({ mark, title, detail, children }: SidebarMenuProps) {
  return (
    <Menu.Root modal={false}>
      <Menu.Trigger className="flex h-11 shrink-0 items-center gap-2.5 rounded-md px-1.5 text-left hover:bg-hover">
        {mark}
        <span className="min-w-0 flex-1 max-lg:sr-only">
          <span className="block truncate leading-4 font-semibold">{title}</span>
          <span className="block truncate text-xs text-muted">{detail}</span>
        </span>
        <ChevronsUpDown className="size-3.5 text-muted max-lg:hidden" />
      </Menu.Trigger>
      <Menu.Content
        align="start"
        sideOffset={4}
        className="popup max-h-(--radix-dropdown-menu-content-available-height) w-64 overflow-y-auto p-1"
      >
        {children}
      </Menu.Content>
    </Menu.Root>
  )
}

const Separator = () => <Menu.Separator className="-mx-1 my-1 border-t" />

export function ProjectSwitcher() {
  const { project: current, organization, projects } = useWorkspace()
  return (
    <SidebarMenu
      mark={<img src="/logo.svg" alt="" className="size-7 max-w-none" />}
      title={current?.name ?? organization?.name ?? "Brok's Forge"}
      detail={current?.organization.name ?? 'No project yet'}
    >
      {projects.map((project) => (
        <Menu.Item key={project.id} asChild className="popup-item">
          <Link to="/p/$org/$project" params={toRouteParams(project)}>
            <Check className={project.id === current?.id ? 'text-accent' : 'invisible'} />
            <span className="flex-1 truncate">{project.name}</span>
            <span className="max-w-32 truncate text-xs text-muted">{formatProjectPlace(project, projects)}</span>
          </Link>
        </Menu.Item>
      ))}
      {projects.length > 0 && <Separator />}
      <Menu.Item asChild className="popup-item">
        <Link to="/projects">
          <FolderKanban /> All projects
        </Link>
      </Menu.Item>
    </SidebarMenu>
  )
}

function ThemeChoices() {
  const [theme, setTheme] = useState(readStoredTheme)
  return (
    <Menu.RadioGroup
      value={theme}
      onValueChange={(chosen) => {
        applyTheme(chosen)
        setTheme(chosen)
      }}
    >
      {Object.entries(THEMES).map(([name, { title, Icon }]) => (
        <Menu.RadioItem key={name} value={name} className="popup-item">
          <Icon /> {title}
          <Menu.ItemIndicator className="ml-auto">
            <Check className="text-accent" />
          </Menu.ItemIndicator>
        </Menu.RadioItem>
      ))}
    </Menu.RadioGroup>
  )
}

export function UserMenu() {
  const { me } = useWorkspace()
  const playground = usePlaygroundLink()
  const initial = (
    <span
      aria-hidden
      className="grid size-7 shrink-0 place-items-center rounded-full bg-accent-soft font-semibold text-accent uppercase"
    >
      {Array.from(me.name)[0]}
    </span>
  )
  return (
    <SidebarMenu mark={initial} title={me.name} detail={me.email ?? ''}>
      <Menu.Item asChild className="popup-item">
        <Link to="/account">
          <UserRound /> Your account
        </Link>
      </Menu.Item>
      <Menu.Item asChild className="popup-item">
        <a href={playground} target="_blank" rel="noreferrer" title="Opens the GraphQL playground">
          <Braces /> This page's query
        </a>
      </Menu.Item>
      <Separator />
      <ThemeChoices />
      <Separator />
      <Menu.Item className="popup-item" onSelect={signOut}>
        <LogOut /> Sign out
      </Menu.Item>
    </SidebarMenu>
  )
}
