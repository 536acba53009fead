import { createContext, use } from 'react'
import { graphql, type FragmentOf, type Schema } from '../../api/graphql.ts'

export const PROJECT = graphql(`
  fragment WorkspaceProject on Project {
    id
    name
    slug
    organization {
      id
      name
      slug
      viewerRole
    }
  }
`)

export type WorkspaceProject = FragmentOf<typeof PROJECT>

export interface Workspace {
  me: { id: string; name: string; email: string | null; isPlatformAdmin: boolean }
  /** The project in the address, or on other pages the one last visited, if it is of the organization shown. */
  project: WorkspaceProject | undefined
  /** The one in the address, else the project's. It may have no project. */
  organization: WorkspaceProject['organization'] | undefined
  projects: WorkspaceProject[]
}

export const WorkspaceContext = createContext<Workspace | undefined>(undefined)

export const useWorkspace = () => use(WorkspaceContext) as Workspace

export const ROLE_ORDER = ['VIEWER', 'MEMBER', 'ADMIN', 'OWNER'] as const

/** Only decides which controls to show. The server decides what is allowed. */
export const isRoleAtLeast = (role: Schema<'Role'>, least: Schema<'Role'>) =>
  ROLE_ORDER.indexOf(role) >= ROLE_ORDER.indexOf(least)

export const toRouteParams = (project: WorkspaceProject) => ({ org: project.organization.slug, project: project.slug })

/** What tells a project from others of its name: its organization, or its slugs where another has both names. */
export function formatProjectPlace({ id, name, slug, organization }: WorkspaceProject, all: WorkspaceProject[]) {
  const hasTwin = all.some(
    (other) => other.id !== id && other.name === name && other.organization.name === organization.name,
  )
  return hasTwin ? `${organization.slug}/${slug}` : organization.name
}

/** For pages under a project's address, where the shell has made sure that there is one. */
export function useProject() {
  const project = useWorkspace().project as WorkspaceProject
  const role = project.organization.viewerRole
  return {
    ...project,
    params: toRouteParams(project),
    canEdit: isRoleAtLeast(role, 'MEMBER'),
    canAdminister: isRoleAtLeast(role, 'ADMIN'),
  }
}
