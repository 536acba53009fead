import { FileText, FlaskConical, GitCompareArrows, Trophy, type LucideIcon } from 'lucide-react'
import { graphql, type Schema } from '../../api/graphql.ts'
import { useApiQuery } from '../../api/use-api-query.ts'
import { ARTIFACT_KIND_INFO } from '../../ui/artifacts/kinds.ts'
import { useDebounced } from '../../ui/hooks/use-debounced.ts'
import { useWorkspace } from '../../ui/navigation/workspace.ts'

const FIND = graphql(`
  query Find($project: ID!, $text: String!, $kinds: [SearchKind!], $first: Int) {
    project(id: $project) {
      search(text: $text, kinds: $kinds, first: $first) {
        totalCount
        nodes {
          id
          kind
          title
          detail
          at
        }
      }
    }
  }
`)

export const MAX_PALETTE_LENGTH = 200
const TYPING_MS = 100

const HIT_KINDS: Record<Schema<'SearchKind'>, { noun: string; Icon: LucideIcon }> = {
  AGENT: ARTIFACT_KIND_INFO.agents,
  PROMPT: ARTIFACT_KIND_INFO.prompts,
  DATASET: ARTIFACT_KIND_INFO.datasets,
  PROFILE: ARTIFACT_KIND_INFO.profiles,
  EVALUATION: { noun: 'job', Icon: FlaskConical },
  BENCHMARK: { noun: 'benchmark', Icon: Trophy },
  REGRESSION_CHECK: { noun: 'regression check', Icon: GitCompareArrows },
  REPORT: { noun: 'report', Icon: FileText },
}

const ARTIFACTS: Schema<'SearchKind'>[] = ['AGENT', 'PROMPT', 'DATASET', 'PROFILE']

/** The project's best matches once the typing pauses. Before any typing, its latest artifacts. */
export function useSearchHits(typed: string) {
  const { project } = useWorkspace()
  const text = useDebounced(typed, TYPING_MS)
  const { data, error, isBusy } = useApiQuery(
    FIND,
    { project: project?.id ?? '', text, ...(text ? { first: 20 } : { first: 5, kinds: ARTIFACTS }) },
    { pause: !project },
  )
  const found = data?.project?.search
  const hits = (found?.nodes ?? []).map(({ kind, ...hit }) => ({ ...HIT_KINDS[kind], ...hit }))
  return { hits, totalCount: found?.totalCount ?? 0, isCurrent: text === typed && !isBusy, error }
}
