// The links from a graph node.
import { Link, linkOptions } from '@tanstack/react-router'
import type { ReactNode } from 'react'
import { isArtifactKindKey, getArtifactKindKey } from '../../ui/artifacts/kinds.ts'
import { OpenLink } from '../../ui/navigation/links.tsx'
import { ReferenceName, type ReferenceData } from '../../ui/record/reference.tsx'
import type { UrlState } from '../../ui/navigation/url-state.ts'
import { toRouteParams, useWorkspace, type WorkspaceProject } from '../../ui/navigation/workspace.ts'
import { isDerived, type GraphNodeData } from './graph-query.ts'

export const linkToCentre = (id: string) =>
  linkOptions({ to: '.', search: ({ depth, derived }: UrlState) => ({ depth, derived, around: id, node: id }) })

function linkToMembers({ kind }: Pick<GraphNodeData, 'kind'>, owner: string, projects: WorkspaceProject[]) {
  const project = projects.find(({ id }) => id === owner)
  const list = `${kind.toLowerCase()}s`
  if (kind === 'PROJECT') return linkOptions({ to: '/projects' })
  if (project)
    return isArtifactKindKey(list)
      ? linkOptions({ to: '/p/$org/$project/$kind', params: { ...toRouteParams(project), kind: list } })
      : linkOptions({ to: '/p/$org/$project/providers', params: toRouteParams(project) })
  // What uses a provider or a model is listed only in its evolution.
  if (/^(provider|model):/.test(owner)) return linkToCentre(owner)
  const tab = isDerived({ kind }) ? 'history' : kind === 'MODEL' || kind === 'PROVIDER' ? 'versions' : 'evaluations'
  return linkOptions({
    to: '/open/$id',
    params: { id: owner },
    search: isArtifactKindKey(getArtifactKindKey(owner)) ? { tab } : {},
  })
}

export function MembersLink({
  kind,
  owner,
  ...rest
}: Pick<GraphNodeData, 'kind'> & { owner: string; className: string; children: ReactNode }) {
  return <Link {...linkToMembers({ kind }, owner, useWorkspace().projects)} {...rest} />
}

const ROW = 'flex h-7 items-center gap-1.5 rounded-md px-2 hover:bg-hover'

/** A stored object links to the graph around it, a derived object to its page, and a group node to its members. */
export const NodeList = ({
  label,
  nodes,
}: {
  label: string
  nodes: (ReferenceData & { crowdOf?: string | null })[]
}) => (
  <ul aria-label={label} className="-mx-2">
    {nodes.map((node) => (
      <li key={node.id}>
        {node.crowdOf ? (
          <MembersLink kind={node.kind} owner={node.crowdOf} className={ROW}>
            <ReferenceName {...node} />
          </MembersLink>
        ) : isDerived(node) ? (
          <OpenLink id={node.id} className={ROW}>
            <ReferenceName {...node} />
          </OpenLink>
        ) : (
          <Link {...linkToCentre(node.id)} className={ROW}>
            <ReferenceName {...node} />
          </Link>
        )}
      </li>
    ))}
  </ul>
)
