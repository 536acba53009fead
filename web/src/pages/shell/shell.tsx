import { Outlet, useParams } from '@tanstack/react-router'
import { useEffect, useState } from 'react'
import { graphql } from '../../api/graphql.ts'
import { useApiQuery } from '../../api/use-api-query.ts'
import { QueryBoundary, Skeleton } from '../../ui/layout/query-boundary.tsx'
import { NotFound } from '../../ui/layout/page.tsx'
import { PROJECT, WorkspaceContext } from '../../ui/navigation/workspace.ts'
import { AreaBar } from './area-bar.tsx'
import { DiscardGuard } from './discard-guard.tsx'
import { NoAccess } from './no-access.tsx'
import { useRedirectToOwnProject } from './project-redirect.tsx'
import { Sidebar } from './sidebar.tsx'
import { useCurrentAccess } from './use-current-access.ts'
import { useValidAddress } from './use-valid-address.ts'

const WORKSPACE = graphql(
  `
    query Workspace($slug: String!, $org: String!) {
      me {
        id
        name
        email
        isPlatformAdmin
      }
      project(slug: $slug) {
        ...WorkspaceProject
      }
      organization(slug: $org) {
        id
        name
        slug
        viewerRole
        projects(first: 1) {
          nodes {
            ...WorkspaceProject
          }
        }
      }
      organizations(first: 100) {
        nodes {
          id
          viewerRole
        }
      }
      projects(first: 100) {
        nodes {
          ...WorkspaceProject
        }
      }
    }
  `,
  [PROJECT],
)

const LAST_PROJECT = 'project'

/** The projects and organizations that this tab has shown, by their place in the address. */
const shownNames = new Map<string, string>()

export function Shell() {
  const params = useParams({ strict: false })
  const addressed = params.project && `${params.org}/${params.project}`
  const slug = addressed || (localStorage.getItem(LAST_PROJECT) ?? '/')
  const read = useApiQuery(WORKSPACE, { slug, org: params.org ?? '' })
  const redirect = useRedirectToOwnProject()
  useEffect(() => void (addressed && localStorage.setItem(LAST_PROJECT, addressed)), [addressed])
  const { data, isBusy, reload } = read
  useCurrentAccess({ userId: data?.me?.id, roles: data && JSON.stringify(data.organizations.nodes), reload })
  useValidAddress()
  useEffect(() => {
    if (data?.organization) shownNames.set(data.organization.slug, data.organization.name)
    if (data?.project) shownNames.set(`${data.project.organization.slug}/${data.project.slug}`, data.project.name)
  }, [data])
  const place = addressed || params.org
  const [answered, setAnswered] = useState<string>()
  if (!isBusy && answered !== place) setAnswered(place)
  function explainMissing() {
    if (answered !== place) return <Skeleton />
    const name = shownNames.get(place ?? '')
    return name ? <NoAccess name={name} /> : <NotFound what={addressed ? 'project' : 'organization'} />
  }
  return (
    <QueryBoundary read={read}>
      {({ me, project: named, organization: found, projects: { nodes: projects } }) => {
        // While another project's query is on its way, `named` is still the one before.
        const known = [named ?? [], projects]
          .flat()
          .find((candidate) => `${candidate.organization.slug}/${candidate.slug}` === slug)
        const shown = found?.slug === params.org ? found : undefined
        const candidates = [known ?? [], projects, shown?.projects.nodes ?? []].flat()
        const project =
          candidates.find(({ organization }) => organization.slug === params.org) ?? (shown ? undefined : candidates[0])
        const organization = project?.organization ?? shown ?? undefined
        if (!me) return null
        return (
          <WorkspaceContext value={{ me, project, organization, projects }}>
            <div className="flex h-dvh max-sm:flex-col">
              <a href="#main" className="popup sr-only focus:not-sr-only focus:absolute focus:m-2 focus:p-2">
                Skip to the page
              </a>
              <Sidebar />
              <main id="main" tabIndex={-1} className="relative min-w-0 flex-1 overflow-y-auto outline-none">
                <AreaBar />
                {redirect ?? (!place || (addressed ? known : shown) ? <Outlet /> : explainMissing())}
              </main>
            </div>
            <DiscardGuard />
          </WorkspaceContext>
        )
      }}
    </QueryBoundary>
  )
}
