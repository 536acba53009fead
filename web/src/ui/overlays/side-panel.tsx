import clsx from 'clsx'
import { X } from 'lucide-react'
import { useEffect, useRef, type ReactNode } from 'react'
import { useEventListener } from '../../api/use-event-listener.ts'
import { Button } from '../controls/button.tsx'

/** Opens beside the page and leaves it usable. It takes the focus, and gives it back when Esc closes it. */
export function SidePanel({
  label,
  title,
  close,
  wide,
  children,
}: {
  label: string
  title: ReactNode
  close(): void
  wide?: boolean
  children: ReactNode
}) {
  const body = useRef<HTMLDivElement>(null)
  useEventListener(window, 'keydown', (event: KeyboardEvent) => {
    // A dialog or menu above the panel may have used the key already.
    if (event.key === 'Escape' && !event.defaultPrevented) close()
  })

  useEffect(() => {
    const opener = document.activeElement as HTMLElement | null
    body.current?.focus()
    return () => opener?.focus({ preventScroll: true })
  }, [])
  return (
    <section
      aria-label={label}
      className={clsx(
        'fixed inset-y-0 right-0 z-30 flex flex-col border-l bg-page shadow-float max-sm:w-full',
        wide ? 'w-[min(54rem,85vw)]' : 'w-[min(34rem,70vw)]',
      )}
    >
      <div className="flex h-12 shrink-0 items-center justify-between border-b px-5">
        <h2 className="flex items-center gap-3 text-sm font-semibold">{title}</h2>
        <Button look="quiet" small icon={X} aria-label="Close" onClick={close} />
      </div>
      <div
        ref={body}
        tabIndex={0}
        role="group"
        aria-label={`${label} details`}
        className="flex flex-col gap-4 overflow-y-auto p-5 outline-none"
      >
        {children}
      </div>
    </section>
  )
}
