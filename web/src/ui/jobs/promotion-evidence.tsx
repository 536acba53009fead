import { graphql, type FragmentOf } from '../../api/graphql.ts'
import { useRead } from '../../api/use-read.ts'
import { EVIDENCE, SomeEvidence } from '../evidence.tsx'
import { VERSION_REF, VersionName } from '../links.tsx'
import { Loaded } from '../loaded.tsx'
import { RecordState } from '../record.tsx'
import { Tag } from '../state.tsx'
import { Paired, PAIRED } from './paired.tsx'

const SIDE = graphql(
  'fragment PromotionSide on Version { ...VersionRef isActive state stateReason evidence(first: 3) { ...EvidenceList } }',
  [EVIDENCE, VERSION_REF],
)

const READ = graphql(
  `
    query PromotionEvidence($id: ID!) {
      node(id: $id) {
        ... on Version {
          ...PromotionSide
          againstActive {
            ...Paired
          }
          owner: artifact {
            activeVersion {
              ...PromotionSide
            }
          }
        }
      }
    }
  `,
  [PAIRED, SIDE],
)

const Side = ({ version }: { version: FragmentOf<typeof SIDE> }) => (
  <section className="card divide-y divide-line overflow-clip">
    <div className="bg-sunken px-3 py-2">
      <h3 className="flex items-center gap-2 font-medium">
        <VersionName {...version} /> <Tag>{version.isActive ? 'Active' : 'Candidate'}</Tag>
        <span className="ml-auto flex">
          <RecordState state={version.state} />
        </span>
      </h3>
      {version.state !== 'HEALTHY' && <p className="text-muted wrap-anywhere">{version.stateReason}</p>}
    </div>
    {version.evidence.totalCount > 0 && <SomeEvidence evidence={version.evidence} />}
  </section>
)

/** What is known of a version, beside the active one that it would replace. */
export const PromotionEvidence = ({ id }: { id: string }) => (
  <Loaded read={useRead(READ, { id })}>
    {({ node }) =>
      node &&
      'againstActive' in node && (
        <>
          {node.againstActive && <Paired {...node.againstActive} />}
          {!node.isActive && <Side version={node} />}
          <Side version={node.owner.activeVersion} />
        </>
      )
    }
  </Loaded>
)
