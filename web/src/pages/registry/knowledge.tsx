import { BookOpen } from 'lucide-react'
import { graphql } from '../../api/graphql.ts'
import { usePageRead } from '../../api/use-read.ts'
import { SearchBox } from '../../ui/filters.tsx'
import { KNOWLEDGE, KnowledgeFacts } from '../../ui/knowledge.tsx'
import { Loaded } from '../../ui/loaded.tsx'
import { Empty, Page } from '../../ui/page.tsx'
import { Pager } from '../../ui/pager.tsx'
import { Grounds } from '../../ui/record.tsx'
import { ReferenceLink } from '../../ui/reference.tsx'
import { Tag } from '../../ui/state.tsx'
import { Time } from '../../ui/text.tsx'
import { useUrlState } from '../../ui/url-state.ts'
import { useProject } from '../../ui/workspace.ts'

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

export function KnowledgeListPage() {
  const [{ q, after }] = useUrlState()
  const read = usePageRead(LIST, { project: useProject().id, text: q, after })
  return (
    <Page
      narrow
      title="Knowledge"
      about="What was chosen, why, and what came of it."
      actions={<SearchBox label="Search names and reasons" />}
    >
      <Loaded read={read}>
        {({ registry }) =>
          registry.totalCount === 0 ? (
            <Empty icon={BookOpen} title={q ? 'No knowledge matches' : 'No knowledge yet'}>
              {q
                ? 'Clear the search to see it all.'
                : 'It takes a decision and evidence. Run an evaluation of a version that is active, and it appears here.'}
            </Empty>
          ) : (
            <>
              <ul aria-label="Knowledge" className="flex flex-col gap-3">
                {registry.nodes.map(
                  ({ at, artifact: { __typename, knowledge }, ...entry }) =>
                    knowledge && (
                      <li key={entry.id} className="card flex flex-col gap-3 p-4">
                        <div className="flex items-center gap-3">
                          <h2 className="mr-auto flex min-w-0 text-sm font-semibold">
                            <ReferenceLink {...entry} />
                          </h2>
                          <Grounds {...knowledge} />
                          <span className="text-xs">
                            <Time at={at} />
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
      </Loaded>
    </Page>
  )
}
