import { graphql, type FragmentOf } from '../../api/graphql.ts'
import { KNOWLEDGE, KnowledgeFacts } from '../../ui/record/knowledge.tsx'
import { RecordLink, VERSION_REF, VersionLink } from '../../ui/navigation/links.tsx'
import { Card } from '../../ui/layout/page.tsx'
import { BasisBadges, STANDING_LABELS, STATE_LABELS } from '../../ui/record/labels.tsx'
import { StatusLabel, StatusBanner } from '../../ui/display/status.tsx'
import { Code, RelativeTime } from '../../ui/display/text.tsx'

const CLAIM = graphql('fragment ClaimSummary on Claim { id statement standing basis confidence }')

export const ARTIFACT_STATUS = graphql(
  `
    fragment Standing on Artifact {
      status
      deletedAt
      erasedAt
      state
      stateReason
      knowledge {
        ...Knowledge
      }
      ... on Agent {
        release {
          since
          model
          agentVersion {
            ...VersionRef
          }
          promptVersion {
            ...VersionRef
          }
        }
        claim {
          ...ClaimSummary
        }
      }
      ... on Prompt {
        claim {
          ...ClaimSummary
        }
      }
    }
  `,
  [KNOWLEDGE, CLAIM, VERSION_REF],
)

type Artifact = FragmentOf<typeof ARTIFACT_STATUS>

function toBannerProps({ deletedAt, erasedAt, status, state, stateReason }: Artifact) {
  const retired = (word: string, children: string) => ({ tone: 'unknown', word, children }) as const
  if (erasedAt) return retired('Erased', "Its texts are gone. Its history and its jobs' counts stay.")
  if (deletedAt) return retired('Deleted', 'It is kept only for the jobs that pinned it.')
  if (status === 'ARCHIVED')
    return retired('Archived', 'It takes no new version or job until it is restored under Settings.')
  return { ...STATE_LABELS[state], children: stateReason }
}

export function ArtifactStatusSummary({ artifact }: { artifact: Artifact }) {
  const { knowledge } = artifact
  const claim = 'claim' in artifact && artifact.claim
  const release = 'release' in artifact && artifact.status === 'ACTIVE' && !artifact.deletedAt && artifact.release
  return (
    <>
      <StatusBanner {...toBannerProps(artifact)} />
      {release && (release.promptVersion || release.model) && (
        <p className="-mt-1 flex flex-wrap items-center gap-x-1.5 text-muted">
          Live release: <VersionLink version={release.agentVersion} className="link" />
          {release.promptVersion && (
            <>
              with <VersionLink version={release.promptVersion} className="link" />
            </>
          )}
          {release.model && (
            <>
              on <Code>{release.model}</Code>
            </>
          )}
          · <RelativeTime at={release.since} />
        </p>
      )}
      <div className="-mt-1 flex gap-4 empty:hidden max-lg:flex-col">
        {claim && (
          <Card title="Claim" className="flex-2" aside={<RecordLink id={claim.id}>Open the claim</RecordLink>}>
            <p className="wrap-anywhere">{claim.statement}</p>
            <div className="mt-auto flex items-center gap-3">
              <StatusLabel {...STANDING_LABELS[claim.standing]} /> <BasisBadges {...claim} />
            </div>
          </Card>
        )}
        {knowledge && (
          <Card
            title="Knowledge"
            className="flex-3"
            aside={<RecordLink id={knowledge.id}>Open the knowledge</RecordLink>}
          >
            <KnowledgeFacts {...knowledge} />
          </Card>
        )}
      </div>
    </>
  )
}
