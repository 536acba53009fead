import { Navigate, useParams } from '@tanstack/react-router'
import { useApiQuery } from '../../api/use-api-query.ts'
import { getArtifactKindKey } from '../../ui/artifacts/kinds.ts'
import { QueryBoundary } from '../../ui/layout/query-boundary.tsx'
import { NotFound } from '../../ui/layout/page.tsx'
import { toProjectPath, type ProjectPage } from '../../ui/navigation/links.tsx'
import { useUrlState, type UrlState } from '../../ui/navigation/url-state.ts'
import { toRouteParams, useWorkspace, type WorkspaceProject } from '../../ui/navigation/workspace.ts'
import { LOCATE, type LocatedNode } from './locate-query.ts'

type Located = { id: string; project: WorkspaceProject }

function toPage(page: ProjectPage, { id, project }: Located, search: UrlState = {}) {
  const params = { ...toRouteParams(project), kind: getArtifactKindKey(id), id }
  return <Navigate replace to={toProjectPath(page)} params={params} search={search} />
}

/** The project, artifact, provider or job that a view is about. A version stands for its artifact. */
function findViewSubject(node: LocatedNode): Located | undefined {
  if (node.__typename === 'Project') return { id: node.id, project: node }
  if ('artifact' in node) return node.artifact
  return 'project' in node ? node : undefined
}

/** Another page about an id than its own, if it has that view. */
function redirectToView(node: LocatedNode, view: string | undefined) {
  const subject = findViewSubject(node)
  if (!subject) return undefined
  if (view === 'investigation' && node.__typename === 'EvaluationJob')
    return toPage('evaluations/$id/investigation', node)
  if (view === 'graph') return toPage('graph', subject, { around: subject.id })
  if (view !== 'advisor') return undefined
  const id =
    node.__typename === 'EvaluationJob'
      ? node.agentVersion.artifact.id
      : node.__typename === 'PromptVersion'
        ? node.id
        : subject.id
  // The advisors look at agents and prompts. For anything else, the page is the whole project's.
  const item = getArtifactKindKey(id) === 'agents' || getArtifactKindKey(id) === 'prompts' ? id : undefined
  return toPage('advisor', subject, { item })
}

function redirectToPage(node: LocatedNode, { against, tab }: UrlState, current: WorkspaceProject | undefined) {
  const { id } = node
  if (node.__typename === 'Pattern' && current) return toPage('patterns', { id, project: current }, { item: id })
  if (node.__typename === 'Organization') return <Navigate replace to="/o/$org" params={{ org: node.slug }} />
  if (node.__typename === 'Project') return <Navigate replace to="/p/$org/$project" params={toRouteParams(node)} />
  if (node.__typename === 'Provider') return toPage('providers/$id', node)
  if (node.__typename === 'Benchmark') return toPage('benchmarks/$id', node)
  if (node.__typename === 'RegressionCheck') return toPage('checks/$id', node)
  if (node.__typename === 'Report') return toPage('reports', node, { item: id })
  if (node.__typename === 'EvaluationJob')
    return against ? toPage('compare/$id', node, { against }) : toPage('evaluations/$id', node)
  if (node.__typename === 'Run') return toPage('evaluations/$id', node.job, { run: id })
  if (node.__typename === 'DatasetItem')
    return toPage('$kind/$id', node.version.artifact, { version: node.version.id, item: id })
  if (node.__typename === 'Model') return toPage('graph', node, { around: id })
  if ('source' in node) return toPage('record/$id', { id, project: node.source.project })
  if ('about' in node) return toPage('record/$id', { id, project: node.about.project })
  if ('artifact' in node) return toPage('$kind/$id', node.artifact, { version: id })
  return 'project' in node ? toPage('$kind/$id', node, { tab }) : undefined
}

/** `/open/ID` leads to the page of any id. */
export function OpenIdPage() {
  const { id } = useParams({ from: '/app/open/$id' })
  const [state] = useUrlState()
  const { project } = useWorkspace()
  return (
    <QueryBoundary read={useApiQuery(LOCATE, { id })}>
      {({ node }) =>
        (node && (redirectToView(node, state.view) ?? redirectToPage(node, state, project))) ?? <NotFound what="page" />
      }
    </QueryBoundary>
  )
}
