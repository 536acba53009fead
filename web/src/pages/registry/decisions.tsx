import { Signpost } from 'lucide-react'
import { graphql, type ResultOf } from '../../api/graphql.ts'
import { usePageQuery } from '../../api/use-api-query.ts'
import { SearchBox } from '../../ui/controls/filters.tsx'
import { Pager } from '../../ui/controls/pager.tsx'
import { Tag } from '../../ui/display/status.tsx'
import { DescriptionList, RelativeTime } from '../../ui/display/text.tsx'
import { EmptyState, PageLayout } from '../../ui/layout/page.tsx'
import { QueryBoundary } from '../../ui/layout/query-boundary.tsx'
import { Tabs } from '../../ui/layout/tabs.tsx'
import { RecordLink } from '../../ui/navigation/links.tsx'
import { useUrlState } from '../../ui/navigation/url-state.ts'
import { useProject } from '../../ui/navigation/workspace.ts'
import { RecordState } from '../../ui/record/labels.tsx'
import { KnowledgeList } from './knowledge.tsx'

const DECISIONS = graphql(`
  query Decisions($project: ID!, $text: String, $after: String) {
    registry(project: $project, kinds: [DECISION], onlyPromotions: true, text: $text, first: 20, after: $after) {
      totalCount
      pageInfo {
        hasNextPage
        endCursor
      }
      nodes {
        id
        title
        state
        at
        artifact {
          __typename
          deletedAt
        }
        decision {
          rationale
          outcome
          actor {
            name
          }
          replaced {
            number
          }
        }
      }
    }
  }
`)

type Entry = ResultOf<typeof DECISIONS>['registry']['nodes'][number]

const DecisionCard = ({ id, title, state, at, artifact, decision }: Entry) =>
  decision && (
    <li className="card flex flex-col gap-3 p-4">
      <div>
        <div className="flex flex-wrap items-baseline gap-x-3 gap-y-1">
          <h2 className="mr-auto text-sm font-semibold wrap-anywhere">
            <RecordLink id={id}>{title}</RecordLink>
          </h2>
          {state && <RecordState state={state} />}
          <Tag>{artifact.deletedAt ? `${artifact.__typename}, deleted` : artifact.__typename}</Tag>
        </div>
        <p className="text-muted wrap-anywhere">
          By {decision.actor.name}, <RelativeTime at={at} />
          {decision.replaced && `, in place of v${decision.replaced.number}`}
        </p>
      </div>
      <DescriptionList
        isProse
        rows={[
          ['Why', decision.rationale ?? <span className="text-muted">No reason was given.</span>],
          ['What came of it', decision.outcome],
        ]}
      />
    </li>
  )

function DecisionList() {
  const [{ q, after }] = useUrlState()
  return (
    <QueryBoundary read={usePageQuery(DECISIONS, { project: useProject().id, text: q, after })}>
      {({ registry }) =>
        registry.totalCount === 0 ? (
          <EmptyState icon={Signpost} title={q ? 'No decision matches' : 'No promotion or rollback yet'}>
            {q
              ? 'Clear the search to see them all.'
              : 'A first version is active by itself. Promote another or roll one back, and it appears here with its reason.'}
          </EmptyState>
        ) : (
          <>
            <ul aria-label="Decisions" className="flex flex-col gap-3">
              {registry.nodes.map((entry) => (
                <DecisionCard key={entry.id} {...entry} />
              ))}
            </ul>
            <Pager list={registry} />
          </>
        )
      }
    </QueryBoundary>
  )
}

export function DecisionsPage() {
  const [{ tab }] = useUrlState()
  return (
    <PageLayout
      narrow
      title="Decisions"
      about="What was chosen, by whom and why, and what came of it. Newest first."
      actions={<SearchBox key={tab} label="Search names and reasons" />}
    >
      <Tabs
        tabs={[
          { key: 'decisions', title: 'Promotions and rollbacks', content: <DecisionList /> },
          { key: 'knowledge', title: 'Knowledge', content: <KnowledgeList /> },
        ]}
      />
    </PageLayout>
  )
}
