import { formatCount } from '@broks-forge/sdk/format'
import { FlaskConical } from 'lucide-react'
import { lazy, Suspense, useState } from 'react'
import { graphql, type ResultOf } from '../../api/graphql.ts'
import { usePageQuery } from '../../api/use-api-query.ts'
import { explainChunkLoadError } from '../../api/fetch-server.ts'
import { JobsTable } from '../../ui/jobs/jobs-table.tsx'
import { StartJob } from '../../ui/jobs/start/start-job.tsx'
import { ARTIFACT_KIND_INFO, type ArtifactKindKey } from '../../ui/artifacts/kinds.ts'
import { QueryBoundary, Skeleton } from '../../ui/layout/query-boundary.tsx'
import { EmptyState, NotFound, PageLayout, Section } from '../../ui/layout/page.tsx'
import { ProjectLink } from '../../ui/navigation/links.tsx'
import { STATE_LABELS } from '../../ui/record/labels.tsx'
import { StatusBanner } from '../../ui/display/status.tsx'
import { listUnsaved } from '../../ui/navigation/unsaved-changes.ts'
import { useUrlState } from '../../ui/navigation/url-state.ts'
import { useProject } from '../../ui/navigation/workspace.ts'
import { Concerns, CONCERNS, Regressions, REGRESSIONS } from './attention.tsx'
import { JOB_ROW, JOB_ROWS } from '../../ui/jobs/job-state.ts'

const FirstRun = lazy(() =>
  import('./first-run.tsx').then((page) => ({ default: page.FirstRun }), explainChunkLoadError),
)
const Charts = lazy(() =>
  import('./charts.tsx').then((charts) => ({ default: charts.OverviewCharts }), explainChunkLoadError),
)

const OVERVIEW = graphql(
  `
    query Overview($project: ID!, $timeZone: String!, $concerns: String, $regressions: String) {
      project(id: $project) {
        description
        attention {
          state
          headline
          concerns(first: 6, after: $concerns) {
            ...Concerns
          }
        }
        regressions(first: 5, after: $regressions) {
          ...Regressions
        }
        agents {
          totalCount
        }
        prompts {
          totalCount
        }
        datasets {
          totalCount
        }
        profiles {
          totalCount
        }
        running: evaluationJobs(first: 10, status: RUNNING) {
          ...JobRows
        }
        waiting: evaluationJobs(first: 10, status: PENDING) {
          ...JobRows
        }
        evaluationJobs(first: 12) {
          totalCount
          nodes {
            ...JobRow
            needsFloor
          }
        }
        analytics(days: 14, timeZone: $timeZone) {
          days {
            date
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
  [JOB_ROW, JOB_ROWS, CONCERNS, REGRESSIONS],
)

type Project = NonNullable<ResultOf<typeof OVERVIEW>['project']>

const kinds = Object.keys(ARTIFACT_KIND_INFO) as ArtifactKindKey[]

const activeCount = ({ running, waiting }: Project) => running.totalCount + waiting.totalCount

const Counts = ({ project }: { project: Project }) => (
  <nav aria-label="Contents" className="card grid grid-cols-4 divide-x divide-line overflow-hidden">
    {kinds.map((kind) => {
      const { Icon, title } = ARTIFACT_KIND_INFO[kind]
      return (
        <ProjectLink
          key={kind}
          page="$kind"
          kind={kind}
          className="flex items-center gap-2 px-3 py-2.5 hover:bg-hover lg:px-4"
        >
          <Icon className="text-muted" /> {title}
          <span className="ml-auto text-lg font-semibold tabular-nums">{formatCount(project[kind].totalCount)}</span>
        </ProjectLink>
      )
    })}
  </nav>
)

function Dashboard({ project }: { project: Project }) {
  const [cursors, change] = useUrlState()
  const { attention, evaluationJobs, running, waiting, regressions, analytics } = project
  const active = [...running.nodes, ...waiting.nodes]
  const ended = evaluationJobs.nodes.filter((job) => !active.some(({ id }) => id === job.id))
  return (
    <>
      <StatusBanner {...STATE_LABELS[attention.state]} {...(attention.state === 'FAILED' && { word: 'Action needed' })}>
        {attention.headline}
      </StatusBanner>
      <Concerns
        concerns={attention.concerns}
        after={cursors.concerns}
        onPage={(after) => change({ concerns: after })}
      />
      <Section
        title={
          active.length > 0
            ? `Recent evaluations (${formatCount(activeCount(project))} under way)`
            : 'Recent evaluations'
        }
        aside={<ProjectLink page="evaluations">All {formatCount(evaluationJobs.totalCount)}</ProjectLink>}
      >
        <JobsTable jobs={[...active, ...ended.slice(0, 7)]} />
      </Section>
      <Regressions
        regressions={regressions}
        after={cursors.regressions}
        onPage={(after) => change({ regressions: after })}
      />
      <Suspense fallback={<div aria-busy className="card h-56" />}>
        <Charts jobs={evaluationJobs.nodes.toReversed()} days={analytics.days} />
      </Suspense>
      <Counts project={project} />
    </>
  )
}

export function OverviewPage() {
  const { id, name, canEdit } = useProject()
  const { timeZone } = Intl.DateTimeFormat().resolvedOptions()
  const [{ concerns, regressions }] = useUrlState()
  const read = usePageQuery(
    OVERVIEW,
    { project: id, timeZone, concerns, regressions },
    { isLive: ({ project }) => project !== null && activeCount(project) > 0 },
  )
  const [choseDemo, setChoseDemo] = useState(false)
  return (
    <QueryBoundary read={read}>
      {({ project }) => {
        if (!project) return <NotFound what="project" />
        const hasJobs = project.evaluationJobs.totalCount > 0
        const isBare = !hasJobs && (project.agents.totalCount === 0 || project.datasets.totalCount === 0)
        // A teammate's first job must not take away a form that is being filled in.
        const isBegun = !choseDemo && listUnsaved('page').length > listUnsaved('dialog').length
        if ((isBare && canEdit) || isBegun)
          return (
            <Suspense fallback={<Skeleton />}>
              <FirstRun
                offerDemo={kinds.every((kind) => project[kind].totalCount === 0)}
                onDemo={() => setChoseDemo(true)}
              />
            </Suspense>
          )
        return (
          <PageLayout title={name} about={project.description} actions={<StartJob look="primary" />}>
            {hasJobs ? (
              <Dashboard project={project} />
            ) : (
              <EmptyState icon={FlaskConical} title="Nothing has been measured yet" action={<StartJob />}>
                {canEdit
                  ? 'Run an agent on a dataset, and its result appears here.'
                  : 'Results appear here once a member of the team runs an evaluation.'}
              </EmptyState>
            )}
          </PageLayout>
        )
      }}
    </QueryBoundary>
  )
}
