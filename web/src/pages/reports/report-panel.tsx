import { graphql } from '../../api/graphql.ts'
import { useApiQuery } from '../../api/use-api-query.ts'
import { OpenLink } from '../../ui/navigation/links.tsx'
import { QueryBoundary } from '../../ui/layout/query-boundary.tsx'
import { SidePanel } from '../../ui/overlays/side-panel.tsx'
import { DescriptionList, CopyableId } from '../../ui/display/text.tsx'
import { DownloadAgain, getFormatTitle, formatSubjectKind, REPORT_RECORD } from './report.tsx'

const RECORD = graphql('query Report($id: ID!) { node(id: $id) { __typename ...ReportRecord } }', [REPORT_RECORD])

export const ReportPanel = ({ id, onTaken, close }: { id: string; onTaken(): void; close(): void }) => (
  <SidePanel label="Report" title="Report" close={close}>
    <QueryBoundary read={useApiQuery(RECORD, { id })}>
      {({ node }) =>
        node?.__typename === 'Report' ? (
          <>
            <DescriptionList
              rows={[
                [
                  formatSubjectKind(node),
                  <OpenLink key="subject" id={node.subjectId}>
                    {node.title}
                  </OpenLink>,
                ],
                ['Format', getFormatTitle(node)],
                ['Taken by', node.createdBy.name],
                ['When', new Date(node.createdAt).toLocaleString()],
                ['Id', <CopyableId key="id" id={node.id} />],
              ]}
            />
            <p className="text-muted">Its content was not kept. A download shows the subject as it is now.</p>
            <DownloadAgain report={node} onTaken={onTaken} className="self-start" />
          </>
        ) : (
          <p className="text-muted">There is no such report, or you may not have access to it.</p>
        )
      }
    </QueryBoundary>
  </SidePanel>
)
