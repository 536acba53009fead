import { Link } from '@tanstack/react-router'
import { Crosshair, X } from 'lucide-react'
import { Button, buttonClass } from '../../ui/controls/button.tsx'
import { OpenLink } from '../../ui/navigation/links.tsx'
import { RecordState } from '../../ui/record/labels.tsx'
import { EvolutionLists } from './evolution.tsx'
import { SEARCHABLE_KINDS, NodeSearch } from './node-search.tsx'
import { isDerived, formatNodeKind, type GraphNodeData, type GraphVariables } from './graph-query.ts'
import { GroupMembers } from './group-members.tsx'
import { linkToCentre, MembersLink } from './node-links.tsx'

function GroupDetails({
  node: { id, kind },
  owner,
  view,
}: {
  node: GraphNodeData
  owner: string
  view: GraphVariables
}) {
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
