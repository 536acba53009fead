import { Link } from '@tanstack/react-router'
import { FileText } from 'lucide-react'
import { graphql } from '../../api/graphql.ts'
import { usePageRead } from '../../api/use-read.ts'
import { OpenLink } from '../../ui/links.tsx'
import { Loaded } from '../../ui/loaded.tsx'
import { Empty, Page } from '../../ui/page.tsx'
import { Tag } from '../../ui/state.tsx'
import { PagedTable } from '../../ui/table.tsx'
import { Time } from '../../ui/text.tsx'
import { useUrlState } from '../../ui/url-state.ts'
import { useProject } from '../../ui/workspace.ts'
import { ReportPanel } from './report-panel.tsx'
import { DownloadAgain, formatOf, kindOf, REPORT } from './report.tsx'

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
  [REPORT],
)

export function ReportsPage() {
  const { id, params } = useProject()
  const [{ after, item }, change] = useUrlState()
  const read = usePageRead(REPORTS, { project: id, after })
  return (
    <Page title="Reports" about="Who took which report. Its content is never stored, so a download makes it afresh.">
      <Loaded read={read}>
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
                { title: 'Kind', optional: true, cell: kindOf },
                { title: 'Format', cell: (report) => <Tag>{formatOf(report)}</Tag> },
                {
                  title: 'Taken by',
                  cell: ({ createdBy }) => <div className="max-w-28 truncate xl:max-w-56">{createdBy.name}</div>,
                },
                { title: 'When', fit: 'number', cell: ({ createdAt }) => <Time at={createdAt} /> },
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
            <Empty icon={FileText} title="No report has been taken yet">
              Open an{' '}
              <Link to="/p/$org/$project/evaluations" params={params} className="link">
                evaluation
              </Link>
              , a benchmark or a regression check, and choose Export.
            </Empty>
          )
        }
      </Loaded>
      {item && <ReportPanel id={item} onTaken={read.reload} close={() => change({ item: undefined, after })} />}
    </Page>
  )
}
