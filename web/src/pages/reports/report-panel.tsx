import { graphql } from '../../api/graphql.ts'
import { useRead } from '../../api/use-read.ts'
import { OpenLink } from '../../ui/links.tsx'
import { Loaded } from '../../ui/loaded.tsx'
import { SidePanel } from '../../ui/side-panel.tsx'
import { Facts, Id } from '../../ui/text.tsx'
import { DownloadAgain, formatOf, kindOf, REPORT } from './report.tsx'

const RECORD = graphql('query Report($id: ID!) { node(id: $id) { __typename ...ReportRecord } }', [REPORT])

export const ReportPanel = ({ id, onTaken, close }: { id: string; onTaken(): void; close(): void }) => (
  <SidePanel label="Report" title="Report" close={close}>
    <Loaded read={useRead(RECORD, { id })}>
      {({ node }) =>
        node?.__typename === 'Report' ? (
          <>
            <Facts
              rows={[
                [
                  kindOf(node),
                  <OpenLink key="subject" id={node.subjectId}>
                    {node.title}
                  </OpenLink>,
                ],
                ['Format', formatOf(node)],
                ['Taken by', node.createdBy.name],
                ['When', new Date(node.createdAt).toLocaleString()],
                ['Id', <Id key="id" id={node.id} />],
              ]}
            />
            <p className="text-muted">Its content was not kept. A download shows the subject as it is now.</p>
            <DownloadAgain report={node} onTaken={onTaken} className="self-start" />
          </>
        ) : (
          <p className="text-muted">There is no such report, or you may not have access to it.</p>
        )
      }
    </Loaded>
  </SidePanel>
)
