import { Link, useParams } from '@tanstack/react-router'
import { FlaskConical } from 'lucide-react'
import { lazy } from 'react'
import { graphql, type ResultOf } from '../../api/graphql.ts'
import { explainChunkLoadError } from '../../api/fetch-server.ts'
import { usePageQuery } from '../../api/use-api-query.ts'
import { EraseDialog } from '../../ui/overlays/erase-dialog.tsx'
import { isPendingOrRunning, JOB_ROW } from '../../ui/jobs/job-state.ts'
import { JobsTable } from '../../ui/jobs/jobs-table.tsx'
import { explainRunnerNeed } from '../../ui/jobs/start/needs-runner.tsx'
import { StartJob } from '../../ui/jobs/start/start-job.tsx'
import { getArtifactKindKey, ARTIFACT_KIND_INFO } from '../../ui/artifacts/kinds.ts'
import { GraphButton } from '../../ui/navigation/links.tsx'
import { QueryBoundary } from '../../ui/layout/query-boundary.tsx'
import { EmptyState, NotFound, PageLayout } from '../../ui/layout/page.tsx'
import { Pager } from '../../ui/controls/pager.tsx'
import { Tag } from '../../ui/display/status.tsx'
import { Tabs } from '../../ui/layout/tabs.tsx'
import { useUrlState } from '../../ui/navigation/url-state.ts'
import { useProject } from '../../ui/navigation/workspace.ts'
import { ARTIFACT_SETTINGS, ArtifactSettings } from './artifact-settings.tsx'
import { NewVersion } from './new-version.tsx'
import { ArtifactSummary, ARTIFACT_STATUS } from './artifact-summary.tsx'
import { VERSION_DETAIL } from './version-query.ts'
import { VersionsTab } from './versions.tsx'

const Advice = lazy(() =>
  import('../../ui/diagnosis/advice.tsx').then((tab) => ({ default: tab.AdviceView }), explainChunkLoadError),
)
const AgentHealth = lazy(() =>
  import('./agent-health.tsx').then((tab) => ({ default: tab.AgentHealth }), explainChunkLoadError),
)
const History = lazy(() =>
  import('./history.tsx').then((tab) => ({ default: tab.ArtifactHistory }), explainChunkLoadError),
)

const ARTIFACT = graphql(
  `
    query Artifact($id: ID!, $version: ID!, $jobsAfter: String) {
      chosen: node(id: $version) {
        ...VersionDetail
      }
      node(id: $id) {
        ...ArtifactSettings
        ...Standing
        ... on Artifact {
          timeline {
            totalCount
          }
          distinctName
          isBehind
          versionCount
          evaluationJobs(after: $jobsAfter, first: 25) {
            totalCount
            pageInfo {
              hasNextPage
              endCursor
            }
            nodes {
              ...JobRow
            }
          }
          activeVersion {
            ...VersionDetail
          }
        }
      }
    }
  `,
  [VERSION_DETAIL, JOB_ROW, ARTIFACT_SETTINGS, ARTIFACT_STATUS],
)

type Data = ResultOf<typeof ARTIFACT>
type LoadedArtifact = Extract<Data['node'], { activeVersion: unknown }>

function ArtifactView({ artifact, chosen }: { artifact: LoadedArtifact; chosen: Data['chosen'] }) {
  const { params, canEdit, canAdminister } = useProject()
  const kind = getArtifactKindKey(artifact.id)
  const version = chosen && 'artifact' in chosen && chosen.artifact.id === artifact.id ? chosen : artifact.activeVersion
  const isOpen = canEdit && artifact.status === 'ACTIVE' && !artifact.deletedAt
  const jobs = artifact.evaluationJobs
  return (
    <PageLayout
      title={artifact.distinctName}
      heading={
        <>
          {artifact.distinctName}{' '}
          {artifact.__typename === 'Agent' && artifact.visibility === 'PRIVATE' && <Tag>Private</Tag>}{' '}
          {artifact.tags.map((tag) => (
            <Tag key={tag}>{tag}</Tag>
          ))}
        </>
      }
      parent={
        <Link to="/p/$org/$project/$kind" params={{ ...params, kind }} className="hover:text-ink">
          {ARTIFACT_KIND_INFO[kind].title}
        </Link>
      }
      about={artifact.description}
      actions={
        <>
          <GraphButton id={artifact.id} />
          {canAdminister && artifact.deletedAt && !artifact.erasedAt && (
            <EraseDialog id={artifact.id} noun={ARTIFACT_KIND_INFO[kind].noun} />
          )}
          {isOpen && (
            <>
              <NewVersion from={version} activeId={artifact.activeVersion.id} newest={artifact.versionCount} />
              <StartJob preset={{ versions: [version] }} whyLocal={explainRunnerNeed(version)} />
            </>
          )}
        </>
      }
    >
      {/* The key has it read again when a job starts or ends. */}
      <ArtifactSummary key={jobs.nodes.filter(isPendingOrRunning).length} artifact={artifact} />
      <Tabs
        tabs={[
          !artifact.erasedAt && {
            key: 'versions',
            title: 'Versions',
            count: artifact.versionCount,
            content: <VersionsTab version={version} active={artifact.activeVersion} canPromote={isOpen} />,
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
                <EmptyState icon={FlaskConical} title="No evaluation yet">
                  Run one with this {ARTIFACT_KIND_INFO[kind].noun}, and it appears here.
                </EmptyState>
              ),
          },
          artifact.__typename === 'Agent' &&
            !artifact.erasedAt && {
              key: 'health',
              title: 'Health',
              content: <AgentHealth id={artifact.id} canCheck={isOpen} />,
            },
          (kind === 'agents' || kind === 'prompts') &&
            !artifact.deletedAt && { key: 'advice', title: 'Advice', content: <Advice subject={artifact.id} /> },
          {
            key: 'history',
            title: 'History',
            count: artifact.timeline.totalCount,
            content: <History {...artifact} />,
          },
          !artifact.deletedAt && {
            key: 'settings',
            title: canEdit ? 'Settings' : 'About',
            content: <ArtifactSettings artifact={artifact} />,
          },
        ]}
      />
    </PageLayout>
  )
}

export function ArtifactPage() {
  const { id } = useParams({ from: '/app/p/$org/$project/$kind/$id' })
  const [{ version = '', tab, after }] = useUrlState()
  const variables = { id, version, jobsAfter: tab === 'evaluations' ? after : undefined }
  const read = usePageQuery(ARTIFACT, variables, {
    isLive: ({ node }) =>
      node !== null && 'activeVersion' in node && node.evaluationJobs.nodes.some(isPendingOrRunning),
  })
  return (
    <QueryBoundary read={read}>
      {({ node, chosen }) =>
        node && 'activeVersion' in node ? <ArtifactView artifact={node} chosen={chosen} /> : <NotFound what="page" />
      }
    </QueryBoundary>
  )
}
