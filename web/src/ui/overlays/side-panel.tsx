import { formatCount } from '@broks-forge/sdk/format'
import clsx from 'clsx'
import { ChevronDown, ChevronUp, X } from 'lucide-react'
import { useEffect, useRef, type ReactNode } from 'react'
import { useEventListener } from '../../api/use-event-listener.ts'
import { Button } from '../controls/button.tsx'

/** Where the thing in a panel stands in the list that it was opened from. */
export interface ListPlace {
  /** From 0. Not known for one that a link opened, and that is not among the rows read. */
  index: number | undefined
  total: number
  move(step: number): void
}

/** At an end its button is not `disabled`, which would take the focus from it. */
function Stepper({ index, total, move }: ListPlace) {
  return (
    <div className="flex items-center gap-1">
      <span role="status" className="mr-1 text-xs whitespace-nowrap text-muted tabular-nums">
        {index !== undefined && `${formatCount(index + 1)} of ${formatCount(total)}`}
      </span>
      <Button
        small
        icon={ChevronUp}
        aria-label="Previous"
        title="Previous (k)"
        aria-disabled={index === 0}
        onClick={() => move(-1)}
      />
      <Button
        small
        icon={ChevronDown}
        aria-label="Next"
        title="Next (j)"
        aria-disabled={index === total - 1}
        onClick={() => move(1)}
      />
    </div>
  )
}

/** Opens beside the page and leaves it usable. It takes the focus, and gives it back when Esc closes it. */
export function SidePanel({
  label,
  title,
  close,
  wide,
  place,
  children,
}: {
  label: string
  title: ReactNode
  close(): void
  wide?: boolean
  place?: ListPlace | undefined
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
      <div className="flex min-h-12 shrink-0 items-center gap-2 border-b px-5 py-1">
        <h2 className="flex min-w-0 flex-1 flex-wrap items-center gap-x-3 text-sm font-semibold wrap-anywhere">
          {title}
        </h2>
        {place && place.total > 0 && <Stepper {...place} />}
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
