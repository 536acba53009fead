import clsx from 'clsx'
import type { ReactNode } from 'react'

/** A filter that is on or off. */
export const Chip = ({ isOn, onClick, children }: { isOn: boolean; onClick(): void; children: ReactNode }) => (
  <button
    type="button"
    aria-pressed={isOn}
    onClick={onClick}
    className={clsx(
      'flex h-8 items-center gap-1.5 rounded-md border px-2.5 font-medium tabular-nums',
      isOn ? 'border-accent/40 bg-accent-soft' : 'border-transparent hover:bg-hover',
    )}
  >
    {children}
  </button>
)
