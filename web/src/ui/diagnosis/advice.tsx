// The advisors' recommendations for one subject, as the server ranked them.
import { formatCount } from '@broks-forge/sdk/format'
import { graphql, type FragmentOf, type Schema } from '../../api/graphql.ts'
import { usePageQuery, useApiQuery } from '../../api/use-api-query.ts'
import { Chip } from '../controls/chip.tsx'
import { humanizeName } from '../display/format.ts'
import { QueryBoundary } from '../layout/query-boundary.tsx'
import { Section } from '../layout/page.tsx'
import { Pager } from '../controls/pager.tsx'
import { RecommendationRow, RECOMMENDATION } from './recommendation.tsx'
import { SEVERITY_LABELS } from './severity.tsx'
import { StatusLabel, StatusBanner, type StatusDisplay } from '../display/status.tsx'
import { useUrlState } from '../navigation/url-state.ts'

const REPORT = graphql(`
  fragment AdviceReport on Advice {
    subject {
      id
    }
    outcome
    headline
    severity
    advisors {
      advisor
      outcome
      summary
      wouldHelp
    }
    categories {
      category
      count
    }
  }
`)

const ADVICE = graphql(
  `
    query Advice($subject: ID!, $category: Category, $after: String) {
      advice(subject: $subject) {
        ...AdviceReport
        recommendations(category: $category, first: 25, after: $after) {
          totalCount
          pageInfo {
            hasNextPage
            endCursor
          }
          nodes {
            ...Recommendation
          }
        }
      }
    }
  `,
  [REPORT, RECOMMENDATION],
)

type Report = FragmentOf<typeof REPORT>

const OUTCOMES: Record<Schema<'AdviceOutcome'>, StatusDisplay> = {
  FOUND: { tone: 'warn', word: 'Room to improve' },
  NOTHING_TO_FIND: { tone: 'good', word: 'Nothing to find' },
  CANNOT_TELL: { tone: 'unknown', word: 'Cannot tell' },
  NOT_APPLICABLE: { tone: 'same', word: 'Does not apply' },
}

export const ADVICE_CATEGORIES: Schema<'Category'>[] = [
  'PROMPT',
  'RAG',
  'AGENT',
  'MODEL',
  'COST',
  'RELIABILITY',
  'QUALITY',
  'LATENCY',
]

const getAdviceStatus = ({ outcome, severity }: Report): StatusDisplay =>
  outcome === 'FOUND' && severity && SEVERITY_LABELS[severity].tone === 'bad'
    ? { tone: 'bad', word: 'Needs work' }
    : OUTCOMES[outcome]

const Advisors = ({ advisors }: Report) => (
  <ul aria-label="Advisors" className="card divide-y">
    {advisors.map(({ advisor, outcome, summary, wouldHelp }) => (
      <li key={advisor} className="grid grid-cols-[4rem_9rem_minmax(0,1fr)] items-start gap-x-3 px-4 py-1.5">
        <span className="font-medium">{humanizeName(advisor)}</span>
        <StatusLabel {...OUTCOMES[outcome]} />
        <span className="max-sm:col-span-full">
          {summary} <span className="text-muted">{wouldHelp.join(' ')}</span>
        </span>
      </li>
    ))}
  </ul>
)

function Categories({ categories, chosen }: Report & { chosen: Schema<'Category'> | undefined }) {
  const [, change] = useUrlState()
  const all = categories.reduce((sum, category) => sum + category.count, 0)
  return (
    <div role="group" aria-label="Category" className="flex flex-wrap gap-1">
      {[{ category: undefined, count: all }, ...categories].map(({ category, count: n }) => (
        <Chip key={category ?? ''} isOn={category === chosen} onClick={() => change({ kind: category })}>
          {category ? humanizeName(category) : 'All'} <span className="text-muted">{formatCount(n)}</span>
        </Chip>
      ))}
    </div>
  )
}

/** `subject` is the id of a project, an agent, a prompt or a prompt version. The category is `kind` in the address. */
export function AdviceView({ subject, isPage = false }: { subject: string; isPage?: boolean }) {
  const [{ kind, after }] = useUrlState()
  const category = ADVICE_CATEGORIES.find((known) => known === kind)
  const useAdvice = isPage ? usePageQuery : useApiQuery
  return (
    <QueryBoundary read={useAdvice(ADVICE, { subject, category, after })}>
      {({ advice }) => (
        <>
          <StatusBanner {...getAdviceStatus(advice)}>{advice.headline}</StatusBanner>
          {advice.categories.length > 0 && (
            <Section title="Recommendations" aside={<Categories {...advice} chosen={category} />}>
              {advice.recommendations.totalCount === 0 ? (
                <p className="text-muted">There is none in this category. Choose another.</p>
              ) : (
                <ol aria-label="Recommendations" className="card divide-y overflow-clip">
                  {advice.recommendations.nodes.map((node, index) => (
                    <RecommendationRow
                      key={`${node.subject.id} ${node.title}`}
                      {...node}
                      startsOpen={index === 0}
                      showsSubject={node.subject.id !== advice.subject.id}
                    />
                  ))}
                </ol>
              )}
              <Pager list={advice.recommendations} />
            </Section>
          )}
          {advice.advisors.length > 1 && (
            <Section title="What was looked at">
              <Advisors {...advice} />
            </Section>
          )}
        </>
      )}
    </QueryBoundary>
  )
}
