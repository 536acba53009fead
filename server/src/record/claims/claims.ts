import type { Artifact } from '../../../generated/prisma/client.ts'
import type { Context } from '../../platform/context.ts'
import { findArtifact } from '../../versions/artifacts.ts'
import { loadVersion } from '../../versions/versions.ts'
import { loadDecisions } from '../decisions/decisions.ts'
import { deriveClaim } from './derive-claim.ts'
import { loadActiveArtifactVersion, loadArtifactState } from '../states/states.ts'

export const hasClaim = ({ kind }: Pick<Artifact, 'kind'>) => kind === 'AGENT' || kind === 'PROMPT'

export async function loadClaim(ctx: Context, artifact: Artifact) {
  const [version, assessment] = await Promise.all([
    loadActiveArtifactVersion(ctx, artifact),
    loadArtifactState(ctx, artifact),
  ])
  return { artifact, version, assessment, ...deriveClaim(`${artifact.name} v${version.number}`, assessment) }
}

export type Claim = Awaited<ReturnType<typeof loadClaim>>

export async function findClaim(ctx: Context, id: string) {
  const artifact = await findArtifact(ctx, id.slice('claim:'.length))
  return artifact && hasClaim(artifact) ? loadClaim(ctx, artifact) : null
}

/** The version that the active one took the place of. */
export async function loadReplacedVersion(ctx: Context, artifact: Artifact) {
  const id = (await loadDecisions(ctx, artifact.id)).findLast(
    ({ replacedVersionId }) => replacedVersionId,
  )?.replacedVersionId
  return id ? loadVersion(ctx, id) : null
}
