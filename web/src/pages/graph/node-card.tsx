import clsx from 'clsx'
import { RecordState } from '../../ui/record/labels.tsx'
import { REFERENCE_ICONS } from '../../ui/record/reference.tsx'
import { isDerived, formatNodeKind, type GraphNodeData } from './graph-query.ts'

interface Props {
  node: GraphNodeData
  isCentre: boolean
  isChosen: boolean
  isLinked: boolean
}

export function NodeCard({ node, isCentre, isChosen, isLinked }: Props) {
  const Icon = REFERENCE_ICONS[node.kind]
  const sheet = clsx(
    'absolute inset-0 rounded-lg border',
    isChosen || isLinked ? 'border-accent' : 'border-edge',
    isCentre ? 'bg-accent-soft' : 'bg-raised',
    isDerived(node) && 'border-dashed',
  )
  return (
    <>
      {node.count !== null && (
        <>
          <div className={clsx(sheet, 'translate-1.5')} />
          <div className={clsx(sheet, 'translate-0.75')} />
        </>
      )}
      <div
        className={clsx(
          sheet,
          'flex flex-col justify-center px-2.5 group-hover:border-accent',
          isChosen && 'ring-1 ring-accent',
        )}
      >
        <div className="flex items-center gap-1.5 text-xs text-muted">
          <Icon className="size-3.5" />
          <span className="mr-auto truncate">{formatNodeKind(node)}</span>
          {node.state && <RecordState state={node.state} />}
        </div>
        <div className="truncate font-medium">{node.title}</div>
      </div>
    </>
  )
}
