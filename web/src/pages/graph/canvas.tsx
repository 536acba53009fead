import { ReactFlow } from '@xyflow/react'
import { useMemo, useState, type KeyboardEvent } from 'react'
import { Backdrop } from './backdrop.tsx'
import './canvas.css'
import type { Drawing } from './graph-query.ts'
import { CARD, layOut } from './layout.ts'
import { NodeCard, type CardNode } from './node-card.tsx'
import { Viewport } from './viewport.tsx'

const NODE_TYPES = { card: NodeCard }

interface Props {
  drawing: Drawing
  chosen: string | undefined
  choose(id: string | undefined): void
  /** Follows a choice that was made by keyboard. */
  onEnter(): void
}

export function Canvas({ drawing, chosen, choose, onEnter }: Props) {
  const [pointed, point] = useState<string>()
  const layout = useMemo(() => layOut(drawing), [drawing])
  const lit = pointed ?? chosen
  const linked = new Set(drawing.edges.flatMap(({ from, to }) => (from === lit ? to : to === lit ? from : [])))
  const nodes = layout.cards.map(({ node, ...position }, index): CardNode => ({
    id: node.id,
    type: 'card',
    position,
    ...CARD,
    measured: CARD,
    data: { node, isCentre: index === 0, isChosen: node.id === chosen, isLinked: linked.has(node.id) },
    ariaRole: 'button',
    domAttributes: { 'aria-pressed': node.id === chosen },
  }))
  function onKey(event: KeyboardEvent) {
    const { id } = (event.target as HTMLElement).dataset
    if (!id || (event.key !== 'Enter' && event.key !== ' ')) return
    event.preventDefault()
    choose(id)
    onEnter()
  }
  return (
    <ReactFlow
      aria-label="Graph"
      nodes={nodes}
      nodeTypes={NODE_TYPES}
      minZoom={0.1}
      maxZoom={1.5}
      panOnScroll
      nodesDraggable={false}
      elementsSelectable={false}
      deleteKeyCode={null}
      panActivationKeyCode={null}
      ariaLabelConfig={{ 'node.a11yDescription.default': 'Press Enter to see what it rests on, and what rests on it.' }}
      onKeyDown={onKey}
      onNodeClick={(_event, { id }) => choose(id)}
      onNodeMouseEnter={(_event, { id }) => point(id)}
      onNodeMouseLeave={() => point(undefined)}
      onPaneClick={() => choose(undefined)}
    >
      <Backdrop layout={layout} lit={lit} />
      <Viewport layout={layout} />
    </ReactFlow>
  )
}
