import { Link } from '@tanstack/react-router'
import clsx from 'clsx'
import { useState } from 'react'
import { graphql } from '../../api/graphql.ts'
import { useApiQuery } from '../../api/use-api-query.ts'
import { Button } from '../../ui/controls/button.tsx'
import { Options } from '../../ui/forms/fields.tsx'
import { PromoteDialog } from '../../ui/jobs/promote/promote.tsx'
import { VersionName, type VersionRef } from '../../ui/navigation/links.tsx'
import { QueryBoundary } from '../../ui/layout/query-boundary.tsx'
import { RecordState } from '../../ui/record/labels.tsx'
import { Tag } from '../../ui/display/status.tsx'
import { CopyButton, RelativeTime } from '../../ui/display/text.tsx'
import { useUrlState } from '../../ui/navigation/url-state.ts'
import { VersionDiffView } from '../../ui/artifacts/version-diff.tsx'
import { VersionContent } from './version-content.tsx'
import type { VersionDetail } from './version-query.ts'

const ENTRY = graphql(`
  fragment VersionEntry on Version {
    id
    number
    notes
    isActive
    state
    createdAt
  }
`)

const VERSIONS = graphql(
  `
    query Versions($id: ID!, $after: String) {
      node(id: $id) {
        ... on Agent {
          versions(after: $after) {
            pageInfo {
              hasNextPage
              endCursor
            }
            nodes {
              ...VersionEntry
              label
            }
          }
        }
        ... on Prompt {
          versions(after: $after) {
            pageInfo {
              hasNextPage
              endCursor
            }
            nodes {
              ...VersionEntry
            }
          }
        }
        ... on Dataset {
          versions(after: $after) {
            pageInfo {
              hasNextPage
              endCursor
            }
            nodes {
              ...VersionEntry
            }
          }
        }
        ... on Profile {
          versions(after: $after) {
            pageInfo {
              hasNextPage
              endCursor
            }
            nodes {
              ...VersionEntry
            }
          }
        }
      }
    }
  `,
  [ENTRY],
)

interface Props {
  version: VersionDetail
  active: VersionRef
  canPromote: boolean
}

function Detail({ version, active, canPromote, others }: Props & { others: Omit<VersionRef, 'artifact'>[] }) {
  const [{ against }, change] = useUrlState()
  const { activation } = version
  const choices = new Map(
    [...others, active].filter(({ id }) => id !== version.id).map(({ id, number }) => [id, number]),
  )
  return (
    <section aria-label={`Version ${version.number}`} className="flex min-w-0 flex-col gap-4">
      <div className="flex flex-wrap items-start justify-between gap-2">
        <div className="min-w-0">
          <h2 className="flex items-center gap-2 text-[0.9375rem] font-semibold">
            <VersionName {...version} /> {version.isActive && <Tag accent>Active</Tag>}{' '}
            <CopyButton text={version.id} what="the version's id" />
          </h2>
          <p className="text-muted">
            Made by {version.createdBy.name}, <RelativeTime at={version.createdAt} />
            {activation?.replaced && (
              <>
                . {activation.isRollback ? 'Made active again' : 'Promoted'} by {activation.actor.name},{' '}
                <RelativeTime at={activation.at} />
              </>
            )}
          </p>
        </div>
        <div className="flex gap-2">
          {choices.size > 0 && (
            <select
              aria-label="Compare with"
              className="control w-auto"
              value={against ?? ''}
              onChange={(event) => change({ against: event.target.value || undefined })}
            >
              <option value="">{against ? 'Stop comparing' : 'Compare with…'}</option>
              <Options options={[...choices].map(([id, number]) => [id, `Changes from v${number}`])} />
            </select>
          )}
          {canPromote && !version.isActive && <PromoteDialog version={version} active={active} />}
        </div>
      </div>
      {version.notes && <p className="whitespace-pre-wrap wrap-anywhere">{version.notes}</p>}
      {against && against !== version.id ? (
        <VersionDiffView key={against + version.id} from={against} to={version.id} />
      ) : (
        <VersionContent version={version} />
      )}
    </section>
  )
}

export function VersionsTab(props: Props) {
  const [after, setAfter] = useState<string>()
  return (
    <QueryBoundary read={useApiQuery(VERSIONS, { id: props.version.artifact.id, after })}>
      {({ node }) => {
        if (!node || !('versions' in node)) return null
        const { nodes, pageInfo } = node.versions
        return (
          <div className="grid items-start gap-6 lg:grid-cols-[16rem_minmax(0,1fr)]">
            <nav aria-label="Versions" className="card max-h-56 divide-y divide-line overflow-y-auto lg:max-h-[70dvh]">
              {nodes.map((entry) => (
                <Link
                  key={entry.id}
                  to="."
                  search={{ version: entry.id }}
                  resetScroll={false}
                  className={clsx(
                    'block px-3 py-2',
                    entry.id === props.version.id ? 'bg-accent-soft' : 'hover:bg-hover',
                  )}
                >
                  <span className="flex items-center gap-2">
                    <span className="truncate font-medium">
                      <VersionName {...entry} />
                    </span>
                    {entry.isActive && <Tag accent>Active</Tag>}
                    <span className="ml-auto flex text-xs">
                      <RecordState state={entry.state} />
                    </span>
                  </span>
                  <span className="flex justify-between gap-2 text-xs text-muted">
                    <span className="truncate">{entry.notes}</span>
                    <RelativeTime at={entry.createdAt} />
                  </span>
                </Link>
              ))}
              {(after || pageInfo.hasNextPage) && (
                <div className="flex justify-between p-2">
                  <Button small disabled={!after} onClick={() => setAfter(undefined)}>
                    Newest
                  </Button>
                  <Button
                    small
                    disabled={!pageInfo.hasNextPage}
                    onClick={() => setAfter(pageInfo.endCursor ?? undefined)}
                  >
                    Older
                  </Button>
                </div>
              )}
            </nav>
            <Detail {...props} others={nodes} />
          </div>
        )
      }}
    </QueryBoundary>
  )
}
