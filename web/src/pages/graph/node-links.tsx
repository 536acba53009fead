// The links from a graph node.
import { Link, linkOptions } from '@tanstack/react-router'
import type { ReactNode } from 'react'
import { isKind, kindOf } from '../../ui/kinds.ts'
import { OpenLink } from '../../ui/links.tsx'
import { ReferenceName, type Reference } from '../../ui/reference.tsx'
import type { UrlState } from '../../ui/url-state.ts'
import { paramsOf, useWorkspace, type Project } from '../../ui/workspace.ts'
import { isDerived, type GraphNode } from './graph-query.ts'

export const centreOn = (id: string) =>
  linkOptions({ to: '.', search: ({ depth, derived }: UrlState) => ({ depth, derived, around: id, node: id }) })

function membersOf({ kind }: Pick<GraphNode, 'kind'>, owner: string, projects: Project[]) {
  const project = projects.find(({ id }) => id === owner)
  const list = `${kind.toLowerCase()}s`
  if (kind === 'PROJECT') return linkOptions({ to: '/projects' })
  if (project)
    return isKind(list)
      ? linkOptions({ to: '/p/$org/$project/$kind', params: { ...paramsOf(project), kind: list } })
      : linkOptions({ to: '/p/$org/$project/providers', params: paramsOf(project) })
  // What uses a provider or a model is listed only in its evolution.
  if (/^(provider|model):/.test(owner)) return centreOn(owner)
  const tab = isDerived({ kind }) ? 'history' : kind === 'MODEL' || kind === 'PROVIDER' ? 'versions' : 'evaluations'
  return linkOptions({ to: '/open/$id', params: { id: owner }, search: isKind(kindOf(owner)) ? { tab } : {} })
}

export function MembersLink({
  kind,
  owner,
  ...rest
}: Pick<GraphNode, 'kind'> & { owner: string; className: string; children: ReactNode }) {
  return <Link {...membersOf({ kind }, owner, useWorkspace().projects)} {...rest} />
}

const ROW = 'flex h-7 items-center gap-1.5 rounded-md px-2 hover:bg-hover'

/** A stored object links to the graph around it, a derived object to its page, and a group node to its members. */
export const NodeList = ({ label, nodes }: { label: string; nodes: (Reference & { crowdOf?: string | null })[] }) => (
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
          <Link {...centreOn(node.id)} className={ROW}>
            <ReferenceName {...node} />
          </Link>
        )}
      </li>
    ))}
  </ul>
)
