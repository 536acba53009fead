import { graphql } from '../../api/graphql.ts'
import { useApiQuery } from '../../api/use-api-query.ts'

const WAITING = graphql('query WaitingRequests { targetRequests { totalCount } }')

/** For the platform's administrator: how many requests for a private address have no answer. */
export function WaitingRequests({ className = '' }: { className?: string }) {
  const waiting = useApiQuery(WAITING, {}).data?.targetRequests.totalCount
  if (!waiting) return null
  return (
    <span className={`rounded-full bg-accent-fill px-1.5 text-xs text-on-fill tabular-nums ${className}`}>
      {waiting} <span className="sr-only">waiting</span>
    </span>
  )
}
