import { formatCount, formatDuration } from '@broks-forge/sdk/format'
import { Link, useParams } from '@tanstack/react-router'
import { GitCompareArrows, ScanSearch } from 'lucide-react'
import { useEffect } from 'react'
import { useSubscription } from 'urql'
import { graphql, type ResultOf } from '../../api/graphql.ts'
import { usePageQuery } from '../../api/use-api-query.ts'
import { buttonClass } from '../../ui/controls/button.tsx'
import { GateChecks } from '../../ui/jobs/gate-checks.tsx'
import {
  isPendingOrRunning,
  JOB_ROW,
  getJobHeadline,
  getJobStatusDisplay,
  getErasureLabel,
} from '../../ui/jobs/job-state.ts'
import { CompareLink, InvestigationLink, JobLink, VersionLink } from '../../ui/navigation/links.tsx'
import { QueryBoundary } from '../../ui/layout/query-boundary.tsx'
import { NotFound, PageLayout } from '../../ui/layout/page.tsx'
import { Tag, StatusBanner } from '../../ui/display/status.tsx'
import { CopyButton, RelativeTime } from '../../ui/display/text.tsx'
import { useProject } from '../../ui/navigation/workspace.ts'
import { EXECUTION_GRAPH, ExecutionGraph } from './execution-graph.tsx'
import { JOB_ACTIONS, JobActions, NoStandardOffer } from './job-actions.tsx'
import { JOB_FIGURES, JobFigures } from './job-figures.tsx'
import { JOB_RECORD, JobRecord } from './job-record.tsx'
import { JobRootCause } from './job-root-cause.tsx'
import { JOB_SLICES, JobSlices } from './job-slices.tsx'
import { JobRuns } from './runs/runs.tsx'

const JOB = graphql(
  `
    query Job($id: ID!) {
      evaluationJob(id: $id) {
        ...JobRow
        ...JobFigures
        ...JobSlices
        ...JobActions
        ...JobRecord
        ...ExecutionGraph
        gate {
          notes
          checks {
            name
            outcome
            reason
          }
        }
        durationMs
        derivation
        runnerNote
        source {
          id
        }
        topsUp {
          id
        }
      }
    }
  `,
  [JOB_ROW, JOB_FIGURES, JOB_SLICES, JOB_ACTIONS, JOB_RECORD, EXECUTION_GRAPH],
)

const STATUS = graphql('subscription JobStatus($id: ID!) { evaluationJob(id: $id) { status } }')

type LoadedJob = NonNullable<ResultOf<typeof JOB>['evaluationJob']>

/** The page is polled while the job runs, and read again at once when it ends. */
function useReloadAtEnd(job: LoadedJob, reload: () => void) {
  const [{ data }] = useSubscription({ query: STATUS, variables: { id: job.id }, pause: !isPendingOrRunning(job) })
  const hasEnded = isPendingOrRunning(job) && data !== undefined && !isPendingOrRunning(data.evaluationJob)
  useEffect(() => void (hasEnded && reload()), [hasEnded, reload])
}

/** A running job's counters and its summary are read at different moments, so the page takes every count from the summary. */
function withSummaryCounts(job: LoadedJob): LoadedJob {
  if (!isPendingOrRunning(job)) return job
  const { total: finished, passed, failed, errored, unscored } = job.summary
  const planned = Math.max(job.progress.planned, finished)
  return { ...job, progress: { planned, finished, passed, failed, errored, unscored } }
}

const DERIVATION_WORDS = {
  RESCORE: 'Re-scored from',
  RETRY_ERRORS: 'Retried the errors of',
  REUSE: 'Reuses answers of',
}

/** The short id that Brok and the record use to tell apart jobs with the same name. */
const toShortId = (id: string) => id.slice(-17, -8)

