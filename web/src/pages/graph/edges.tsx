import type { Point } from '@dagrejs/dagre'
import clsx from 'clsx'
import type { GraphLayout } from './layout.ts'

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
export function EdgesAndBlocks({
  layout: { width, height, blocks, lines },
  lit,
}: {
  layout: GraphLayout
  lit: string | undefined
}) {
  return (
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
}
