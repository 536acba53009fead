import { useEventListener } from '../../api/use-event-listener.ts'

const STEPS: Record<string, number> = { j: 1, k: -1 }

/** j and k move through a list, unless someone is typing. */
export function useListKeys(move: (step: number) => void) {
  useEventListener(window, 'keydown', (event: KeyboardEvent) => {
    const step = STEPS[event.key]
    const isTyping = (event.target as Element).closest('input, textarea, select, [role=dialog], [role=menu]')
    if (step && !event.metaKey && !event.ctrlKey && !isTyping) move(step)
  })
}