function JobView({ loaded, reload }: { loaded: LoadedJob; reload(): void }) {
  const { params } = useProject()
  const job = withSummaryCounts(loaded)
  useReloadAtEnd(job, reload)
  const { metrics } = job.summary
  const { agentVersion, datasetVersion, promptVersion, profileVersion, progress, durationMs, completedAt } = job
  const running = `${formatCount(progress.finished)} of ${formatCount(progress.planned)} runs have finished.`
  return (
    <PageLayout
      title={`${agentVersion.artifact.name} v${agentVersion.number} on ${datasetVersion.artifact.name}`}
      parent={
        <span className="flex items-center gap-1.5">
          <Link to="/p/$org/$project/evaluations" params={params} className="hover:text-ink">
            Evaluations
          </Link>{' '}
          / Job {toShortId(job.id)} <CopyButton text={job.id} what="the job's id" />
        </span>
      }
      heading={
        <>
          <VersionLink version={agentVersion} /> <span className="font-normal text-muted">on</span>{' '}
          <VersionLink version={datasetVersion} /> {job.part && <Tag>Part</Tag>}{' '}
          {getErasureLabel(job) && <Tag>{getErasureLabel(job)}</Tag>}
        </>
      }
      about={
        <div className="flex flex-wrap items-center gap-x-4">
          {promptVersion && (
            <span>
              Prompt <VersionLink version={promptVersion} className="text-ink" />
            </span>
          )}
          {profileVersion && (
            <span>
              Profile <VersionLink version={profileVersion} className="text-ink" />
            </span>
          )}
          {job.source && job.derivation && (
            <JobLink id={job.source.id}>{DERIVATION_WORDS[job.derivation]} an earlier job</JobLink>
          )}
          {job.topsUp && <JobLink id={job.topsUp.id}>Tops up an earlier job</JobLink>}
          <span>
            By {job.createdBy.name}, <RelativeTime at={completedAt ?? job.createdAt} />
            {durationMs !== null && `, in ${formatDuration(durationMs)}`}
          </span>
        </div>
      }
      actions={<JobActions job={job} />}
    >
      <StatusBanner
        {...getJobStatusDisplay(job)}
        action={
          !isPendingOrRunning(job) && (
            <div className="flex flex-wrap gap-2">
              {(job.state !== 'HEALTHY' || job.drop) && (
                <InvestigationLink id={job.id} className={buttonClass('primary')}>
                  <ScanSearch /> Investigate
                </InvestigationLink>
              )}
              <CompareLink id={job.id} className={buttonClass()}>
                <GitCompareArrows /> Compare
              </CompareLink>
            </div>
          )
        }
      >
        {isPendingOrRunning(job) ? `${running} ${job.statusReason ?? ''}` : getJobHeadline(job)}
        {/* A job that failed against a baseline has been compared already. */}
        {job.drop && !(job.gate.baseline && job.gate.outcome === 'FAIL') && (
          <span className="mt-1 block font-medium">{job.drop.headline}</span>
        )}
      </StatusBanner>
      <NoStandardOffer job={job} />
      <GateChecks checks={job.gate.checks.slice(1)} />
      <ul aria-label="Notes on the verdict" className="-mt-2 flex flex-col gap-1 px-1 text-muted">
        {[job.runnerNote ?? [], job.gate.notes].flat().map((note) => (
          <li key={note} className="wrap-anywhere">
            {note}
          </li>
        ))}
      </ul>
      <JobFigures job={job} />
      {!isPendingOrRunning(job) && <JobSlices job={job} />}
      {!isPendingOrRunning(job) && <JobRootCause id={job.id} isTroubled={job.isTroubled} />}
      <JobRecord job={job} />
      <ExecutionGraph job={job} />
      <JobRuns
        key={getErasureLabel(job)}
        job={{ id: job.id, trials: job.trials, progress, metrics, isRunning: isPendingOrRunning(job) }}
      />
    </PageLayout>
  )
}

export function JobPage() {
  const { id } = useParams({ from: '/app/p/$org/$project/evaluations/$id' })
  const read = usePageQuery(
    JOB,
    { id },
    { isLive: ({ evaluationJob }) => evaluationJob !== null && isPendingOrRunning(evaluationJob) },
  )
  return (
    <QueryBoundary read={read}>
      {({ evaluationJob }) =>
        evaluationJob ? <JobView loaded={evaluationJob} reload={read.reload} /> : <NotFound what="evaluation" />
      }
    </QueryBoundary>
  )
}
