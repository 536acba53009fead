import type { Artifact, ArtifactKind, Version } from '../../generated/prisma/client.ts'
import { audit } from '../access/audit.ts'
import type { Context } from '../platform/context.ts'

export const ARTIFACT_KINDS = ['AGENT', 'PROMPT', 'DATASET', 'PROFILE'] as const satisfies ArtifactKind[]

/** The kind as it is written in ids and messages. */
export const kindNoun = (kind: ArtifactKind) => kind.toLowerCase()

export const kindTypeName = (kind: ArtifactKind) => kind.charAt(0) + kindNoun(kind).slice(1)

export const artifactId = ({ kind, id }: Pick<Artifact, 'kind' | 'id'>) => `${kindNoun(kind)}:${id}`

export const versionId = ({ kind, id }: Pick<Version, 'kind' | 'id'>) => `${kindNoun(kind)}-version:${id}`

/** How the audit log names an artifact. */
export const artifactAuditTarget = (artifact: Artifact) => ({ ...artifact, id: artifactId(artifact) })

export const auditArtifact = (ctx: Context, artifact: Artifact, verb: string, detail?: string | null) =>
  audit(ctx, `${kindNoun(artifact.kind)}.${verb}`, artifactAuditTarget(artifact), detail)

export const versionAuditTarget = (artifact: Artifact, version: Version) => ({
  ...artifactAuditTarget(artifact),
  id: versionId(version),
  name: `${artifact.name} v${version.number}`,
})

/** A new version of a dataset or a profile becomes active at once. Agents and prompts wait for a promotion. */
export const activatesOnCreation = (kind: ArtifactKind) => kind === 'DATASET' || kind === 'PROFILE'
