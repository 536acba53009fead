import type { Artifact, ArtifactKind, Version } from '../../generated/prisma/client.ts'

export const KINDS = ['AGENT', 'PROMPT', 'DATASET', 'PROFILE'] as const satisfies ArtifactKind[]

/** The kind as it is written in ids and messages. */
export const nounOf = (kind: ArtifactKind) => kind.toLowerCase()

export const typeNameOf = (kind: ArtifactKind) => kind.charAt(0) + nounOf(kind).slice(1)

export const artifactId = ({ kind, id }: Pick<Artifact, 'kind' | 'id'>) => `${nounOf(kind)}:${id}`

export const versionId = ({ kind, id }: Pick<Version, 'kind' | 'id'>) => `${nounOf(kind)}-version:${id}`

/** How the audit log names an artifact. */
export function artifactTarget(artifact: Artifact) {
  const { name, organizationId, projectId } = artifact
  return { id: artifactId(artifact), name, organizationId, projectId }
}

export const versionTarget = (artifact: Artifact, version: Version) => ({
  ...artifactTarget(artifact),
  id: versionId(version),
  name: `${artifact.name} v${version.number}`,
})

/** A new version of a dataset or a profile becomes active at once. Agents and prompts wait for a promotion. */
export const activatesAtOnce = (kind: ArtifactKind) => kind === 'DATASET' || kind === 'PROFILE'
