import { Panel, useReactFlow, useViewportStore } from '@xyflow/react'
import { Maximize, Minus, Plus } from 'lucide-react'
import { useEffect, useEffectEvent } from 'react'
import { Button } from '../../ui/button.tsx'
import { CARD, type Layout } from './layout.ts'

const MARGIN = 24
const LEAST_READABLE_ZOOM = 0.75

const within = (value: number, low: number, high: number) => Math.min(high, Math.max(low, value))

/** Along one axis: in the middle if it fits, else as near to `focus` as leaves no empty space. */
const offsetOf = (room: number, length: number, focus: number) =>
  length + 2 * MARGIN <= room ? (room - length) / 2 : within(room / 2 - focus, room - length - MARGIN, MARGIN)

/** The zoom buttons. A graph too large to read whole opens on its centre. */
export function Viewport({ layout }: { layout: Layout }) {
  const { zoomIn, zoomOut, setViewport, viewportInitialized } = useReactFlow()
  const width = useViewportStore((store) => store.width)
  const height = useViewportStore((store) => store.height)
  function show(leastZoom: number) {
    const { x = 0, y = 0 } = layout.cards[0] ?? {}
    const fitting = Math.min((width - 2 * MARGIN) / layout.width, (height - 2 * MARGIN) / layout.height)
    const zoom = within(fitting, leastZoom, 1)
    void setViewport({
      zoom,
      x: offsetOf(width, layout.width * zoom, (x + CARD.width / 2) * zoom),
      y: offsetOf(height, layout.height * zoom, (y + CARD.height / 2) * zoom),
    })
  }
  const open = useEffectEvent(() => show(LEAST_READABLE_ZOOM))
  useEffect(() => void (viewportInitialized && open()), [viewportInitialized, width, height])
  return (
    <Panel position="bottom-left" className="card flex p-0.5">
      <Button look="quiet" small icon={Plus} aria-label="Zoom in" onClick={() => zoomIn()} />
      <Button look="quiet" small icon={Minus} aria-label="Zoom out" onClick={() => zoomOut()} />
      <Button look="quiet" small icon={Maximize} aria-label="Show it all" onClick={() => show(0)} />
    </Panel>
  )
}
