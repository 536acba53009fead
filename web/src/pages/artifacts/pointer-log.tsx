import { Archive, ArchiveRestore, ArrowUp, Undo2 } from 'lucide-react'
import { graphql, type FragmentOf } from '../../api/graphql.ts'
import { ArtifactLink, JobLink } from '../../ui/links.tsx'
import { Pager } from '../../ui/table.tsx'
import { Time } from '../../ui/text.tsx'

export const POINTER_LOG = graphql(`
  fragment PointerLog on PointerMoveConnection {
    totalCount
    pageInfo {
      hasNextPage
      endCursor
    }
    nodes {
      number
      kind
      reason
      createdAt
      createdBy {
        name
      }
      from {
        id
        number
      }
      to {
        id
        number
        notes
      }
      job {
        id
      }
    }
  }
`)

const MOVES = {
  PROMOTION: { verb: 'promoted', Icon: ArrowUp },
  ROLLBACK: { verb: 'rolled back to', Icon: Undo2 },
  DEPRECATION: { verb: 'archived it', Icon: Archive },
  RESTORATION: { verb: 'restored it at', Icon: ArchiveRestore },
}

export function PointerLog({ artifactId, log }: { artifactId: string; log: FragmentOf<typeof POINTER_LOG> }) {
  const link = (version: { id: string; number: number }) => (
    <ArtifactLink id={artifactId} version={version.id}>
      v{version.number}
    </ArtifactLink>
  )
  return (
    <>
      <ol className="max-w-3xl">
        {log.nodes.map(({ number, kind, reason, from, to, job, createdAt, createdBy }) => {
          const { verb, Icon } = MOVES[kind]
          const isBaseline = from !== null && from.id === to?.id
          const why = reason ?? (kind === 'PROMOTION' && !isBaseline ? to?.notes : null)
          return (
            <li key={number} className="relative ml-3 border-l pb-6 pl-7 last:border-transparent">
              <span className="absolute -top-0.5 -left-3 grid size-6 place-items-center rounded-full border bg-raised">
                <Icon className="size-3.5 text-muted" />
              </span>
              <p>
                <span className="font-medium">{createdBy.name}</span> {isBaseline ? 'confirmed' : verb} {to && link(to)}
                {to && from && !isBaseline && <> from {link(from)}</>}
                {job && (
                  <>
                    , with <JobLink id={job.id}>this job</JobLink> as its baseline
                  </>
                )}{' '}
                · <Time at={createdAt} />
              </p>
              {why && (
                <p className="mt-1.5 w-fit rounded-md border bg-sunken px-3 py-1.5 whitespace-pre-wrap wrap-anywhere">
                  {why}
                </p>
              )}
            </li>
          )
        })}
      </ol>
      <Pager list={log} />
    </>
  )
}
