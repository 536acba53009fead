// What the palette offers besides the search's hits.
import { useNavigate } from '@tanstack/react-router'
import {
  BookOpen,
  Building2,
  CornerDownLeft,
  FolderKanban,
  KeyRound,
  Lock,
  LogOut,
  MessageCircleQuestion,
  Play,
  Plug,
  ScrollText,
  UserPlus,
  Users,
  HardDrive,
  Network,
  type LucideIcon,
} from 'lucide-react'
import { graphql } from '../../api/graphql.ts'
import { useApiQuery } from '../../api/use-api-query.ts'
import { applyTheme, THEMES } from '../../ui/layout/theme.ts'
import {
  formatProjectPlace,
  isRoleAtLeast,
  toRouteParams,
  useWorkspace,
  type Workspace,
} from '../../ui/navigation/workspace.ts'
import { linkToPage, useNavigation, type Page } from './navigation.ts'
import { signOut } from './sign-out.ts'

export interface Entry {
  key: string
  title: string
  detail?: string | null
  /** Other words that find it. */
  words?: string
  noun?: string
  at?: string
  Icon: LucideIcon
  run(): unknown
}

const NAMES = graphql(`
  query PaletteNames($project: ID, $hasProject: Boolean!) {
    project(id: $project) @include(if: $hasProject) {
      providers(first: 500) {
        nodes {
          id
          name
          type
        }
      }
    }
    organizations(first: 500) {
      nodes {
        id
        name
        slug
      }
    }
  }
`)

type Task = [title: string, Icon: LucideIcon, link: Page['link'], words: string]

/** What people look for that is a part of a page. */
function listTasks({ project, organization }: Workspace): Task[] {
  const isAdmin = organization !== undefined && isRoleAtLeast(organization.viewerRole, 'ADMIN')
  const inOrganization = (tab: string): Page['link'] => ({
    to: '/o/$org',
    params: { org: organization?.slug },
    search: { tab },
  })
  const inSettings = (tab: string) => project && { ...linkToPage(project, 'settings'), search: { tab } }
  const [keys, storage] = [inSettings('keys'), inSettings('storage')]
  const tasks: (Task | false | undefined)[] = [
    project && ['New evaluation', Play, linkToPage(project, 'gallery'), 'run start gallery templates'],
    project && ['Brok', MessageCircleQuestion, linkToPage(project, 'brok'), 'ask question briefs'],
    isAdmin && keys && ['API keys', KeyRound, keys, 'create revoke token ci'],
    isAdmin && storage && ['Storage', HardDrive, storage, 'retention space erase'],
    organization && ['Members', Users, inOrganization('members'), 'people team users roles leave'],
    isAdmin && ['Invite someone', UserPlus, inOrganization('members'), 'invitations add members'],
    isAdmin && ['Audit log', ScrollText, inOrganization('audit'), 'activity history'],
    isAdmin && ['Private addresses', Network, inOrganization('addresses'), 'allow localhost network'],
    ['Change password', Lock, { to: '/account' }, 'security sign-ins sessions'],
  ]
  return tasks.filter((task) => Array.isArray(task))
}

export function usePaletteEntries(search: string): Record<string, Entry[]> {
  const workspace = useWorkspace()
  const { project, projects } = workspace
  const { areas } = useNavigation()
  const navigate = useNavigate()
  const names = useApiQuery(NAMES, { project: project?.id, hasProject: project !== undefined }).data
  const go = (link: Page['link']) => () => navigate(link)
  const open = (id: string) => go({ to: '/open/$id', params: { id } })
  const isId = /^([a-z-]+:)+[0-9a-f-]{36}(:\S+)?$/.test(search)
  const question = project && search.endsWith('?') && go({ ...linkToPage(project, 'brok'), search: { q: search } })
  return {
    Id: isId ? [{ key: 'id', title: `Open ${search}`, Icon: CornerDownLeft, run: open(search) }] : [],
    Brok: question ? [{ key: 'ask', title: `Ask Brok: ${search}`, Icon: MessageCircleQuestion, run: question }] : [],
    Pages: [
      ...areas.flatMap(({ title: area, Icon, pages }) =>
        pages.map(({ title, link, words }) => {
          return { key: title, title, detail: pages.length > 1 ? area : null, words, Icon, run: go(link) }
        }),
      ),
      ...listTasks(workspace).map(([title, Icon, link, words]) => ({ key: title, title, words, Icon, run: go(link) })),
      { key: 'sign-out', title: 'Sign out', words: 'log logout signout', Icon: LogOut, run: signOut },
    ],
    Providers: (names?.project?.providers.nodes ?? []).map(({ id, name, type }) => {
      return { key: id, title: name, words: `provider ${type}`, Icon: Plug, run: open(id) }
    }),
    Projects: projects.map((other) => ({
      key: other.id,
      title: other.name,
      detail: formatProjectPlace(other, projects),
      Icon: FolderKanban,
      run: go({ to: '/p/$org/$project', params: toRouteParams(other) }),
    })),
    Organizations: (names?.organizations.nodes ?? []).map(({ id, name, slug: org }) => {
      return { key: id, title: name, words: org, Icon: Building2, run: go({ to: '/o/$org', params: { org } }) }
    }),
    Theme: Object.entries(THEMES).map(([key, theme]) => ({ key, ...theme, run: () => applyTheme(key) })),
    Record:
      project && search
        ? [
            {
              key: 'record',
              title: `Search the record for ${search}`,
              Icon: BookOpen,
              run: go({ ...linkToPage(project, 'registry'), search: { q: search } }),
            },
          ]
        : [],
  }
}
