import { linkOptions } from '@tanstack/react-router'
import {
  Archive,
  BookOpen,
  Building2,
  ChartColumn,
  FileText,
  GitCompareArrows,
  Trophy,
  FlaskConical,
  FolderKanban,
  LayoutDashboard,
  LibraryBig,
  Lightbulb,
  MessageCircleQuestion,
  Plug,
  ShieldCheck,
  Shapes,
  Settings2,
  Waypoints,
} from 'lucide-react'
import { ARTIFACT_KIND_INFO, type ArtifactKindKey } from '../../ui/artifacts/kinds.ts'
import { toRouteParams, type Workspace } from '../../ui/navigation/workspace.ts'

const ALL_PROJECTS = { title: 'All projects', Icon: FolderKanban, link: linkOptions({ to: '/projects' }) }
export const PLATFORM = { title: 'Platform', Icon: ShieldCheck, link: linkOptions({ to: '/platform' }) }

/** The pages, grouped by workflow. The sidebar and the palette both list these. */
export function buildNavigation({ me, project, organization }: Workspace) {
  const beyondProject = [
    ...(organization
      ? [
          {
            title: 'Organization',
            Icon: Building2,
            link: linkOptions({ to: '/o/$org', params: { org: organization.slug } }),
          },
        ]
      : []),
    ALL_PROJECTS,
    ...(me.isPlatformAdmin ? [PLATFORM] : []),
  ]
  if (!project) return [{ group: '', pages: beyondProject }]
  const params = toRouteParams(project)
  const list = (kind: ArtifactKindKey) => ({
    ...ARTIFACT_KIND_INFO[kind],
    link: linkOptions({ to: '/p/$org/$project/$kind', params: { ...params, kind } }),
  })
  return [
    {
      group: '',
      pages: [
        {
          title: 'Overview',
          Icon: LayoutDashboard,
          link: linkOptions({ to: '/p/$org/$project', params, activeOptions: { exact: true } }),
        },
        { title: 'Brok', Icon: MessageCircleQuestion, link: linkOptions({ to: '/p/$org/$project/brok', params }) },
        { title: 'Registry', Icon: Archive, link: linkOptions({ to: '/p/$org/$project/registry', params }) },
      ],
    },
    {
      group: 'Build',
      pages: [
        list('agents'),
        list('prompts'),
        list('datasets'),
        { title: 'Providers', Icon: Plug, link: linkOptions({ to: '/p/$org/$project/providers', params }) },
      ],
    },
    {
      group: 'Evaluate',
      pages: [
        { title: 'Evaluations', Icon: FlaskConical, link: linkOptions({ to: '/p/$org/$project/evaluations', params }) },
        list('profiles'),
        { title: 'Benchmarks', Icon: Trophy, link: linkOptions({ to: '/p/$org/$project/benchmarks', params }) },
        { title: 'Gallery', Icon: LibraryBig, link: linkOptions({ to: '/p/$org/$project/gallery', params }) },
        {
          title: 'Regression checks',
          Icon: GitCompareArrows,
          link: linkOptions({ to: '/p/$org/$project/checks', params }),
        },
      ],
    },
    {
      group: 'Observe',
      pages: [
        { title: 'Analytics', Icon: ChartColumn, link: linkOptions({ to: '/p/$org/$project/analytics', params }) },
        { title: 'Reports', Icon: FileText, link: linkOptions({ to: '/p/$org/$project/reports', params }) },
        { title: 'Advisor', Icon: Lightbulb, link: linkOptions({ to: '/p/$org/$project/advisor', params }) },
        { title: 'Graph', Icon: Waypoints, link: linkOptions({ to: '/p/$org/$project/graph', params }) },
        { title: 'Knowledge', Icon: BookOpen, link: linkOptions({ to: '/p/$org/$project/knowledge', params }) },
        { title: 'Patterns', Icon: Shapes, link: linkOptions({ to: '/p/$org/$project/patterns', params }) },
      ],
    },
    {
      group: 'Settings',
      pages: [
        { title: 'Project and keys', Icon: Settings2, link: linkOptions({ to: '/p/$org/$project/settings', params }) },
        ...beyondProject,
      ],
    },
  ]
}
