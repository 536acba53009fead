import { formatCount } from '@broks-forge/sdk/format'
import { graphql, type FragmentOf } from '../../api/graphql.ts'
import { RateText } from '../jobs/bars.tsx'
import { JOB_NAME, formatJobName, RecordLink } from '../navigation/links.tsx'
import { Pager } from '../controls/pager.tsx'
import { STANCE_LABELS, TIMING_LABELS } from './labels.tsx'
import { StatusLabel, Tag } from '../display/status.tsx'
import { RelativeTime } from '../display/text.tsx'

export const EVIDENCE = graphql(
  `
    fragment EvidenceList on EvidenceConnection {
      totalCount
      pageInfo {
        hasNextPage
        endCursor
      }
      nodes {
        id
        stance
        reason
        timing
        at
        job {
          ...JobName
          runnerNote
          summary {
            unscored
            passRate
            passRateInterval {
              low
              high
            }
          }
        }
      }
    }
  `,
  [JOB_NAME],
)

interface Props {
  evidence: FragmentOf<typeof EVIDENCE>
}

/** Rows for the inside of a card. */
const Rows = ({ evidence }: Props) => (
  <ul className="divide-y divide-line">
    {evidence.nodes.map(({ id, stance, reason, timing, at, job }) => (
      <li key={id} title={reason} className="relative flex h-8 items-center gap-3 px-3 hover:bg-hover">
        <RecordLink id={id} className="row-link flex min-w-0 flex-1 items-center gap-3">
          <span className="flex w-24 shrink-0">
            <StatusLabel {...STANCE_LABELS[stance]} />
          </span>
          <span className="truncate">{formatJobName(job)}</span>
        </RecordLink>
        {job.runnerNote && (
          <span title={job.runnerNote} className="relative flex">
            <Tag>By a runner</Tag>
          </span>
        )}
        {timing && <span className="text-xs whitespace-nowrap text-muted">{TIMING_LABELS[timing]}</span>}
        <span className="min-w-38">
          <RateText {...job.summary} />
        </span>
        <span className="min-w-16 text-right text-xs">
          <RelativeTime at={at} />
        </span>
      </li>
    ))}
  </ul>
)

/** The first few, with a count of the rest. It brings no border of its own. */
export const EvidencePreview = ({ evidence }: Props) => (
  <div>
    <Rows evidence={evidence} />
    {evidence.pageInfo.hasNextPage && (
      <p className="border-t px-3 py-1 text-xs text-muted">
        The newest {evidence.nodes.length} of {formatCount(evidence.totalCount)}
      </p>
    )}
  </div>
)

/** All of it, paged by the cursor in the address. */
export const PagedEvidence = ({ evidence }: Props) =>
  evidence.totalCount === 0 ? (
    <p className="text-muted">No job speaks for it or against it yet.</p>
  ) : (
    <>
      <div className="card overflow-clip">
        <Rows evidence={evidence} />
      </div>
      <Pager list={evidence} />
    </>
  )
