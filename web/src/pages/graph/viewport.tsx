import clsx from 'clsx'
import { Maximize, Minus, Plus } from 'lucide-react'
import { useEffect, useEffectEvent, useRef, useState, type PointerEvent, type ReactNode } from 'react'
import { flushSync } from 'react-dom'
import { Button } from '../../ui/controls/button.tsx'
import { useSize } from '../../ui/hooks/use-size.ts'

const MARGIN = 16
const [MIN_ZOOM, MAX_ZOOM, STEP] = [0.1, 1.5, 1.25]
/** A press that moves less than this is a click. */
const CLICK_PIXELS = 4

interface Props {
  width: number
  height: number
  onBackgroundClick(): void
  children: ReactNode
}

/** Shows a drawing whole until someone zooms. It is a scrolling box, so the wheel, touch and the focus move it. */
export function Viewport({ width, height, onBackgroundClick, children }: Props) {
  const [frame, room] = useSize()
  const box = useRef<HTMLDivElement>(null)
  const sheet = useRef<HTMLDivElement>(null)
  const dragged = useRef(0)
  const [chosenZoom, setZoom] = useState<number>()
  const fitting = room && Math.min(1, (room.width - 2 * MARGIN - 1) / width, (room.height - 2 * MARGIN - 1) / height)
  const zoom = chosenZoom ?? fitting ?? 1

  /** What is under the pointer, or else in the middle, stays where it is. */
  function zoomBy(factor: number, pointer?: { x: number; y: number }) {
    if (!box.current || !sheet.current) return
    const view = box.current.getBoundingClientRect()
    const { x, y } = pointer ?? { x: view.x + view.width / 2, y: view.y + view.height / 2 }
    const before = sheet.current.getBoundingClientRect()
    flushSync(() => setZoom(Math.min(MAX_ZOOM, Math.max(MIN_ZOOM, zoom * factor))))
    const after = sheet.current.getBoundingClientRect()
    const grown = after.width / before.width
    box.current.scrollBy(after.x + (x - before.x) * grown - x, after.y + (y - before.y) * grown - y)
  }
  // A pinch on a trackpad arrives as Ctrl and the wheel.
  const onWheel = useEffectEvent((event: WheelEvent) => {
    if (!event.ctrlKey && !event.metaKey) return
    event.preventDefault()
    zoomBy(Math.min(STEP, Math.max(1 / STEP, 2 ** (-event.deltaY / 50))), event)
  })
  useEffect(() => {
    const stop = new AbortController()
    // React's own wheel listener is passive, and could not keep the browser from zooming the page.
    box.current?.addEventListener('wheel', (event) => onWheel(event), { passive: false, signal: stop.signal })
    return () => stop.abort()
  }, [])
  function drag({ buttons, pointerType, pointerId, movementX, movementY, currentTarget }: PointerEvent) {
    if (buttons !== 1 || pointerType !== 'mouse') return
    dragged.current += Math.hypot(movementX, movementY)
    if (dragged.current < CLICK_PIXELS) return
    // The click that ends the drag then goes to the box, and not to a node.
    currentTarget.setPointerCapture(pointerId)
    currentTarget.scrollBy(-movementX, -movementY)
  }
  return (
    <div ref={frame} className="relative h-full bg-sunken">
      <div
        ref={box}
        role="group"
        aria-label="Graph"
        className={clsx('absolute inset-0 flex overflow-auto select-none', zoom > (fitting ?? 1) && 'cursor-grab')}
        onPointerDown={() => (dragged.current = 0)}
        onPointerMove={drag}
        onClick={({ target }) =>
          dragged.current < CLICK_PIXELS && !(target as Element).closest('button') && onBackgroundClick()
        }
      >
        <div
          className="m-auto box-content shrink-0 overflow-clip"
          style={{ width: width * zoom, height: height * zoom, padding: MARGIN }}
        >
          <div ref={sheet} className="relative origin-top-left" style={{ width, height, scale: zoom }}>
            {room && children}
          </div>
        </div>
      </div>
      <div className="card absolute bottom-3 left-3 flex p-0.5">
        <Button look="quiet" small icon={Plus} aria-label="Zoom in" onClick={() => zoomBy(STEP)} />
        <Button look="quiet" small icon={Minus} aria-label="Zoom out" onClick={() => zoomBy(1 / STEP)} />
        <Button look="quiet" small icon={Maximize} aria-label="Show it all" onClick={() => setZoom(undefined)} />
      </div>
    </div>
  )
}
