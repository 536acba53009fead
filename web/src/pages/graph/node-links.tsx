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

function linkToMembers(kind: GraphNodeData['kind'], owner: string, projects: WorkspaceProject[]) {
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

type MembersProps = Pick<GraphNodeData, 'kind'> & { owner: string; className: string; children: ReactNode }

export function MembersLink({ kind, owner, ...rest }: MembersProps) {
  return <Link {...linkToMembers(kind, owner, useWorkspace().projects)} {...rest} />
}

const ROW = 'flex h-7 items-center gap-1.5 rounded-md px-2 hover:bg-hover'

type ListedNode = ReferenceData & { crowdOf?: string | null }

/** A stored object links to the graph around it, a derived object to its page, and a group node to its members. */
function NodeLink(node: ListedNode) {
  const row = { className: ROW, children: <ReferenceName {...node} /> }
  if (node.crowdOf) return <MembersLink kind={node.kind} owner={node.crowdOf} {...row} />
  return isDerived(node) ? <OpenLink id={node.id} {...row} /> : <Link {...linkToCentre(node.id)} {...row} />
}

export const NodeList = ({ label, nodes }: { label: string; nodes: ListedNode[] }) => (
  <ul aria-label={label} className="-mx-2">
    {nodes.map((node) => (
      <li key={node.id}>
        <NodeLink {...node} />
      </li>
    ))}
  </ul>
)
