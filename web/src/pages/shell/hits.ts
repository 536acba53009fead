import { FileText, FlaskConical, GitCompareArrows, Trophy, type LucideIcon } from 'lucide-react'
import { graphql, type Schema } from '../../api/graphql.ts'
import { useRead } from '../../api/use-read.ts'
import { KINDS } from '../../ui/kinds.ts'
import { usePaused } from '../../ui/use-paused.ts'
import { useWorkspace } from '../../ui/workspace.ts'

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

export const MAX_SEARCH_LENGTH = 200
const TYPING_MS = 100

const LOOKS: Record<Schema<'SearchKind'>, { noun: string; Icon: LucideIcon }> = {
  AGENT: KINDS.agents,
  PROMPT: KINDS.prompts,
  DATASET: KINDS.datasets,
  PROFILE: KINDS.profiles,
  EVALUATION: { noun: 'job', Icon: FlaskConical },
  BENCHMARK: { noun: 'benchmark', Icon: Trophy },
  REGRESSION_CHECK: { noun: 'regression check', Icon: GitCompareArrows },
  REPORT: { noun: 'report', Icon: FileText },
}

const ARTIFACTS: Schema<'SearchKind'>[] = ['AGENT', 'PROMPT', 'DATASET', 'PROFILE']

/** The project's best matches once the typing pauses. Before any typing, its latest artifacts. */
export function useHits(typed: string) {
  const { project } = useWorkspace()
  const text = usePaused(typed, TYPING_MS)
  const { data, error, isBusy } = useRead(
    FIND,
    { project: project?.id ?? '', text, ...(text ? { first: 20 } : { first: 5, kinds: ARTIFACTS }) },
    { pause: !project },
  )
  const found = data?.project?.search
  return {
    hits: found?.nodes.map(({ kind, ...hit }) => ({ ...hit, noun: LOOKS[kind].noun, Icon: LOOKS[kind].Icon })) ?? [],
    totalCount: found?.totalCount ?? 0,
    isCurrent: text === typed && !isBusy,
    error,
  }
}
