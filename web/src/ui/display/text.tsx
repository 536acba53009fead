// Everything here shows its text as text. A model's output is never rendered as HTML.
import { formatCount } from '@broks-forge/sdk/format'
import clsx from 'clsx'
import { Copy } from 'lucide-react'
import { Fragment, type ReactNode } from 'react'
import { ActionButton } from '../controls/button.tsx'
import { formatRelativeTime } from './format.ts'

export const RelativeTime = ({ at }: { at: string }) => (
  <time dateTime={at} title={new Date(at).toLocaleString()} className="whitespace-nowrap text-muted">
    {formatRelativeTime(at)}
  </time>
)

export const Dash = ({ meaning = 'Not measured' }: { meaning?: string }) => (
  <span title={meaning} className="text-muted">
    –
  </span>
)

/** Laying out megabytes of text would freeze the tab. */
const MAX_SHOWN_CHARACTERS = 50_000

export function Truncated({ children }: { children: ReactNode }) {
  if (typeof children !== 'string' || children.length <= MAX_SHOWN_CHARACTERS) return children
  return (
    <>
      <span className="flex items-center gap-1 font-sans text-xs text-muted">
        The first {formatCount(MAX_SHOWN_CHARACTERS)} of {formatCount(children.length)} characters
        <CopyButton text={children} what="the whole text" />
      </span>
      {children.slice(0, MAX_SHOWN_CHARACTERS)}
    </>
  )
}

export function TextBlock({ label, mono, children }: { label: string; mono?: boolean; children: ReactNode }) {
  return (
    <div className="min-w-0">
      <div className="mb-1 text-xs font-medium text-muted">{label}</div>
      <div
        role="group"
        aria-label={label}
        tabIndex={0}
        className={clsx(
          'max-h-80 overflow-auto rounded-md border bg-sunken px-3 py-2 whitespace-pre-wrap wrap-anywhere',
          mono && 'font-mono text-xs leading-5',
        )}
      >
        {children === '' ? <span className="text-muted italic">Empty</span> : <Truncated>{children}</Truncated>}
      </div>
    </div>
  )
}

/** Rows whose value is null or false are left out. */
/** With `isProse`, a phone has each value under its name, at full width. */
export function DescriptionList({ rows, isProse }: { rows: [name: string, value: ReactNode][]; isProse?: boolean }) {
  return (
    <dl
      className={`grid grid-cols-[minmax(7rem,max-content)_minmax(0,1fr)] gap-x-6 gap-y-1.5 ${isProse ? 'max-sm:grid-cols-1 max-sm:gap-y-0 max-sm:[&>dd+dt]:mt-2' : ''}`}
    >
      {rows.map(
        ([name, value]) =>
          value != null &&
          value !== false && (
            <Fragment key={name}>
              <dt className="max-w-48 truncate text-muted">{name}</dt>
              <dd className="whitespace-pre-wrap wrap-anywhere">
                <Truncated>{value}</Truncated>
              </dd>
            </Fragment>
          ),
      )}
    </dl>
  )
}

export const Code = ({ children }: { children: ReactNode }) => <code className="font-mono text-xs">{children}</code>

export async function copyToClipboard(text: string) {
  if (!navigator.clipboard) throw new Error('The browser only copies on a secure page. Select the text instead.')
  await navigator.clipboard.writeText(text)
}

export const CopyButton = ({ text, what }: { text: string; what: string }) => (
  <ActionButton
    look="quiet"
    small
    icon={Copy}
    aria-label={`Copy ${what}`}
    title={`Copy ${what}`}
    action={() => copyToClipboard(text)}
    done="Copied."
  />
)

export const CopyableId = ({ id }: { id: string }) => (
  <span className="flex items-center gap-1">
    <Code>{id}</Code>
    <CopyButton text={id} what="the id" />
  </span>
)
