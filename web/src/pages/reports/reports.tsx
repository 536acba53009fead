import { FileText, Download } from 'lucide-react'
import { graphql, type FragmentOf } from '../../api/graphql.ts'
import { usePageQuery, useApiQuery } from '../../api/use-api-query.ts'
import { ActionButton, type ButtonProps } from '../../ui/controls/button.tsx'
import { downloadReport, EXPORT_MENU_FORMATS, type ExportMenuFormat } from '../../ui/controls/export-menu.tsx'
import { humanizeName } from '../../ui/display/format.ts'
import { OpenLink, ProjectLink } from '../../ui/navigation/links.tsx'
import { QueryBoundary } from '../../ui/layout/query-boundary.tsx'
import { EmptyState, PageLayout } from '../../ui/layout/page.tsx'
import { Tag } from '../../ui/display/status.tsx'
import { PagedTable } from '../../ui/display/table.tsx'
import { RelativeTime, DescriptionList, CopyableId } from '../../ui/display/text.tsx'
import { useUrlState } from '../../ui/navigation/url-state.ts'
import { useProject } from '../../ui/navigation/workspace.ts'
import { SidePanel } from '../../ui/overlays/side-panel.tsx'

const REPORT_RECORD = graphql(`
  fragment ReportRecord on Report {
    id
    title
    subjectId
    subjectState
    rankBy
    format
    createdAt
    createdBy {
      name
    }
  }
`)

type ReportData = FragmentOf<typeof REPORT_RECORD>

const formatSubjectKind = ({ subjectId }: ReportData) => humanizeName(subjectId.slice(0, subjectId.indexOf(':')))

const getFormatTitle = ({ format }: ReportData) => EXPORT_MENU_FORMATS[format as ExportMenuFormat].title

const SubjectLink = ({ report, className }: { report: ReportData; className: string }) =>
  report.subjectState === 'DELETED' ? (
    report.title
  ) : (
    <OpenLink id={report.subjectId} className={className}>
      {report.title}
    </OpenLink>
  )

function DownloadAgain({ report, onTaken, ...button }: ButtonProps & { report: ReportData; onTaken(): void }) {
  if (report.subjectState !== 'PRESENT')
    return (
      <span className="text-muted">
        {formatSubjectKind(report)} {report.subjectState.toLowerCase()}
      </span>
    )
  const download = () => downloadReport(report.subjectId, report.format as ExportMenuFormat, report.rankBy ?? undefined)
  return (
    <ActionButton icon={Download} action={() => download().then(onTaken)} {...button}>
      Download again
    </ActionButton>
  )
}

const RECORD = graphql('query Report($id: ID!) { node(id: $id) { __typename ...ReportRecord } }', [REPORT_RECORD])

const ReportPanel = ({ id, onTaken, close }: { id: string; onTaken(): void; close(): void }) => (
  <SidePanel label="Report" title="Report" close={close}>
    <QueryBoundary read={useApiQuery(RECORD, { id })}>
      {({ node }) =>
        node?.__typename === 'Report' ? (
          <>
            <DescriptionList
              rows={[
                [formatSubjectKind(node), <SubjectLink report={node} className="link" />],
                ['Format', getFormatTitle(node)],
                ['Taken by', node.createdBy.name],
                ['When', new Date(node.createdAt).toLocaleString()],
                ['Id', <CopyableId id={node.id} />],
              ]}
            />
            <p className="text-muted">
              Its content was not kept.
              {node.subjectState === 'PRESENT' && ' A download shows the subject as it is now.'}
            </p>
            <DownloadAgain report={node} onTaken={onTaken} className="self-start" />
          </>
        ) : (
          <p className="text-muted">There is no such report, or you may not have access to it.</p>
        )
      }
    </QueryBoundary>
  </SidePanel>
)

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
  const { id } = useProject()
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
                  cell: (report) => <SubjectLink report={report} className="row-link font-medium" />,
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
              Open an <ProjectLink page="evaluations">evaluation</ProjectLink>, a benchmark or a regression check, and
              choose Export.
            </EmptyState>
          )
        }
      </QueryBoundary>
      {item && <ReportPanel id={item} onTaken={read.reload} close={() => change({ item: undefined, after })} />}
    </PageLayout>
  )
}
