import { Navigate, useParams } from '@tanstack/react-router'
import { type ResultOf } from '../../api/graphql.ts'
import { useApiQuery } from '../../api/use-api-query.ts'
import { getArtifactKindKey } from '../../ui/artifacts/kinds.ts'
import { QueryBoundary } from '../../ui/layout/query-boundary.tsx'
import { NotFound } from '../../ui/layout/page.tsx'
import { useUrlState, type UrlState } from '../../ui/navigation/url-state.ts'
import { toRouteParams, useWorkspace, type WorkspaceProject } from '../../ui/navigation/workspace.ts'
import { LOCATE, type LocatedNode } from './locate-query.ts'

type Located = { id: string; project: WorkspaceProject }

const toArtifact = ({ id, project }: Located, search: UrlState = {}) => (
  <Navigate
    replace
    to="/p/$org/$project/$kind/$id"
    params={{ ...toRouteParams(project), kind: getArtifactKindKey(id), id }}
    search={search}
  />
)

/** The pages that take an id. */
const PAGES = {
  Provider: '/p/$org/$project/providers/$id',
  Benchmark: '/p/$org/$project/benchmarks/$id',
  RegressionCheck: '/p/$org/$project/checks/$id',
  EvaluationJob: '/p/$org/$project/evaluations/$id',
  Comparison: '/p/$org/$project/compare/$id',
  Investigation: '/p/$org/$project/evaluations/$id/investigation',
  Record: '/p/$org/$project/record/$id',
} as const

const toPage = (page: keyof typeof PAGES, { id, project }: Located, search: UrlState = {}) => (
  <Navigate replace to={PAGES[page]} params={{ ...toRouteParams(project), id }} search={search} />
)

/** The project, artifact, provider or job that a view is about. A version stands for its artifact. */
function findViewSubject(node: LocatedNode): Located | undefined {
  if (node.__typename === 'Project') return { id: node.id, project: node }
  if ('artifact' in node) return node.artifact
  return 'project' in node ? node : undefined
}

/** Another page about an id than its own, if it has that view. */
function redirectToView(node: LocatedNode | null, view: string | undefined) {
  const subject = node && findViewSubject(node)
  if (!node || !subject) return undefined
  const params = toRouteParams(subject.project)
  if (view === 'investigation' && node.__typename === 'EvaluationJob') return toPage('Investigation', node)
  if (view === 'graph')
    return <Navigate replace to="/p/$org/$project/graph" params={params} search={{ around: subject.id }} />
  if (view !== 'advisor') return undefined
  const id =
    node.__typename === 'EvaluationJob'
      ? node.agentVersion.artifact.id
      : node.__typename === 'PromptVersion'
        ? node.id
        : subject.id
  // The advisors look at agents and prompts. For anything else, the page is the whole project's.
  const item = getArtifactKindKey(id) === 'agents' || getArtifactKindKey(id) === 'prompts' ? id : undefined
  return <Navigate replace to="/p/$org/$project/advisor" params={params} search={{ item }} />
}

function redirectToPage(
  { node }: ResultOf<typeof LOCATE>,
  { against, tab }: UrlState,
  current: WorkspaceProject | undefined,
) {
  if (node?.__typename === 'Pattern' && current)
    return (
      <Navigate replace to="/p/$org/$project/patterns" params={toRouteParams(current)} search={{ item: node.id }} />
    )
  if (node?.__typename === 'Organization') return <Navigate replace to="/o/$org" params={{ org: node.slug }} />
  if (node?.__typename === 'Project') return <Navigate replace to="/p/$org/$project" params={toRouteParams(node)} />
  if (node?.__typename === 'Provider' || node?.__typename === 'Benchmark' || node?.__typename === 'RegressionCheck')
    return toPage(node.__typename, node)
  if (node?.__typename === 'Report')
    return (
      <Navigate replace to="/p/$org/$project/reports" params={toRouteParams(node.project)} search={{ item: node.id }} />
    )
  if (node?.__typename === 'EvaluationJob')
    return toPage(against ? 'Comparison' : 'EvaluationJob', node, { against: against || undefined })
  if (node?.__typename === 'Run') return toPage('EvaluationJob', node.job, { run: node.id })
  if (node?.__typename === 'DatasetItem')
    return toArtifact(node.version.artifact, { version: node.version.id, item: node.id })
  if (node?.__typename === 'Model')
    return (
      <Navigate replace to="/p/$org/$project/graph" params={toRouteParams(node.project)} search={{ around: node.id }} />
    )
  if (node && 'source' in node) return toPage('Record', { id: node.id, project: node.source.project })
  if (node && 'about' in node) return toPage('Record', { id: node.id, project: node.about.project })
  if (node && 'artifact' in node) return toArtifact(node.artifact, { version: node.id })
  return node && 'project' in node ? toArtifact(node, { tab }) : <NotFound what="page" />
}

/** `/open/ID` leads to the page of any id. */
export function OpenIdPage() {
  const { id } = useParams({ from: '/app/open/$id' })
  const [state] = useUrlState()
  const { project } = useWorkspace()
  return (
    <QueryBoundary read={useApiQuery(LOCATE, { id })}>
      {(data) => redirectToView(data.node, state.view) ?? redirectToPage(data, state, project)}
    </QueryBoundary>
  )
}
