import { useEffect, useState } from 'react'
import { useEventListener } from '../../api/use-event-listener.ts'
import { StatusIcon } from '../display/status.tsx'

interface Toast {
  message: string
  tone: 'good' | 'bad'
}

const toasts = new EventTarget()

export const toast = (message: string, tone: Toast['tone'] = 'good') =>
  void toasts.dispatchEvent(new CustomEvent('toast', { detail: { message, tone } }))

export function Toaster() {
  const [shown, show] = useState<Toast>()
  useEventListener(toasts, 'toast', ({ detail }: CustomEvent<Toast>) => show(detail))
  useEffect(() => {
    if (!shown) return
    // The timer may fire after the next toast is set and before this effect is cleaned up.
    const hide = () => show((current) => (current === shown ? undefined : current))
    const timer = setTimeout(hide, shown.tone === 'bad' ? 10_000 : 4000)
    return () => clearTimeout(timer)
  }, [shown])
  return (
    <div role="status" aria-live="polite" className="pointer-events-none fixed right-4 ml-4 bottom-4 z-60">
      {shown && (
        <p className="popup flex max-w-md gap-2 px-3 py-2.5">
          <StatusIcon tone={shown.tone} className="mt-0.5" />
          {shown.message}
        </p>
      )}
    </div>
  )
}
