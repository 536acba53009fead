import { Link, useParams } from '@tanstack/react-router'
import { FlaskConical } from 'lucide-react'
import { graphql, type ResultOf } from '../../api/graphql.ts'
import { usePageRead } from '../../api/use-read.ts'
import { buttonClass } from '../../ui/button.tsx'
import { isActive, JOB_ROW, sentenceOf, stateOf } from '../../ui/jobs/job-state.ts'
import { JobsTable } from '../../ui/jobs/jobs-table.tsx'
import { StartJob } from '../../ui/jobs/start-job.tsx'
import { kindOf, KINDS } from '../../ui/kinds.ts'
import { JobLink } from '../../ui/links.tsx'
import { Empty, Loaded, Missing, Page } from '../../ui/page.tsx'
import { Tag, Verdict } from '../../ui/state.tsx'
import { Pager } from '../../ui/table.tsx'
import { Tabs } from '../../ui/tabs.tsx'
import { useUrlState } from '../../ui/url-state.ts'
import { useProject } from '../../ui/workspace.ts'
import { AgentHealth } from './agent-health.tsx'
import { ARTIFACT_SETTINGS, ArtifactSettings } from './artifact-settings.tsx'
import { NewVersion } from './new-artifact.tsx'
import { POINTER_LOG, PointerLog } from './pointer-log.tsx'
import { VERSION } from './version-query.ts'
import { Versions } from './versions.tsx'

const JOBS = graphql(
  `
    fragment Jobs on EvaluationJobConnection {
      totalCount
      pageInfo {
        hasNextPage
        endCursor
      }
      nodes {
        ...JobRow
      }
    }
  `,
  [JOB_ROW],
)

const ARTIFACT = graphql(
  `
    query Artifact($id: ID!, $version: ID!, $jobsAfter: String, $logAfter: String) {
      chosen: node(id: $version) {
        ...VersionDetail
      }
      node(id: $id) {
        ...ArtifactSettings
        ... on Artifact {
          pointerLog(after: $logAfter) {
            ...PointerLog
          }
          versionCount
          evaluationJobs(after: $jobsAfter, first: 25) {
            ...Jobs
          }
          activeVersion {
            ...VersionDetail
            evaluationJobs(first: 1) {
              ...Jobs
            }
          }
        }
      }
    }
  `,
  [VERSION, JOBS, ARTIFACT_SETTINGS, POINTER_LOG],
)

type Data = ResultOf<typeof ARTIFACT>
type Found = Extract<Data['node'], { activeVersion: unknown }>

function Standing({ artifact }: { artifact: Found }) {
  const { number, evaluationJobs } = artifact.activeVersion
  const [job] = evaluationJobs.nodes
  if (artifact.deletedAt)
    return (
      <Verdict tone="unknown" word="Deleted">
        It is kept only for the jobs that pinned it.
      </Verdict>
    )
  if (artifact.status === 'ARCHIVED')
    return (
      <Verdict tone="unknown" word="Archived">
        It takes no new version or job until it is restored under Settings.
      </Verdict>
    )
  if (!job)
    return (
      <Verdict tone="unknown" word="Not measured">
        v{number} is active, and no job has used it yet.
      </Verdict>
    )
  const other =
    artifact.__typename === 'Agent'
      ? `on ${job.datasetVersion.artifact.name}`
      : `with ${job.agentVersion.artifact.name} v${job.agentVersion.number}`
  return (
    <Verdict
      {...stateOf(job)}
      action={
        <JobLink id={job.id} className={buttonClass()}>
          Open
        </JobLink>
      }
    >
      v{number} is active, and last ran {other}. {sentenceOf(job)}
    </Verdict>
  )
}

function ArtifactPage({ artifact, chosen }: { artifact: Found; chosen: Data['chosen'] }) {
  const { params, canEdit } = useProject()
  const kind = kindOf(artifact.id)
  const version = chosen && 'artifact' in chosen && chosen.artifact.id === artifact.id ? chosen : artifact.activeVersion
  const isOpen = canEdit && artifact.status === 'ACTIVE' && !artifact.deletedAt
  const jobs = artifact.evaluationJobs
  return (
    <Page
      title={artifact.name}
      heading={
        <>
          {artifact.name} {artifact.__typename === 'Agent' && artifact.visibility === 'PRIVATE' && <Tag>Private</Tag>}{' '}
          {artifact.tags.map((tag) => (
            <Tag key={tag}>{tag}</Tag>
          ))}
        </>
      }
      parent={
        <Link to="/p/$org/$project/$kind" params={{ ...params, kind }} className="hover:text-ink">
          {KINDS[kind].title}
        </Link>
      }
      about={artifact.description}
      actions={
        isOpen && (
          <>
            <NewVersion from={version} newest={artifact.versionCount} />
            <StartJob look="primary" preset={{ versions: [version] }} />
          </>
        )
      }
    >
      <Standing artifact={artifact} />
      <Tabs
        tabs={[
          {
            key: 'versions',
            title: 'Versions',
            count: artifact.versionCount,
            content: <Versions version={version} active={artifact.activeVersion} canPromote={isOpen} />,
          },
          {
            key: 'evaluations',
            title: 'Evaluations',
            count: jobs.totalCount,
            content:
              jobs.totalCount > 0 ? (
                <>
                  <JobsTable jobs={jobs.nodes} />
                  <Pager list={jobs} />
                </>
              ) : (
                <Empty icon={FlaskConical} title="No evaluation yet">
                  Run one with this {KINDS[kind].noun}, and it appears here.
                </Empty>
              ),
          },
          artifact.__typename === 'Agent' && {
            key: 'health',
            title: 'Health',
            content: <AgentHealth id={artifact.id} canCheck={isOpen} />,
          },
          {
            key: 'history',
            title: 'History',
            count: artifact.pointerLog.totalCount,
            content: <PointerLog artifactId={artifact.id} log={artifact.pointerLog} />,
          },
          !artifact.deletedAt && {
            key: 'settings',
            title: canEdit ? 'Settings' : 'About',
            content: <ArtifactSettings artifact={artifact} />,
          },
        ]}
      />
    </Page>
  )
}

export function Artifact() {
  const { id } = useParams({ from: '/app/p/$org/$project/$kind/$id' })
  const [{ version = '', tab, after }] = useUrlState()
  const variables = {
    id,
    version,
    jobsAfter: tab === 'evaluations' ? after : undefined,
    logAfter: tab === 'history' ? after : undefined,
  }
  const read = usePageRead(ARTIFACT, variables, {
    isLive: ({ node }) => node !== null && 'activeVersion' in node && node.evaluationJobs.nodes.some(isActive),
  })
  return (
    <Loaded read={read}>
      {({ node, chosen }) =>
        node && 'activeVersion' in node ? <ArtifactPage artifact={node} chosen={chosen} /> : <Missing what="page" />
      }
    </Loaded>
  )
}
