import { createContext, use } from 'react'
import { graphql, type FragmentOf, type Schema } from '../api/graphql.ts'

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

export type Project = FragmentOf<typeof PROJECT>

export interface Workspace {
  me: { id: string; name: string; email: string | null; isPlatformAdmin: boolean }
  /** The project in the address, or on other pages the one last visited, if it is of the organization shown. */
  project: Project | undefined
  /** The one in the address, else the project's. It may have no project. */
  organization: Project['organization'] | undefined
  projects: Project[]
}

export const WorkspaceContext = createContext<Workspace | undefined>(undefined)

export const useWorkspace = () => use(WorkspaceContext) as Workspace

export const ROLES = ['VIEWER', 'MEMBER', 'ADMIN', 'OWNER'] as const

/** Only decides which controls to show. The server decides what is allowed. */
export const atLeast = (role: Schema<'Role'>, least: Schema<'Role'>) => ROLES.indexOf(role) >= ROLES.indexOf(least)

export const paramsOf = (project: Project) => ({ org: project.organization.slug, project: project.slug })

/** For pages under a project's address, where the shell has made sure that there is one. */
export function useProject() {
  const project = useWorkspace().project as Project
  const role = project.organization.viewerRole
  return {
    ...project,
    params: paramsOf(project),
    canEdit: atLeast(role, 'MEMBER'),
    canAdminister: atLeast(role, 'ADMIN'),
  }
}
