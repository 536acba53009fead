// An artifact's versions and decisions on one timeline.
import clsx from 'clsx'
import { Archive, ArchiveRestore, ArrowUp, ChevronRight, GitCommitHorizontal, Undo2 } from 'lucide-react'
import { graphql, type ResultOf } from '../../api/graphql.ts'
import { useApiQuery } from '../../api/use-api-query.ts'
import { Button } from '../../ui/controls/button.tsx'
import { EVIDENCE, EvidencePreview } from '../../ui/record/evidence.tsx'
import { ArtifactLink, JobLink, RecordLink, VERSION_REF, VersionName } from '../../ui/navigation/links.tsx'
import { QueryBoundary } from '../../ui/layout/query-boundary.tsx'
import { Pager } from '../../ui/controls/pager.tsx'
import { Rationale, RecordState } from '../../ui/record/labels.tsx'
import { Tag } from '../../ui/display/status.tsx'
import { RelativeTime } from '../../ui/display/text.tsx'
import { useUrlState } from '../../ui/navigation/url-state.ts'
import { VersionDiffView } from '../../ui/artifacts/version-diff.tsx'

const TIMELINE = graphql(
  `
    query Timeline($id: ID!, $after: String) {
      node(id: $id) {
        ... on Artifact {
          timeline(first: 20, after: $after) {
            totalCount
            pageInfo {
              hasNextPage
              endCursor
            }
            nodes {
              at
              rationale
              actor {
                name
              }
              version {
                ...VersionRef
                isActive
                state
              }
              decision {
                id
                kind
                headline
                isCreation
                isRollback
                baseline {
                  id
                }
              }
              diff {
                from {
                  id
                  number
                }
              }
              evidence(first: 4) {
                ...EvidenceList
              }
            }
          }
        }
      }
    }
  `,
  [EVIDENCE, VERSION_REF],
)

type Entry = Extract<ResultOf<typeof TIMELINE>['node'], { timeline: unknown }>['timeline']['nodes'][number]

const ICONS = { PROMOTION: ArrowUp, ROLLBACK: ArrowUp, DEPRECATION: Archive, RESTORATION: ArchiveRestore }

const HEADLINE = 'font-semibold hover:text-accent hover:underline'

const getEntryKey = ({ decision, version }: Entry) => (decision ?? version).id

function TimelineEntry({ entry }: { entry: Entry }) {
  const { at, actor, rationale, version, decision, diff, evidence } = entry
  const [{ open }, change] = useUrlState()
  const isOpen = open === getEntryKey(entry)
  const Icon = decision ? (decision.isRollback ? Undo2 : ICONS[decision.kind]) : GitCommitHorizontal
  return (
    <li className="relative ml-3 flex flex-col gap-2 border-l pb-6 pl-7 last:border-transparent last:pb-0">
      <span
        className={clsx(
          'absolute top-0 -left-3 grid size-6 place-items-center rounded-full',
          decision ? 'bg-accent-fill text-on-fill' : 'border bg-raised text-muted',
        )}
      >
        <Icon className="size-3.5" />
      </span>
      <div className="flex min-h-6 flex-wrap items-center gap-x-3">
        {decision ? (
          <RecordLink id={decision.id} className={HEADLINE}>
            {decision.headline}
          </RecordLink>
        ) : (
          <>
            <ArtifactLink id={version.artifact.id} version={version.id} className={HEADLINE}>
              Made <VersionName {...version} />
            </ArtifactLink>
            {version.isActive && <Tag accent>Active</Tag>}
            <RecordState state={version.state} />
          </>
        )}
        <span className="text-muted">
          {actor.name}, <RelativeTime at={at} />
        </span>
        {decision?.baseline && <JobLink id={decision.baseline.id}>Its baseline</JobLink>}
        {diff && (
          <Button
            look="quiet"
            small
            aria-expanded={isOpen}
            className="ml-auto"
            onClick={() => change({ open: isOpen ? undefined : getEntryKey(entry) }, { replace: true, samePage: true })}
          >
            <ChevronRight className={clsx('transition-transform', isOpen && 'rotate-90')} /> Changes from v
            {diff.from.number}
          </Button>
        )}
      </div>
      {(decision || rationale) && <Rationale text={rationale} isCreation={decision?.isCreation} />}
      {diff && isOpen && <VersionDiffView from={diff.from.id} to={version.id} />}
      {evidence.totalCount > 0 && (
        <div className="card overflow-clip">
          <EvidencePreview evidence={evidence} />
        </div>
      )}
    </li>
  )
}

export function ArtifactTimeline({ id }: { id: string }) {
  const [{ after }] = useUrlState()
  return (
    <QueryBoundary read={useApiQuery(TIMELINE, { id, after })}>
      {({ node }) =>
        node &&
        'timeline' in node && (
          <>
            <ol aria-label="Timeline">
              {node.timeline.nodes.map((entry) => (
                <TimelineEntry key={getEntryKey(entry)} entry={entry} />
              ))}
            </ol>
            <Pager list={node.timeline} />
          </>
        )
      }
    </QueryBoundary>
  )
}
