import { Link } from '@tanstack/react-router'
import { graphql } from '../../../api/graphql.ts'
import { useApiQuery } from '../../../api/use-api-query.ts'
import { toApiError } from '../../../api/client.ts'
import { BLAME_LABELS } from '../../../ui/record/labels.tsx'
import { StatusLabel } from '../../../ui/display/status.tsx'
import { useProject } from '../../../ui/navigation/workspace.ts'

const BLAME = graphql(
  'query RunBlame($id: ID!) { node(id: $id) { ... on Run { blame { status headline item { id } agent { id } } } } }',
)

/** It has its own query, since it reads every job of the agent, and the run must not wait for that. */
export function RunBlame({ id }: { id: string }) {
  const { params } = useProject()
  const { data, error } = useApiQuery(BLAME, { id })
  const blame = data?.node && 'blame' in data.node ? data.node.blame : undefined
  return (
    <section
      aria-label="History of the item"
      aria-busy={!blame && !error}
      className="card min-h-14.5 shrink-0 px-3 py-2"
    >
      {blame ? (
        <>
          <div className="flex justify-between gap-3">
            <Link
              to="/p/$org/$project/history/$item/$agent"
              params={{ ...params, item: blame.item.id, agent: blame.agent.id }}
              search={{ run: id }}
              className="link font-medium"
            >
              This item's history
            </Link>
            <StatusLabel {...BLAME_LABELS[blame.status]} />
          </div>
          <p className="text-muted wrap-anywhere">{blame.headline}</p>
        </>
      ) : (
        <p className="text-muted">{error ? toApiError(error).message : "Reading this item's history…"}</p>
      )}
    </section>
  )
}
