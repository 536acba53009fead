import { useState, type KeyboardEvent } from 'react'

/** The point of a chart that is being read. The focus chooses `start`, and the arrow keys move between 0 and `last`. */
export function useChosenIndex(start: number, last: number, open?: (index: number) => void) {
  const [chosen, choose] = useState<number>()
  const from = chosen ?? start
  const clear = () => choose(undefined)
  function onKeyDown(event: KeyboardEvent) {
    if (event.key === 'Escape') return clear()
    if (event.key === 'Enter') return open?.(from)
    const to = { ArrowLeft: from - 1, ArrowRight: from + 1, Home: 0, End: last }[event.key]
    if (to === undefined) return
    event.preventDefault()
    choose(Math.min(Math.max(to, 0), last))
  }
  return { chosen, choose, handlers: { onKeyDown, onFocus: () => choose(from), onBlur: clear, onPointerLeave: clear } }
}
