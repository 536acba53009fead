import { Download } from 'lucide-react'
import { graphql, type FragmentOf } from '../../api/graphql.ts'
import { ActionButton, type ButtonProps } from '../../ui/controls/button.tsx'
import { downloadReport, EXPORT_MENU_FORMATS, type ExportMenuFormat } from '../../ui/controls/export-menu.tsx'
import { humanizeName } from '../../ui/display/format.ts'

export const REPORT_RECORD = graphql(`
  fragment ReportRecord on Report {
    id
    title
    subjectId
    rankBy
    format
    createdAt
    createdBy {
      name
    }
  }
`)

export type ReportData = FragmentOf<typeof REPORT_RECORD>

export const formatSubjectKind = ({ subjectId }: ReportData) => humanizeName(subjectId.slice(0, subjectId.indexOf(':')))

export const getFormatTitle = ({ format }: ReportData) => EXPORT_MENU_FORMATS[format as ExportMenuFormat].title

export const DownloadAgain = ({
  report,
  onTaken,
  ...button
}: ButtonProps & { report: ReportData; onTaken(): void }) => (
  <ActionButton
    icon={Download}
    action={() =>
      downloadReport(report.subjectId, report.format as ExportMenuFormat, report.rankBy ?? undefined).then(onTaken)
    }
    {...button}
  >
    Download again
  </ActionButton>
)
