import { ChartColumn } from 'lucide-react'
import { graphql } from '../../api/graphql.ts'
import { usePageRead } from '../../api/use-read.ts'
import { dayName } from '../../ui/charts/day-chart.tsx'
import { StartJob } from '../../ui/jobs/start-job.tsx'
import { Loaded } from '../../ui/loaded.tsx'
import { Empty, Page } from '../../ui/page.tsx'
import { useUrlState } from '../../ui/url-state.ts'
import { useProject } from '../../ui/workspace.ts'
import { Charts } from './charts.tsx'
import { FIGURES } from './figures.ts'
import { GROUP, groupingOf, Groups } from './groups.tsx'
import { Headline, sentenceOf } from './headline.tsx'
import { useWindow, WindowPicker } from './window-picker.tsx'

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
  const by = groupingOf(named)
  const read = usePageRead(
    ANALYTICS,
    { project: useProject().id, ...useWindow(), timeZone, by, after },
    { isLive: ({ project }) => Boolean(project?.analytics.totals.activeJobs) },
  )
  const shown = read.data?.project?.analytics
  return (
    <Page
      title="Analytics"
      about={shown ? `${dayName(shown.from, true)} to ${dayName(shown.to, true)} (${timeZone})` : timeZone}
      actions={<WindowPicker shown={shown} />}
    >
      <Loaded read={read}>
        {({ project }) =>
          project && (project.analytics.totals.jobs > 0 || project.analytics.totals.spentUsd !== null) ? (
            <>
              <p className="rounded-lg bg-accent-soft px-4 py-3 text-sm">{sentenceOf(project.analytics.totals)}</p>
              <Headline totals={project.analytics.totals} />
              <Charts days={project.analytics.days} />
              <Groups groups={project.analytics.groups} by={by} />
              <p className="max-w-3xl text-xs text-muted">
                A run counts once, with the grades that it got in the job that made its call: a re-score adds only what
                its judges cost. What a job spent before it was resumed stays on the day that it stopped. Rates mix
                whatever datasets and profiles were run, so they do not rank agents. Intervals assume that jobs repeat
                each other's items: more jobs do not narrow them.
              </p>
            </>
          ) : (
            <Empty icon={ChartColumn} title="No job ran on these days" action={<StartJob />}>
              Choose a longer window. Each evaluation adds its runs, latency, tokens and cost here.
            </Empty>
          )
        }
      </Loaded>
    </Page>
  )
}
