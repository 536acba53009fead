import type { Artifact, Version } from '../../generated/prisma/client.ts'
import { compare } from '../comparisons/compare.ts'
import { isWhole } from '../evaluations/pins.ts'
import type { Context } from '../platform/context.ts'
import { findArtifact } from '../versions/artifacts.ts'
import { loadVersion } from '../versions/versions.ts'
import { loadDecisions } from './decisions.ts'
import { deriveClaim } from './derive-claim.ts'
import { activeVersionOf, versionState } from './states.ts'

export const hasClaim = ({ kind }: Pick<Artifact, 'kind'>) => kind === 'AGENT' || kind === 'PROMPT'

export async function claimOf(ctx: Context, artifact: Artifact) {
  const version = await activeVersionOf(ctx, artifact)
  const assessment = await versionState(ctx, version)
  return { artifact, version, assessment, ...deriveClaim(`${artifact.name} v${version.number}`, assessment) }
}

export type Claim = Awaited<ReturnType<typeof claimOf>>

export async function findClaim(ctx: Context, id: string) {
  const artifact = await findArtifact(ctx, id.slice('claim:'.length))
  return artifact && hasClaim(artifact) ? claimOf(ctx, artifact) : null
}

/** The version that the active one took the place of. */
export async function replacedVersionOf(ctx: Context, artifact: Artifact) {
  const id = (await loadDecisions(ctx, artifact.id)).findLast(
    ({ replacedVersionId }) => replacedVersionId,
  )?.replacedVersionId
  return id ? loadVersion(ctx, id) : null
}

/** By their newest whole jobs on a dataset that both ran, the one on which `after` does worst. Null if there is none. */
export async function compareVersions(ctx: Context, before: Version, after: Version) {
  const wholeJobs = async (version: Version) =>
    (await versionState(ctx, version)).witnesses.filter(({ job }) => isWhole(job))
  const [earlier, later] = await Promise.all([wholeJobs(before), wholeJobs(after)])
  for (const { job, datasetId } of later) {
    const baseline = earlier.find((witness) => witness.datasetId === datasetId)
    if (baseline) return compare(ctx, baseline.job, job)
  }
  return null
}
