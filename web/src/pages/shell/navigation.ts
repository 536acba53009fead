import { linkOptions, useLocation, type LinkProps } from '@tanstack/react-router'
import { BookOpen, ChartColumn, FlaskConical, LayoutDashboard, Settings2, type LucideIcon } from 'lucide-react'
import { ARTIFACT_KIND_INFO, type ArtifactKindKey } from '../../ui/artifacts/kinds.ts'
import type { ProjectPage } from '../../ui/navigation/links.tsx'
import { toRouteParams, useWorkspace, type Workspace, type WorkspaceProject } from '../../ui/navigation/workspace.ts'

export interface Page {
  title: string
  link: Pick<LinkProps, 'to' | 'params' | 'search'>
  /** The part of the address that names it, and those of the pages under it. */
  segments: string[]
  /** Other words that find it in the palette. */
  words?: string
}

/** An entry of the sidebar, which opens its first page. */
export interface Area {
  title: string
  Icon: LucideIcon
  pages: Page[]
}

export const PLATFORM: Page = {
  title: 'Platform',
  link: { to: '/platform' },
  segments: ['platform'],
  words: 'requests',
}

const VERSION_WORDS = 'new version promote release live roll back rollback'

export const linkToPage = (project: WorkspaceProject, path: Exclude<ProjectPage, `${string}$${string}`>) =>
  linkOptions({ to: `/p/$org/$project/${path}`, params: toRouteParams(project) })

function listProjectAreas(project: WorkspaceProject, otherSettings: Page[]): Area[] {
  const params = toRouteParams(project)
  const page = (title: string, path: Parameters<typeof linkToPage>[1], words?: string, ...under: string[]): Page => ({
    title,
    link: linkToPage(project, path),
    segments: [path, ...under],
    words,
  })
  const list = (kind: ArtifactKindKey, words?: string, ...under: string[]): Page => ({
    title: ARTIFACT_KIND_INFO[kind].title,
    link: { to: '/p/$org/$project/$kind', params: { ...params, kind } },
    segments: [kind, ...under],
    words,
  })
  const overview: Page = { title: 'Overview', link: { to: '/p/$org/$project', params }, segments: [''], words: 'home' }
  return [
    { title: 'Overview', Icon: LayoutDashboard, pages: [overview] },
    { ...ARTIFACT_KIND_INFO.agents, pages: [list('agents', VERSION_WORDS)] },
    { ...ARTIFACT_KIND_INFO.prompts, pages: [list('prompts', VERSION_WORDS)] },
    { ...ARTIFACT_KIND_INFO.datasets, pages: [list('datasets', 'cases items', 'history')] },
    {
      title: 'Evaluations',
      Icon: FlaskConical,
      pages: [
        page('Jobs', 'evaluations', 'runs results', 'compare', 'gallery'),
        page('Regression checks', 'checks'),
        page('Benchmarks', 'benchmarks', 'leaderboard matrix'),
        list('profiles', 'metrics judges'),
        page('Reports', 'reports', 'exports downloads'),
      ],
    },
    {
      title: 'Insights',
      Icon: ChartColumn,
      pages: [
        page('Analytics', 'analytics', 'cost spend latency tokens trends'),
        page('Advice', 'advisor', 'advisor recommendations'),
        page('Patterns', 'patterns'),
      ],
    },
    {
      title: 'Record',
      Icon: BookOpen,
      pages: [
        page('Decisions', 'knowledge', 'knowledge promotions rollbacks', 'record'),
        page('Registry', 'registry'),
        page('Graph', 'graph', 'lineage'),
      ],
    },
    {
      title: 'Settings',
      Icon: Settings2,
      pages: [page('Project', 'settings'), page('Providers', 'providers', 'models prices'), ...otherSettings],
    },
  ]
}

function listAreas({ me, project, organization }: Workspace): Area[] {
  const ofOrganization: Page | undefined = organization && {
    title: 'Organization',
    link: { to: '/o/$org', params: { org: organization.slug } },
    segments: ['o'],
  }
  const settings = [
    ofOrganization ?? [],
    { title: 'All projects', link: { to: '/projects' }, segments: ['projects'], words: 'new organization' } as Page,
    { title: 'Your account', link: { to: '/account' }, segments: ['account'], words: 'profile name' } as Page,
    me.isPlatformAdmin ? PLATFORM : [],
  ].flat()
  return project ? listProjectAreas(project, settings) : [{ title: 'Settings', Icon: Settings2, pages: settings }]
}

/** The areas, and where in them the address is. The sidebar, the bar above a page and the palette all list these. */
export function useNavigation() {
  const areas = listAreas(useWorkspace())
  const parts = useLocation({ select: ({ pathname }) => pathname }).split('/')
  const segment = parts[1] === 'p' ? (parts[4] ?? '') : (parts[1] ?? '')
  const isHere = ({ segments }: Page) => segments.includes(segment)
  const area = areas.find(({ pages }) => pages.some(isHere))
  return { areas, area, page: area?.pages.find(isHere) }
}
