import { linkOptions } from '@tanstack/react-router'
import {
  Archive,
  BookOpen,
  Building2,
  ChartColumn,
  FileText,
  FlaskConical,
  FolderKanban,
  GitCompareArrows,
  LayoutDashboard,
  LibraryBig,
  Lightbulb,
  MessageCircleQuestion,
  Plug,
  Settings2,
  Shapes,
  ShieldCheck,
  Trophy,
  Waypoints,
  type LucideIcon,
} from 'lucide-react'
import { ARTIFACT_KIND_INFO, type ArtifactKindKey } from '../../ui/artifacts/kinds.ts'
import type { ProjectPage } from '../../ui/navigation/links.tsx'
import { toRouteParams, type Workspace } from '../../ui/navigation/workspace.ts'

const ALL_PROJECTS = { title: 'All projects', Icon: FolderKanban, link: linkOptions({ to: '/projects' }) }
export const PLATFORM = { title: 'Platform', Icon: ShieldCheck, link: linkOptions({ to: '/platform' }) }

/** The pages, grouped by workflow. The sidebar and the palette both list these. */
export function buildNavigation({ me, project, organization }: Workspace) {
  const own = organization && linkOptions({ to: '/o/$org', params: { org: organization.slug } })
  const beyondProject = [
    ...(own ? [{ title: 'Organization', Icon: Building2, link: own }] : []),
    ALL_PROJECTS,
    ...(me.isPlatformAdmin ? [PLATFORM] : []),
  ]
  if (!project) return [{ group: '', pages: beyondProject }]
  const params = toRouteParams(project)
  const list = (kind: ArtifactKindKey) => ({
    ...ARTIFACT_KIND_INFO[kind],
    link: linkOptions({ to: '/p/$org/$project/$kind', params: { ...params, kind } }),
  })
  const page = (title: string, Icon: LucideIcon, path: Exclude<ProjectPage, `${string}$${string}`>) => ({
    title,
    Icon,
    link: linkOptions({ to: `/p/$org/$project/${path}`, params }),
  })
  const overview = linkOptions({ to: '/p/$org/$project', params, activeOptions: { exact: true } })
  return [
    {
      group: '',
      pages: [
        { title: 'Overview', Icon: LayoutDashboard, link: overview },
        page('Brok', MessageCircleQuestion, 'brok'),
        page('Registry', Archive, 'registry'),
      ],
    },
    {
      group: 'Build',
      pages: [list('agents'), list('prompts'), list('datasets'), page('Providers', Plug, 'providers')],
    },
    {
      group: 'Evaluate',
      pages: [
        page('Evaluations', FlaskConical, 'evaluations'),
        list('profiles'),
        page('Benchmarks', Trophy, 'benchmarks'),
        page('Gallery', LibraryBig, 'gallery'),
        page('Regression checks', GitCompareArrows, 'checks'),
      ],
    },
    {
      group: 'Observe',
      pages: [
        page('Analytics', ChartColumn, 'analytics'),
        page('Reports', FileText, 'reports'),
        page('Advisor', Lightbulb, 'advisor'),
        page('Graph', Waypoints, 'graph'),
        page('Knowledge', BookOpen, 'knowledge'),
        page('Patterns', Shapes, 'patterns'),
      ],
    },
    { group: 'Settings', pages: [page('Project and keys', Settings2, 'settings'), ...beyondProject] },
  ]
}
