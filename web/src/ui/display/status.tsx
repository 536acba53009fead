// Every colour comes with an icon and a label, so that no meaning rests on colour alone.
import clsx from 'clsx'
import { CircleCheck, CircleDashed, CircleEqual, CircleX, LoaderCircle, TriangleAlert } from 'lucide-react'
import type { ReactNode } from 'react'

export const TONES = {
  good: { Icon: CircleCheck, text: 'text-good', soft: 'bg-good-soft', fill: 'bg-good-fill' },
  bad: { Icon: CircleX, text: 'text-bad', soft: 'bg-bad-soft', fill: 'bg-bad-fill' },
  warn: { Icon: TriangleAlert, text: 'text-warn', soft: 'bg-warn-soft', fill: 'bg-warn-fill' },
  unknown: { Icon: CircleDashed, text: 'text-muted', soft: 'bg-hover', fill: 'bg-edge' },
  same: { Icon: CircleEqual, text: 'text-muted', soft: 'bg-hover', fill: 'bg-edge' },
  busy: { Icon: LoaderCircle, text: 'text-accent', soft: 'bg-accent-soft', fill: 'bg-accent-fill' },
}

export type Tone = keyof typeof TONES

export interface StatusDisplay {
  tone: Tone
  word: string
}

export function StatusIcon({ tone, className }: { tone: Tone; className?: string }) {
  const { Icon, text } = TONES[tone]
  return <Icon className={clsx(text, tone === 'busy' && 'motion-safe:animate-spin', className)} />
}

/** `icon` takes the place of the tone's own. */
export const StatusLabel = ({ tone, word, icon }: StatusDisplay & { icon?: ReactNode }) => (
  <span className={clsx('inline-flex items-center gap-1.5 align-top font-medium whitespace-nowrap', TONES[tone].text)}>
    {icon ?? <StatusIcon tone={tone} className="size-3.5" />}
    {word}
  </span>
)

export const Tag = ({ children, accent }: { children: ReactNode; accent?: boolean }) => (
  <span
    className={clsx(
      'rounded px-1.5 py-0.5 text-xs font-medium whitespace-nowrap',
      accent ? 'bg-accent-soft text-accent' : 'bg-hover text-muted',
    )}
  >
    {children}
  </span>
)

export const Notice = ({ tone, role, children }: { tone: Tone; role?: 'status'; children: ReactNode }) => (
  <p role={role} className={clsx('flex items-start gap-2 rounded-md px-3 py-2 wrap-anywhere', TONES[tone].soft)}>
    <StatusIcon tone={tone} className="mt-0.5" />
    <span className="min-w-0">{children}</span>
  </p>
)

type BannerProps = StatusDisplay & { children: ReactNode; action?: ReactNode }

/** The one sentence that a page opens with. */
export const StatusBanner = ({ tone, word, children, action }: BannerProps) => (
  <div className={clsx('flex flex-wrap items-center gap-3 rounded-lg px-4 py-3', TONES[tone].soft)}>
    <StatusIcon tone={tone} className="size-5" />
    <p className="min-w-0 grow basis-[min(20rem,100%-2rem)] text-sm text-pretty wrap-anywhere">
      <strong className={clsx('font-semibold', tone !== 'unknown' && tone !== 'same' && TONES[tone].text)}>
        {word}.
      </strong>{' '}
      {children}
    </p>
    {action}
  </div>
)
