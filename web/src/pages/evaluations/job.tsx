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
  JOB_PROGRESS,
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
import { JOB_ACTIONS, JobActions } from './job-actions.tsx'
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
        startedAt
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

const PROGRESS = graphql(
  `
    subscription JobProgress($id: ID!) {
      evaluationJob(id: $id) {
        status
        statusReason
        ...JobProgress
      }
    }
  `,
  [JOB_PROGRESS],
)

type LoadedJob = NonNullable<ResultOf<typeof JOB>['evaluationJob']>

/** The counters come by subscription, several times a second. Whichever source is further on is shown. */
function useLiveProgress(job: LoadedJob, reload: () => void): LoadedJob {
  const [{ data }] = useSubscription({ query: PROGRESS, variables: { id: job.id }, pause: !isPendingOrRunning(job) })
  const live = isPendingOrRunning(job) ? data?.evaluationJob : undefined
  const hasEnded = live !== undefined && !isPendingOrRunning(live)
  useEffect(() => void (hasEnded && reload()), [hasEnded, reload])
  return live && !hasEnded && live.progress.finished >= job.progress.finished ? { ...job, ...live } : job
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
  const job = useLiveProgress(loaded, reload)
  const { agentVersion, datasetVersion, promptVersion, profileVersion, progress, startedAt, completedAt } = job
  const running = `${formatCount(progress.finished)} of ${formatCount(progress.planned)} runs have finished.`
  return (
    <PageLayout
      title={`${agentVersion.artifact.name} v${agentVersion.number} on ${datasetVersion.artifact.name}`}
      parent={
        <span className="flex items-center gap-1.5">
          <Link to="/p/$org/$project/evaluations" params={params} className="hover:text-ink">
            Evaluations
          </Link>{' '}
          / {toShortId(job.id)} <CopyButton text={job.id} what="the job's id" />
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
            {startedAt && completedAt && `, in ${formatDuration(Date.parse(completedAt) - Date.parse(startedAt))}`}
          </span>
        </div>
      }
      actions={<JobActions job={job} />}
    >
      <StatusBanner
        {...getJobStatusDisplay(job)}
        action={
          !isPendingOrRunning(job) && (
            <div className="flex gap-2 max-lg:flex-col">
              {job.state !== 'HEALTHY' && (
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
      </StatusBanner>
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
        job={{ id: job.id, trials: job.trials, progress: loaded.progress, metrics: job.summary.metrics }}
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
