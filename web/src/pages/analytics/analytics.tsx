import { ChartColumn } from 'lucide-react'
import { graphql } from '../../api/graphql.ts'
import { usePageQuery } from '../../api/use-api-query.ts'
import { formatDayLabel } from '../../ui/display/format.ts'
import { StartJob } from '../../ui/jobs/start/start-job.tsx'
import { QueryBoundary } from '../../ui/layout/query-boundary.tsx'
import { EmptyState, PageLayout } from '../../ui/layout/page.tsx'
import { useUrlState } from '../../ui/navigation/url-state.ts'
import { useProject } from '../../ui/navigation/workspace.ts'
import { AnalyticsCharts } from './charts.tsx'
import { FIGURES } from './figures.ts'
import { GROUP, parseGrouping, GroupsTable } from './groups.tsx'
import { HeadlineStats, describeTotals } from './headline.tsx'
import { useDateRange, DateRangePicker } from './date-range-picker.tsx'

const ANALYTICS = graphql(
  `
    query Analytics(
      $project: ID!
      $days: Int
      $from: String
      $to: String
      $timeZone: String
      $by: AnalyticsGrouping!
      $after: String
    ) {
      project(id: $project) {
        analytics(days: $days, from: $from, to: $to, timeZone: $timeZone) {
          from
          to
          totals {
            ...Figures
          }
          days {
            date
            ...Figures
          }
          groups(by: $by, after: $after) {
            totalCount
            pageInfo {
              hasNextPage
              endCursor
            }
            nodes {
              ...Group
            }
          }
        }
      }
    }
  `,
  [FIGURES, GROUP],
)

const { timeZone } = new Intl.DateTimeFormat().resolvedOptions()

export function AnalyticsPage() {
  const [{ by: named, after }] = useUrlState()
  const by = parseGrouping(named)
  const read = usePageQuery(
    ANALYTICS,
    { project: useProject().id, ...useDateRange(), timeZone, by, after },
    { isLive: ({ project }) => Boolean(project?.analytics.totals.activeJobs) },
  )
  const shown = read.data?.project?.analytics
  return (
    <PageLayout
      title="Analytics"
      about={
        shown ? `${formatDayLabel(shown.from, true)} to ${formatDayLabel(shown.to, true)} (${timeZone})` : timeZone
      }
      actions={<DateRangePicker shown={shown} />}
    >
      <QueryBoundary read={read}>
        {({ project }) =>
          project && (project.analytics.totals.jobs > 0 || project.analytics.totals.spentUsd !== null) ? (
            <>
              <p className="rounded-lg bg-accent-soft px-4 py-3 text-sm">{describeTotals(project.analytics.totals)}</p>
              <HeadlineStats totals={project.analytics.totals} />
              <AnalyticsCharts days={project.analytics.days} />
              <GroupsTable groups={project.analytics.groups} by={by} />
              <p className="max-w-3xl text-xs text-muted">
                A run counts once, with the grades that it got in the job that made its call: a re-score adds only what
                its judges cost, and a reused answer nothing. What a job spent before it was resumed stays on the day
                that it stopped. Rates mix whatever datasets and profiles were run, so they do not rank agents.
                Intervals assume that jobs repeat each other's items: more jobs do not narrow them.
              </p>
            </>
          ) : (
            <EmptyState icon={ChartColumn} title="No job ran on these days" action={<StartJob />}>
              Choose a longer window. Each evaluation adds its runs, latency, tokens and cost here.
            </EmptyState>
          )
        }
      </QueryBoundary>
    </PageLayout>
  )
}
