import { Link } from '@tanstack/react-router'
import { Crosshair, X } from 'lucide-react'
import { Button, buttonClass } from '../../ui/button.tsx'
import { OpenLink } from '../../ui/links.tsx'
import { RecordState } from '../../ui/record.tsx'
import { Evolution } from './evolution.tsx'
import { FINDABLE, Finder } from './finder.tsx'
import { isDerived, kindText, type GraphNode } from './graph-query.ts'
import { centreOn, MembersLink } from './node-links.tsx'

function Crowd({ kind, owner }: Pick<GraphNode, 'kind'> & { owner: string }) {
  const kinds = FINDABLE.filter((findable) => findable === kind)
  return (
    <>
      <div>
        <MembersLink kind={kind} owner={owner} className={buttonClass('primary')}>
          See the members
        </MembersLink>
      </div>
      {owner.startsWith('project:') && kinds.length > 0 ? (
        <Finder project={owner} kinds={kinds} />
      ) : (
        <p className="text-muted">These are drawn as one, to keep the graph readable.</p>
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

export const Selection = ({ node, isCentre, close }: { node: GraphNode; isCentre: boolean; close(): void }) => (
  <>
    <div>
      <div className="flex items-center gap-3 text-xs text-muted">
        {kindText(node)} {node.state && <RecordState state={node.state} />}
        <Button look="quiet" small icon={X} aria-label="Close" className="ml-auto" onClick={close} />
      </div>
      <h2 className="text-sm font-semibold wrap-anywhere">{node.title}</h2>
    </div>
    {node.crowdOf ? <Crowd kind={node.kind} owner={node.crowdOf} /> : <Thing node={node} isCentre={isCentre} />}
  </>
)
