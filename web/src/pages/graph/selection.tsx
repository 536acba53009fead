import { Link } from '@tanstack/react-router'
import { Crosshair, X } from 'lucide-react'
import { useState } from 'react'
import { graphql } from '../../api/graphql.ts'
import { useApiQuery } from '../../api/use-api-query.ts'
import { Button, buttonClass } from '../../ui/controls/button.tsx'
import { Pager } from '../../ui/controls/pager.tsx'
import { QueryBoundary } from '../../ui/layout/query-boundary.tsx'
import { OpenLink } from '../../ui/navigation/links.tsx'
import { RecordState } from '../../ui/record/labels.tsx'
import { EvolutionLists } from './evolution.tsx'
import { SEARCHABLE_KINDS, NodeSearch } from './node-search.tsx'
import { isDerived, formatNodeKind, type GraphNodeData, type GraphVariables, NODES } from './graph-query.ts'
import { linkToCentre, MembersLink, NodeList } from './node-links.tsx'

// A group node has no id outside its graph, so the whole graph is queried again.
const MEMBERS = graphql(
  `
    query CrowdMembers($around: ID!, $depth: Int!, $withDerived: Boolean, $after: String) {
      graph(around: $around, depth: $depth, withDerived: $withDerived) {
        nodes {
          id
          members(first: 10, after: $after) {
            ...GraphNodes
          }
        }
      }
    }
  `,
  [NODES],
)

/** The members of a group node, which the API calls a crowd: one node that stands for many of a kind. */
function GroupMembers({ crowd, view }: { crowd: string; view: GraphVariables }) {
  const [after, setAfter] = useState<string>()
  return (
    <QueryBoundary read={useApiQuery(MEMBERS, { ...view, after })}>
      {({ graph }) => {
        const members = graph?.nodes.find(({ id }) => id === crowd)?.members
        return (
          members && (
            <>
              <NodeList label="Members" nodes={members.nodes} />
              <Pager list={members} after={after} onPage={setAfter} />
            </>
          )
        )
      }}
    </QueryBoundary>
  )
}

function GroupDetails({ node: { id, kind }, owner, view }: Pick<Props, 'node' | 'view'> & { owner: string }) {
  const kinds = SEARCHABLE_KINDS.filter((findable) => findable === kind)
  return (
    <>
      <div>
        <MembersLink kind={kind} owner={owner} className={buttonClass('primary')}>
          Open the full list
        </MembersLink>
      </div>
      {owner.startsWith('project:') && kinds.length > 0 ? (
        <NodeSearch project={owner} kinds={kinds} />
      ) : (
        <GroupMembers crowd={id} view={view} />
      )}
    </>
  )
}

function NodeDetails({ node, isCentre }: { node: GraphNodeData; isCentre: boolean }) {
  return (
    <>
      <div className="flex gap-2 empty:hidden">
        {/* A model's page is its graph. */}
        {node.kind !== 'MODEL' && (
          <OpenLink id={node.id} className={buttonClass('primary')}>
            Open
          </OpenLink>
        )}
        {!isCentre && !isDerived(node) && (
          <Link {...linkToCentre(node.id)} className={buttonClass()}>
            <Crosshair /> Centre here
          </Link>
        )}
      </div>
      {!isDerived(node) && node.kind !== 'PROJECT' && node.kind !== 'ORGANIZATION' && <EvolutionLists id={node.id} />}
    </>
  )
}

interface Props {
  node: GraphNodeData
  view: GraphVariables
  isCentre: boolean
  close(): void
}

export const SelectedNode = ({ node, view, isCentre, close }: Props) => (
  <>
    <div>
      <div className="flex items-center gap-3 text-xs text-muted">
        {formatNodeKind(node)} {node.state && <RecordState state={node.state} />}
        <Button look="quiet" small icon={X} aria-label="Close" className="ml-auto" onClick={close} />
      </div>
      <h2 className="text-sm font-semibold wrap-anywhere">{node.title}</h2>
    </div>
    {node.crowdOf ? (
      <GroupDetails node={node} owner={node.crowdOf} view={view} />
    ) : (
      <NodeDetails node={node} isCentre={isCentre} />
    )}
  </>
)
