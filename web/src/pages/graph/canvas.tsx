import { useMemo, useState } from 'react'
import { EdgesAndBlocks } from './edges.tsx'
import type { GraphData } from './graph-query.ts'
import { CARD, computeLayout } from './layout.ts'
import { NodeCard } from './node-card.tsx'
import { Viewport } from './viewport.tsx'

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
      <EdgesAndBlocks layout={layout} lit={lit} />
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
