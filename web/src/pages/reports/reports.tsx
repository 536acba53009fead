import { Link } from '@tanstack/react-router'
import { FileText } from 'lucide-react'
import { graphql } from '../../api/graphql.ts'
import { usePageQuery } from '../../api/use-api-query.ts'
import { OpenLink } from '../../ui/navigation/links.tsx'
import { QueryBoundary } from '../../ui/layout/query-boundary.tsx'
import { EmptyState, PageLayout } from '../../ui/layout/page.tsx'
import { Tag } from '../../ui/display/status.tsx'
import { PagedTable } from '../../ui/display/table.tsx'
import { RelativeTime } from '../../ui/display/text.tsx'
import { useUrlState } from '../../ui/navigation/url-state.ts'
import { useProject } from '../../ui/navigation/workspace.ts'
import { ReportPanel } from './report-panel.tsx'
import { DownloadAgain, getFormatTitle, formatSubjectKind, REPORT_RECORD } from './report.tsx'

const REPORTS = graphql(
  `
    query Reports($project: ID!, $after: String) {
      project(id: $project) {
        reports(after: $after) {
          totalCount
          pageInfo {
            hasNextPage
            endCursor
          }
          nodes {
            ...ReportRecord
          }
        }
      }
    }
  `,
  [REPORT_RECORD],
)

export function ReportsPage() {
  const { id, params } = useProject()
  const [{ after, item }, change] = useUrlState()
  const read = usePageQuery(REPORTS, { project: id, after })
  return (
    <PageLayout
      title="Reports"
      about="Who took which report. Its content is never stored, so a download makes it afresh."
    >
      <QueryBoundary read={read}>
        {({ project }) =>
          project?.reports.totalCount ? (
            <PagedTable
              label="Reports"
              list={project.reports}
              columns={[
                {
                  title: 'Subject',
                  fit: 'text',
                  cell: ({ subjectId, title }) => (
                    <OpenLink id={subjectId} className="row-link font-medium">
                      {title}
                    </OpenLink>
                  ),
                },
                { title: 'Kind', optional: true, cell: formatSubjectKind },
                { title: 'Format', cell: (report) => <Tag>{getFormatTitle(report)}</Tag> },
                {
                  title: 'Taken by',
                  cell: ({ createdBy }) => <div className="max-w-28 truncate xl:max-w-56">{createdBy.name}</div>,
                },
                { title: 'When', fit: 'number', cell: ({ createdAt }) => <RelativeTime at={createdAt} /> },
                {
                  title: 'Download',
                  fit: 'actions',
                  cell: (report) => (
                    <DownloadAgain report={report} onTaken={read.reload} look="quiet" small className="align-middle" />
                  ),
                },
              ]}
            />
          ) : (
            <EmptyState icon={FileText} title="No report has been taken yet">
              Open an{' '}
              <Link to="/p/$org/$project/evaluations" params={params} className="link">
                evaluation
              </Link>
              , a benchmark or a regression check, and choose Export.
            </EmptyState>
          )
        }
      </QueryBoundary>
      {item && <ReportPanel id={item} onTaken={read.reload} close={() => change({ item: undefined, after })} />}
    </PageLayout>
  )
}
