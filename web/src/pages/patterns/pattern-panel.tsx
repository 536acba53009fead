import { pluralize } from '@broks-forge/sdk/format'
import { Link } from '@tanstack/react-router'
import type { ReactNode } from 'react'
import { graphql, type ResultOf, type Schema } from '../../api/graphql.ts'
import { useApiQuery } from '../../api/use-api-query.ts'
import { humanizeName } from '../../ui/display/format.ts'
import { getJobStatusDisplay, JOB_ROWS } from '../../ui/jobs/job-state.ts'
import { JobLink, VersionName } from '../../ui/navigation/links.tsx'
import { QueryBoundary } from '../../ui/layout/query-boundary.tsx'
import { Section } from '../../ui/layout/page.tsx'
import { Pager } from '../../ui/controls/pager.tsx'
import { SeverityLabel } from '../../ui/diagnosis/severity.tsx'
import { SidePanel } from '../../ui/overlays/side-panel.tsx'
import { StatusLabel, Tag } from '../../ui/display/status.tsx'
import { DescriptionList, CopyableId, RelativeTime } from '../../ui/display/text.tsx'
import { useUrlState } from '../../ui/navigation/url-state.ts'
import { useProject } from '../../ui/navigation/workspace.ts'

const PATTERN = graphql(
  `
    query Pattern($id: ID!, $project: ID!, $after: String) {
      node(id: $id) {
        __typename
        ... on Pattern {
          id
          title
          type
          category
          severity
          confidence
          tags
          summary
          detectionHint
          remediation
          expectedImprovement
          outgoing {
            nodes {
              kind
              weight
              other: to {
                id
                title
              }
            }
          }
          incoming {
            nodes {
              kind
              weight
              other: from {
                id
                title
              }
            }
          }
          occurrenceRule
          occurrences(project: $project, first: 10, after: $after) {
            ...JobRows
          }
        }
      }
    }
  `,
  [JOB_ROWS],
)

type Pattern = Extract<ResultOf<typeof PATTERN>['node'], { __typename: 'Pattern' }>

const EDGES: Record<Schema<'PatternEdgeKind'>, { outgoing: string; incoming: string }> = {
  CAUSES: { outgoing: 'Causes', incoming: 'Caused by' },
  LEADS_TO: { outgoing: 'Leads to', incoming: 'Follows from' },
  MITIGATED_BY: { outgoing: 'Mitigated by', incoming: 'Mitigates' },
  RELATED_TO: { outgoing: 'Related to', incoming: 'Related to' },
}

/** Opens a pattern beside the list, whose filters stay. */
export const PanelLink = ({ id, ...link }: { id: string; className?: string; children: ReactNode }) => (
  <Link
    to="."
    search={(before) => ({ ...before, item: id, after: undefined })}
    resetScroll={false}
    className="link"
    {...link}
  />
)

const Edges = ({ pattern }: { pattern: Pattern }) => (
  <ul aria-label="Linked patterns" className="card divide-y">
    {(['incoming', 'outgoing'] as const).flatMap((direction) =>
      pattern[direction].nodes.map(({ kind, weight, other }) => (
        <li key={`${direction} ${kind} ${other.id}`} className="flex min-h-8 items-center gap-3 px-3 py-1">
          <span className="w-22 shrink-0 text-muted">{EDGES[kind][direction]}</span>
          <span className="min-w-0 flex-1">
            <PanelLink id={other.id}>{other.title}</PanelLink>
          </span>
          <span className="text-muted tabular-nums">{weight.toFixed(1)}</span>
        </li>
      )),
    )}
  </ul>
)

function Occurrences({ pattern: { occurrences, occurrenceRule } }: { pattern: Pattern }) {
  if (!occurrences)
    return (
      <Section title="Not counted">
        <p className="text-muted">
          {occurrenceRule ? 'There are too many runs to read for this.' : "A job's summary cannot show this."} The
          advisor or a job's root cause names it where it applies.
        </p>
      </Section>
    )
  return (
    <Section
      title={`In ${occurrences.totalCount === 0 ? 'no job' : pluralize(occurrences.totalCount, 'job')} of this project`}
    >
      <p className="text-muted">{occurrenceRule}</p>
      {occurrences.nodes.length > 0 && (
        <ul aria-label="Jobs that show it" className="card divide-y overflow-clip">
          {occurrences.nodes.map((job) => (
            <li key={job.id} className="relative flex h-8 items-center gap-3 px-3 hover:bg-hover">
              <span className="w-22 shrink-0">
                <StatusLabel {...getJobStatusDisplay(job)} />
              </span>
              <JobLink id={job.id} className="row-link min-w-0 flex-1 truncate">
                {job.agentVersion.artifact.name} <VersionName {...job.agentVersion} /> on{' '}
                {job.datasetVersion.artifact.name}
              </JobLink>
              <RelativeTime at={job.completedAt ?? job.createdAt} />
            </li>
          ))}
        </ul>
      )}
      <Pager list={occurrences} />
    </Section>
  )
}

const Details = ({ pattern }: { pattern: Pattern }) => (
  <>
    <p className="text-sm">{pattern.summary}</p>
    <DescriptionList
      rows={[
        ['How it shows', pattern.detectionHint],
        ['What to do', pattern.remediation],
        ['What to expect', pattern.expectedImprovement],
        ['Type', humanizeName(pattern.type)],
        ['Category', humanizeName(pattern.category)],
        ['Usual severity', <SeverityLabel severity={pattern.severity} />],
        ['Usual confidence', humanizeName(pattern.confidence)],
        [
          'Tags',
          <span className="flex flex-wrap gap-1">
            {pattern.tags.map((tag) => (
              <Tag key={tag}>{tag}</Tag>
            ))}
          </span>,
        ],
        ['Id', <CopyableId id={pattern.id} />],
      ]}
    />
    <Section title="Linked patterns" aside={<span className="pr-3 text-xs text-muted">Weight</span>}>
      <Edges pattern={pattern} />
    </Section>
    <Occurrences pattern={pattern} />
  </>
)

export function PatternPanel({ id, close }: { id: string; close(): void }) {
  const [{ after }] = useUrlState()
  const read = useApiQuery(PATTERN, { id, project: useProject().id, after })
  const pattern = read.data?.node?.__typename === 'Pattern' ? read.data.node : null
  return (
    <SidePanel label="Pattern" title={pattern?.title ?? 'Pattern'} close={close}>
      <QueryBoundary read={read}>
        {() => (pattern ? <Details pattern={pattern} /> : <p className="text-muted">There is no such pattern.</p>)}
      </QueryBoundary>
    </SidePanel>
  )
}
