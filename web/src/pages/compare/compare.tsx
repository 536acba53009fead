import { useNavigate, useParams } from '@tanstack/react-router'
import { ArrowLeftRight, GitCompareArrows } from 'lucide-react'
import { graphql, type FragmentOf, type ResultOf } from '../../api/graphql.ts'
import { usePageRead } from '../../api/use-read.ts'
import { buttonClass } from '../../ui/button.tsx'
import { JobPicker } from '../../ui/jobs/job-picker.tsx'
import { CompareLink, JobLink, VERSION_REF, VersionLink, VersionName } from '../../ui/links.tsx'
import { Loaded } from '../../ui/loaded.tsx'
import { Empty, Missing, Page } from '../../ui/page.tsx'
import { Tag } from '../../ui/state.tsx'
import { Time } from '../../ui/text.tsx'
import { useUrlState } from '../../ui/url-state.ts'
import { SaveCheck } from './check-form.tsx'
import { COMPARISON, isMoving, SIDE, type Comparison } from './comparison.ts'
import { Findings } from './findings.tsx'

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

const comparisonIn = (data: Data) => data.comparison ?? data.evaluationJob?.comparison ?? undefined

const HEADING_LINK = 'hover:text-accent hover:underline'

/** Tells the two jobs apart when they ran one version of the agent. */
const Ran = ({ side, promptVersion, createdAt }: FragmentOf<typeof SIDE> & { side: string }) => (
  <span>
    {side}: <Time at={createdAt} />
    {promptVersion && (
      <>
        , with <VersionLink version={promptVersion} className="text-ink" />
      </>
    )}
  </span>
)

function CompareView({
  job,
  comparison,
}: {
  job: NonNullable<Data['evaluationJob']>
  comparison: Comparison | undefined
}) {
  const navigate = useNavigate()
  const { agentVersion, datasetVersion } = job
  const baseline = comparison?.baseline
  return (
    <Page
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
            <Ran side="Candidate" {...job} />
            <Ran side="Baseline" {...baseline.job} />
          </div>
        )
      }
      actions={
        <>
          <JobPicker
            aria-label="Baseline"
            className="w-80"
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
        <Findings comparison={comparison} />
      ) : (
        <Empty icon={GitCompareArrows} title="Choose a job to compare with">
          This job's gate has no baseline. Pick one above, and Forge pairs their items and says whether the change is
          real.
        </Empty>
      )}
    </Page>
  )
}

export function ComparePage() {
  const { id } = useParams({ from: '/app/p/$org/$project/compare/$id' })
  const [{ against }] = useUrlState()
  const isLive = (data: Data) => [comparisonIn(data)].some((comparison) => comparison && isMoving(comparison))
  const read = usePageRead(COMPARE, { id, against: against ?? '', isChosen: against !== undefined }, { isLive })
  return (
    <Loaded read={read}>
      {(data) =>
        data.evaluationJob ? (
          <CompareView job={data.evaluationJob} comparison={comparisonIn(data)} />
        ) : (
          <Missing what="evaluation" />
        )
      }
    </Loaded>
  )
}
