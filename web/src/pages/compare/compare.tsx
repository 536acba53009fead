import { describePooledJobs } from '@broks-forge/sdk/comparison-wording'
import { useNavigate, useParams } from '@tanstack/react-router'
import { ArrowLeftRight, GitCompareArrows } from 'lucide-react'
import { graphql, type FragmentOf, type ResultOf } from '../../api/graphql.ts'
import { usePageQuery } from '../../api/use-api-query.ts'
import { buttonClass } from '../../ui/controls/button.tsx'
import { JobPicker } from '../../ui/jobs/picker/job-picker.tsx'
import { CompareLink, JobLink, VERSION_REF, VersionLink, VersionName } from '../../ui/navigation/links.tsx'
import { QueryBoundary } from '../../ui/layout/query-boundary.tsx'
import { EmptyState, NotFound, PageLayout } from '../../ui/layout/page.tsx'
import { Tag } from '../../ui/display/status.tsx'
import { RelativeTime } from '../../ui/display/text.tsx'
import { useUrlState } from '../../ui/navigation/url-state.ts'
import { SaveCheck } from './check-form.tsx'
import { COMPARISON, hasActiveJob, SIDE, type ComparisonData } from './comparison.ts'
import { ComparisonView } from './findings.tsx'

const COMPARE = graphql(
  `
    query Compare($id: ID!, $against: ID!, $isChosen: Boolean!) {
      comparison(baseline: $against, candidate: $id) @include(if: $isChosen) {
        ...Comparison
      }
      evaluationJob(id: $id) {
        ...Side
        datasetVersion {
          ...VersionRef
        }
        comparison @skip(if: $isChosen) {
          ...Comparison
        }
      }
    }
  `,
  [COMPARISON, SIDE, VERSION_REF],
)

type Data = ResultOf<typeof COMPARE>
type Job = NonNullable<Data['evaluationJob']>

const getComparison = (data: Data) => data.comparison ?? data.evaluationJob?.comparison ?? undefined

const HEADING_LINK = 'hover:text-accent hover:underline'

/** Tells the two jobs apart when they ran one version of the agent. */
const JobCaption = ({ side, promptVersion, createdAt }: FragmentOf<typeof SIDE> & { side: string }) => (
  <span>
    {side}: <RelativeTime at={createdAt} />
    {promptVersion && (
      <>
        , with <VersionLink version={promptVersion} className="text-ink" />
      </>
    )}
  </span>
)

function CompareView({ job, comparison }: { job: Job; comparison: ComparisonData | undefined }) {
  const navigate = useNavigate()
  const { agentVersion, datasetVersion } = job
  const baseline = comparison?.baseline
  return (
    <PageLayout
      title={`${agentVersion.artifact.name} v${agentVersion.number} against ${baseline?.name ?? 'a baseline'}`}
      parent={`Compare, on ${datasetVersion.artifact.name} v${datasetVersion.number}`}
      heading={
        <>
          <JobLink id={job.id} className={HEADING_LINK}>
            {agentVersion.artifact.name} <VersionName {...agentVersion} />
          </JobLink>
          {baseline && <span className="font-normal text-muted">against</span>}
          {baseline?.job && (
            <JobLink id={baseline.id} className={HEADING_LINK}>
              {baseline.job.agentVersion.artifact.name} <VersionName {...baseline.job.agentVersion} />
            </JobLink>
          )}
          {baseline?.isImported && (
            <>
              {baseline.name} <Tag>Imported from {baseline.fileName}</Tag>
            </>
          )}
          {comparison?.stoppedEarly && <Tag>Stopped early</Tag>}
        </>
      }
      about={
        baseline?.job && (
          <div className="flex flex-wrap gap-x-4">
            <JobCaption side="Candidate" {...job} />
            <JobCaption side="Baseline" {...baseline.job} />
            {baseline.pooledJobs.length > 0 && (
              <span className="-ml-3">{describePooledJobs(baseline.pooledJobs.length, baseline.trials)}</span>
            )}
          </div>
        )
      }
      actions={
        <>
          <JobPicker
            aria-label="Baseline"
            className="w-80 max-w-full"
            value={baseline?.id}
            placeholder={baseline?.name ?? 'Choose a baseline'}
            agent={agentVersion.artifact.id}
            without={job.id}
            choose={(against) => void navigate({ to: '.', search: { against } })}
          />
          {comparison && baseline?.job && (
            <>
              <CompareLink id={baseline.id} against={job.id} className={buttonClass()}>
                <ArrowLeftRight /> Swap
              </CompareLink>
              <SaveCheck preset={{ baseline, candidate: job, rules: comparison.rules }}>Save as a check</SaveCheck>
            </>
          )}
        </>
      }
    >
      {comparison ? (
        <ComparisonView comparison={comparison} />
      ) : (
        <EmptyState icon={GitCompareArrows} title="Choose a job to compare with">
          This job's gate has no baseline. Pick one above, and Forge pairs their items and says whether the change is
          real.
        </EmptyState>
      )}
    </PageLayout>
  )
}

export function ComparePage() {
  const { id } = useParams({ from: '/app/p/$org/$project/compare/$id' })
  const [{ against }] = useUrlState()
  const isLive = (data: Data) => [getComparison(data)].some((comparison) => comparison && hasActiveJob(comparison))
  const read = usePageQuery(COMPARE, { id, against: against ?? '', isChosen: against !== undefined }, { isLive })
  return (
    <QueryBoundary read={read}>
      {(data) =>
        data.evaluationJob ? (
          <CompareView job={data.evaluationJob} comparison={getComparison(data)} />
        ) : (
          <NotFound what="evaluation" />
        )
      }
    </QueryBoundary>
  )
}
