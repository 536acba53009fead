import { BookOpen } from 'lucide-react'
import { graphql } from '../../api/graphql.ts'
import { usePageQuery } from '../../api/use-api-query.ts'
import { KNOWLEDGE, KnowledgeFacts } from '../../ui/record/knowledge.tsx'
import { QueryBoundary } from '../../ui/layout/query-boundary.tsx'
import { EmptyState } from '../../ui/layout/page.tsx'
import { Pager } from '../../ui/controls/pager.tsx'
import { Provenance } from '../../ui/record/provenance.tsx'
import { ReferenceLink } from '../../ui/record/reference.tsx'
import { Tag } from '../../ui/display/status.tsx'
import { RelativeTime } from '../../ui/display/text.tsx'
import { useUrlState } from '../../ui/navigation/url-state.ts'
import { useProject } from '../../ui/navigation/workspace.ts'

const LIST = graphql(
  `
    query KnowledgeList($project: ID!, $text: String, $after: String) {
      registry(project: $project, kinds: [KNOWLEDGE], text: $text, first: 20, after: $after) {
        totalCount
        pageInfo {
          hasNextPage
          endCursor
        }
        nodes {
          id
          kind
          title
          state
          at
          artifact {
            __typename
            knowledge {
              ...Knowledge
            }
          }
        }
      }
    }
  `,
  [KNOWLEDGE],
)

export function KnowledgeList() {
  const [{ q, after }] = useUrlState()
  const read = usePageQuery(LIST, { project: useProject().id, text: q, after })
  return (
    <QueryBoundary read={read}>
      {({ registry }) =>
        registry.totalCount === 0 ? (
          <EmptyState icon={BookOpen} title={q ? 'No knowledge matches' : 'No knowledge yet'}>
            {q
              ? 'Clear the search to see it all.'
              : 'It takes a decision and evidence. Run an evaluation of a version that is active, and it appears here.'}
          </EmptyState>
        ) : (
          <>
            <p className="text-muted">For each agent, prompt and dataset: the newest choice that a job has measured.</p>
            <ul aria-label="Knowledge" className="flex flex-col gap-3">
              {registry.nodes.map(
                ({ at, artifact: { __typename, knowledge }, ...entry }) =>
                  knowledge && (
                    <li key={entry.id} className="card flex flex-col gap-3 p-4">
                      <div className="flex flex-wrap items-center gap-x-3 gap-y-1">
                        <h2 className="mr-auto flex min-w-0 text-sm font-semibold">
                          <ReferenceLink {...entry} />
                        </h2>
                        <Provenance {...knowledge} />
                        <span className="text-xs">
                          <RelativeTime at={at} />
                        </span>
                        <Tag>{__typename}</Tag>
                      </div>
                      <KnowledgeFacts {...knowledge} />
                    </li>
                  ),
              )}
            </ul>
            <Pager list={registry} />
          </>
        )
      }
    </QueryBoundary>
  )
}
