import { useNavigate, useParams } from '@tanstack/react-router'
import { ArrowLeftRight, GitCompareArrows } from 'lucide-react'
import { graphql, type ResultOf } from '../../api/graphql.ts'
import { usePageRead } from '../../api/use-read.ts'
import { buttonClass } from '../../ui/button.tsx'
import { choiceText, useJobChoices } from '../../ui/jobs/job-choices.ts'
import { CompareLink, JobLink, VersionName } from '../../ui/links.tsx'
import { Empty, Loaded, Missing, Page } from '../../ui/page.tsx'
import { Tag } from '../../ui/state.tsx'
import { useUrlState } from '../../ui/url-state.ts'
import { SaveCheck } from './check-form.tsx'
import { COMPARISON, isMoving, type Comparison } from './comparison.ts'
import { Findings } from './findings.tsx'

const COMPARE = graphql(
  `
    query Compare($id: ID!, $against: ID!, $isChosen: Boolean!) {
      comparison(baseline: $against, candidate: $id) @include(if: $isChosen) {
        ...Comparison
      }
      evaluationJob(id: $id) {
        id
        agentVersion {
          number
          label
          artifact {
            name
          }
        }
        datasetVersion {
          number
          artifact {
            name
          }
        }
        comparison @skip(if: $isChosen) {
          ...Comparison
        }
      }
    }
  `,
  [COMPARISON],
)

type Data = ResultOf<typeof COMPARE>

const comparisonIn = (data: Data) => data.comparison ?? data.evaluationJob?.comparison ?? undefined

function BaselineSelect({ id, baseline }: { id: string; baseline: Comparison['baseline'] | undefined }) {
  const navigate = useNavigate()
  const { jobs = [], hint } = useJobChoices()
  return (
    <select
      aria-label="Baseline"
      title={hint}
      className="control w-80"
      value={baseline?.id ?? ''}
      onChange={({ target }) => void navigate({ to: '.', search: { against: target.value } })}
    >
      {!jobs.some((job) => job.id === baseline?.id) && (
        <option value={baseline?.id ?? ''}>{baseline?.name ?? 'Choose a baseline'}</option>
      )}
      {jobs
        .filter((job) => job.id !== id || job.id === baseline?.id)
        .map((job) => (
          <option key={job.id} value={job.id}>
            {choiceText(job)}
          </option>
        ))}
    </select>
  )
}

const HEADING_LINK = 'hover:text-accent hover:underline'

function ComparePage({
  job,
  comparison,
}: {
  job: NonNullable<Data['evaluationJob']>
  comparison: Comparison | undefined
}) {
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
      actions={
        <>
          <BaselineSelect id={job.id} baseline={baseline} />
          {baseline?.job && (
            <>
              <CompareLink id={baseline.id} against={job.id} className={buttonClass()}>
                <ArrowLeftRight /> Swap
              </CompareLink>
              <SaveCheck preset={{ baseline, candidate: job }}>Save as a check</SaveCheck>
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

export function Compare() {
  const { id } = useParams({ from: '/app/p/$org/$project/compare/$id' })
  const [{ against }] = useUrlState()
  const isLive = (data: Data) => [comparisonIn(data)].some((comparison) => comparison && isMoving(comparison))
  const read = usePageRead(COMPARE, { id, against: against ?? '', isChosen: against !== undefined }, { isLive })
  return (
    <Loaded read={read}>
      {(data) =>
        data.evaluationJob ? (
          <ComparePage job={data.evaluationJob} comparison={comparisonIn(data)} />
        ) : (
          <Missing what="evaluation" />
        )
      }
    </Loaded>
  )
}
