import { Unplug } from 'lucide-react'
import { type ReactNode } from 'react'
import { isServerUnavailable, toApiError } from '../../api/client.ts'
import type { QueryResult } from '../../api/use-api-query.ts'
import { ActionButton } from '../controls/button.tsx'
import { EmptyState } from './page.tsx'
import { listUnsaved } from '../navigation/unsaved-changes.ts'

export const Skeleton = () => (
  <div
    role="status"
    aria-label="Loading"
    className="flex flex-col gap-3 p-8 in-data-page:p-0 motion-safe:animate-pulse"
  >
    <div className="h-7 w-56 rounded-md bg-hover" />
    <div className="h-12 rounded-lg bg-hover" />
    <div className="h-48 rounded-lg bg-hover" />
  </div>
)

export const LoadError = ({ error, retry }: { error: unknown; retry(): unknown }) => (
  <div role="alert" className="p-8 in-data-page:p-0">
    <EmptyState
      icon={Unplug}
      title="This could not be loaded"
      action={<ActionButton action={async () => retry()}>Try again</ActionButton>}
    >
      {toApiError(error).message}
    </EmptyState>
  </div>
)

/**
 * A query's loading and error states. Once there is data, it stays on screen while it is read again, and
 * no failure takes away a form that is being filled in.
 */
export function QueryBoundary<Data>({ read, children }: { read: QueryResult<Data>; children(data: Data): ReactNode }) {
  const isCutOff = isServerUnavailable(read.error)
  if (read.error && (read.data === undefined || !(isCutOff || listUnsaved('page').length > 0)))
    return <LoadError error={read.error} retry={read.reload} />
  if (read.data === undefined) return <Skeleton />
  return (
    <>
      {children(read.data)}
      {Boolean(read.error) && (
        <p
          role="status"
          className="popup pointer-events-none fixed top-3 left-1/2 flex -translate-x-1/2 items-center gap-2 px-3 py-1.5"
        >
          <Unplug className="text-warn" /> {toApiError(read.error).message.split(/\.(?: |$)/)[0]}.
          {isCutOff && ' Trying again…'}
        </p>
      )}
    </>
  )
}

/** For a part that the page does not wait for, and that may turn out to be empty: it takes no room while it loads. */
export const QuietQueryBoundary: typeof QueryBoundary = (props) =>
  props.read.data === undefined && !props.read.error ? <span hidden aria-busy /> : <QueryBoundary {...props} />
