import { Link } from '@tanstack/react-router'
import { Crosshair, X } from 'lucide-react'
import { Button, buttonClass } from '../../ui/button.tsx'
import { OpenLink } from '../../ui/links.tsx'
import { RecordState } from '../../ui/record.tsx'
import { Evolution } from './evolution.tsx'
import { FINDABLE, Finder } from './finder.tsx'
import { isDerived, kindText, type GraphNode, type View } from './graph-query.ts'
import { Members } from './members.tsx'
import { centreOn, MembersLink } from './node-links.tsx'

function Crowd({ node: { id, kind }, owner, view }: { node: GraphNode; owner: string; view: View }) {
  const kinds = FINDABLE.filter((findable) => findable === kind)
  return (
    <>
      <div>
        <MembersLink kind={kind} owner={owner} className={buttonClass('primary')}>
          Open the full list
        </MembersLink>
      </div>
      {owner.startsWith('project:') && kinds.length > 0 ? (
        <Finder project={owner} kinds={kinds} />
      ) : (
        <Members crowd={id} view={view} />
      )}
    </>
  )
}

function Thing({ node, isCentre }: { node: GraphNode; isCentre: boolean }) {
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
          <Link {...centreOn(node.id)} className={buttonClass()}>
            <Crosshair /> Centre here
          </Link>
        )}
      </div>
      {!isDerived(node) && node.kind !== 'PROJECT' && node.kind !== 'ORGANIZATION' && <Evolution id={node.id} />}
    </>
  )
}

interface Props {
  node: GraphNode
  view: View
  isCentre: boolean
  close(): void
}

export const Selection = ({ node, view, isCentre, close }: Props) => (
  <>
    <div>
      <div className="flex items-center gap-3 text-xs text-muted">
        {kindText(node)} {node.state && <RecordState state={node.state} />}
        <Button look="quiet" small icon={X} aria-label="Close" className="ml-auto" onClick={close} />
      </div>
      <h2 className="text-sm font-semibold wrap-anywhere">{node.title}</h2>
    </div>
    {node.crowdOf ? <Crowd node={node} owner={node.crowdOf} view={view} /> : <Thing node={node} isCentre={isCentre} />}
  </>
)
