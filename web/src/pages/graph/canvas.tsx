import type { Point } from '@dagrejs/dagre'
import clsx from 'clsx'
import { useMemo, useState } from 'react'
import { RecordState } from '../../ui/record/labels.tsx'
import { REFERENCE_ICONS } from '../../ui/record/reference.tsx'
import { type GraphData, isDerived, formatNodeKind, type GraphNodeData } from './graph-query.ts'
import { CARD, computeLayout, type GraphLayout } from './layout.ts'
import { Viewport } from './viewport.tsx'

const toCurvePath = (points: Point[]) =>
  points
    .map(({ x, y }, index) => {
      const from = points[index - 1]
      if (!from) return `M${x},${y}`
      const middle = (from.y + y) / 2
      return `C${from.x},${middle} ${x},${middle} ${x},${y}`
    })
    .join(' ')

/** The lines and blocks behind the nodes. The lines of the node `lit` stand out. */
const EdgesAndBlocks = ({ width, height, blocks, lines, lit }: GraphLayout & { lit: string | undefined }) => (
  <svg aria-hidden width={width} height={height} className="absolute overflow-visible">
    {lines.map(({ key, points, edges }) => (
      <path
        key={key}
        d={toCurvePath(points)}
        strokeWidth={edges.length > 1 ? 2.5 : 1.25}
        strokeDasharray={edges[0]?.kind === 'ABOUT' ? '5 4' : undefined}
        className={clsx(
          'fill-none',
          edges.some(({ from, to }) => from === lit || to === lit) ? 'stroke-accent' : 'stroke-muted/45',
        )}
      />
    ))}
    {blocks.map(({ id, x, y, ...box }) => (
      <g key={id}>
        <rect x={x} y={y} width={box.width} height={box.height} rx={12} className="fill-hover stroke-line" />
        <text x={x + 12} y={y + 18} className="fill-muted text-xs font-medium">
          {id}
        </text>
      </g>
    ))}
  </svg>
)

interface CardProps {
  node: GraphNodeData
  isCentre: boolean
  isChosen: boolean
  isLinked: boolean
}

function NodeCard({ node, isCentre, isChosen, isLinked }: CardProps) {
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

interface Props {
  drawing: GraphData
  chosen: string | undefined
  choose(id: string | undefined): void
  /** Follows a choice that was made by keyboard. */
  onEnter(): void
}

export function Canvas({ drawing, chosen, choose, onEnter }: Props) {
  const [pointed, point] = useState<string>()
  const layout = useMemo(() => computeLayout(drawing), [drawing])
  const lit = pointed ?? chosen
  const linked = new Set(drawing.edges.flatMap(({ from, to }) => (from === lit ? to : to === lit ? from : [])))
  return (
    <Viewport width={layout.width} height={layout.height} onBackgroundClick={() => choose(undefined)}>
      <EdgesAndBlocks {...layout} lit={lit} />
      {layout.cards.map(({ node, x, y }, index) => (
        <button
          key={node.id}
          type="button"
          title={node.title}
          aria-pressed={node.id === chosen}
          className="group absolute scroll-m-4 rounded-lg text-left focus-visible:outline-offset-2"
          style={{ left: x, top: y, ...CARD }}
          onClick={({ detail: presses }) => {
            choose(node.id)
            if (presses === 0) onEnter()
          }}
          onPointerEnter={() => point(node.id)}
          onPointerLeave={() => point(undefined)}
        >
          <NodeCard node={node} isCentre={index === 0} isChosen={node.id === chosen} isLinked={linked.has(node.id)} />
        </button>
      ))}
    </Viewport>
  )
}
