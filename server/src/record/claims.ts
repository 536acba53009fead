import type { Artifact, Version } from '../../generated/prisma/client.ts'
import { compare } from '../comparisons/compare.ts'
import { loadJob } from '../evaluations/jobs.ts'
import { isWhole } from '../evaluations/pins.ts'
import type { Context } from '../platform/context.ts'
import { findArtifact } from '../versions/artifacts.ts'
import { loadVersion } from '../versions/versions.ts'
import { loadDecisions } from './decisions.ts'
import { deriveClaim } from './derive-claim.ts'
import { activeVersionOf, artifactState, versionState } from './states.ts'

export const hasClaim = ({ kind }: Pick<Artifact, 'kind'>) => kind === 'AGENT' || kind === 'PROMPT'

export async function claimOf(ctx: Context, artifact: Artifact) {
  const [version, assessment] = await Promise.all([activeVersionOf(ctx, artifact), artifactState(ctx, artifact)])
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

/** Their newest whole jobs on each dataset that both ran. The one on which `after` does worst is first. */
async function jobsInCommon(ctx: Context, before: Version, after: Version) {
  const wholeJobs = async (version: Version) =>
    (await versionState(ctx, version)).witnesses.filter(({ job }) => isWhole(job))
  const [earlier, later] = await Promise.all([wholeJobs(before), wholeJobs(after)])
  return later.flatMap(({ job, datasetId }) => {
    const baseline = earlier.find((witness) => witness.datasetId === datasetId)
    return baseline ? [{ before: baseline.job.id, after: job.id }] : []
  })
}

const comparePair = async (ctx: Context, { before, after }: Record<'before' | 'after', string>) =>
  compare(ctx, ...(await Promise.all([loadJob(ctx, before), loadJob(ctx, after)])))

/** Null if they have no dataset in common. */
export async function compareVersions(ctx: Context, before: Version, after: Version) {
  const [jobs] = await jobsInCommon(ctx, before, after)
  return jobs ? comparePair(ctx, jobs) : null
}

export async function compareOnEach(ctx: Context, before: Version, after: Version) {
  return Promise.all((await jobsInCommon(ctx, before, after)).map((jobs) => comparePair(ctx, jobs)))
}
