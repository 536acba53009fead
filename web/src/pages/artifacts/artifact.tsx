import { Link, useParams } from '@tanstack/react-router'
import { FlaskConical } from 'lucide-react'
import { lazy } from 'react'
import { graphql, type ResultOf } from '../../api/graphql.ts'
import { explainMissingScript } from '../../api/reach.ts'
import { usePageRead } from '../../api/use-read.ts'
import { Erase } from '../../ui/erase.tsx'
import { isActive, JOB_ROW } from '../../ui/jobs/job-state.ts'
import { JobsTable } from '../../ui/jobs/jobs-table.tsx'
import { StartJob } from '../../ui/jobs/start-job.tsx'
import { kindOf, KINDS } from '../../ui/kinds.ts'
import { GraphButton } from '../../ui/links.tsx'
import { Loaded } from '../../ui/loaded.tsx'
import { Empty, Missing, Page } from '../../ui/page.tsx'
import { Pager } from '../../ui/pager.tsx'
import { Tag } from '../../ui/state.tsx'
import { Tabs } from '../../ui/tabs.tsx'
import { useUrlState } from '../../ui/url-state.ts'
import { useProject } from '../../ui/workspace.ts'
import { ARTIFACT_SETTINGS, ArtifactSettings } from './artifact-settings.tsx'
import { NewVersion } from './new-artifact.tsx'
import { Standing, STANDING } from './standing.tsx'
import { VERSION } from './version-query.ts'
import { Versions } from './versions.tsx'

const Advice = lazy(() => import('../../ui/advice.tsx').then((tab) => ({ default: tab.Advice }), explainMissingScript))
const AgentHealth = lazy(() =>
  import('./agent-health.tsx').then((tab) => ({ default: tab.AgentHealth }), explainMissingScript),
)
const History = lazy(() => import('./history.tsx').then((tab) => ({ default: tab.History }), explainMissingScript))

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
  [VERSION, JOB_ROW, ARTIFACT_SETTINGS, STANDING],
)

type Data = ResultOf<typeof ARTIFACT>
type Found = Extract<Data['node'], { activeVersion: unknown }>

function ArtifactView({ artifact, chosen }: { artifact: Found; chosen: Data['chosen'] }) {
  const { params, canEdit, canAdminister } = useProject()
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
        <>
          <GraphButton id={artifact.id} />
          {canAdminister && artifact.deletedAt && !artifact.erasedAt && (
            <Erase id={artifact.id} noun={KINDS[kind].noun} />
          )}
          {isOpen && (
            <>
              <NewVersion from={version} activeId={artifact.activeVersion.id} newest={artifact.versionCount} />
              <StartJob look="primary" preset={{ versions: [version] }} />
            </>
          )}
        </>
      }
    >
      <Standing artifact={artifact} />
      <Tabs
        tabs={[
          !artifact.erasedAt && {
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
    </Page>
  )
}

export function ArtifactPage() {
  const { id } = useParams({ from: '/app/p/$org/$project/$kind/$id' })
  const [{ version = '', tab, after }] = useUrlState()
  const variables = { id, version, jobsAfter: tab === 'evaluations' ? after : undefined }
  const read = usePageRead(ARTIFACT, variables, {
    isLive: ({ node }) => node !== null && 'activeVersion' in node && node.evaluationJobs.nodes.some(isActive),
  })
  return (
    <Loaded read={read}>
      {({ node, chosen }) =>
        node && 'activeVersion' in node ? <ArtifactView artifact={node} chosen={chosen} /> : <Missing what="page" />
      }
    </Loaded>
  )
}
