import { graphql, type FragmentOf } from '../../../api/graphql.ts'
import { useApiQuery } from '../../../api/use-api-query.ts'
import { EVIDENCE, EvidencePreview } from '../../record/evidence.tsx'
import { VERSION_REF, VersionName } from '../../navigation/links.tsx'
import { QueryBoundary } from '../../layout/query-boundary.tsx'
import { RecordState } from '../../record/labels.tsx'
import { Tag } from '../../display/status.tsx'
import { ComparisonBanner, COMPARISON_BANNER } from '../comparison-banner.tsx'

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
  [COMPARISON_BANNER, SIDE],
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
    {version.evidence.totalCount > 0 && <EvidencePreview evidence={version.evidence} />}
  </section>
)

/** What is known of a version, beside the active one that it would replace. */
export const PromotionEvidence = ({ id }: { id: string }) => (
  <QueryBoundary read={useApiQuery(READ, { id })}>
    {({ node }) =>
      node &&
      'againstActive' in node && (
        <>
          {node.againstActive && <ComparisonBanner {...node.againstActive} />}
          {!node.isActive && <Side version={node} />}
          <Side version={node.owner.activeVersion} />
        </>
      )
    }
  </QueryBoundary>
)
