// Everything that holds a target's texts. The preview and the erasure both read it from here.
import { ForgeError } from '@broks-forge/sdk/errors'
import { Prisma } from '../../generated/prisma/client.ts'
import type { Db } from '../platform/database/database.ts'
import type { ErasureTarget } from './target.ts'

const { sql } = Prisma

/** UUIDs. `projects` are deleted whole, and then the other lists hold all that is in them. */
export type ErasureScope = Record<'projects' | 'artifacts' | 'versions' | 'jobs' | 'baselines', string[]>

export const isWholeTenant = ({ kind }: ErasureTarget) => kind === 'project' || kind === 'organization'

async function loadIds(db: Db, query: Prisma.Sql) {
  return (await db.$queryRaw<[{ ids: string[] }]>`SELECT ARRAY(SELECT id::text FROM (${query}) q ORDER BY 1) AS ids`)[0]
    .ids
}

const loadVersionIds = (db: Db, artifacts: string[]) =>
  loadIds(db, sql`SELECT id FROM "Version" WHERE "artifactId" = ANY (${artifacts}::uuid[])`)

/** An artifact, and the datasets that were copied from it, directly or not. */
const loadWithCopies = (db: Db, artifactId: string) =>
  loadIds(
    db,
    sql`WITH RECURSIVE found AS (
      SELECT ${artifactId}::uuid AS id
      UNION SELECT copy."artifactId" FROM found
        JOIN "Version" original ON original."artifactId" = found.id JOIN "Version" copy ON copy."copiedFromId" = original.id)
    SELECT id FROM found`,
  )

/** The jobs that meet a condition, and those that retried, re-scored or reused them, which hold copies of their runs. */
export const loadWithDerivedJobs = (db: Db, jobs: Prisma.Sql) =>
  loadIds(
    db,
    sql`WITH RECURSIVE found AS (
      SELECT id FROM "EvaluationJob" j WHERE ${jobs}
      UNION SELECT j.id FROM found JOIN "EvaluationJob" j ON j."sourceId" = found.id)
    SELECT id FROM found`,
  )

export function pinsAnyVersion(versions: string[]) {
  const pins = (noun: string) => sql`j.${Prisma.raw(`"${noun}VersionId"`)} = ANY (${versions}::uuid[])`
  return Prisma.join(['agent', 'prompt', 'dataset', 'profile'].map(pins), ' OR ')
}

const selectBaselinesFromJobs = (projectId: string | undefined, jobs: string[]) => sql`
  SELECT id FROM "ImportedBaseline" WHERE "projectId" = ${projectId}::uuid
    AND header #>> '{job,id}' = ANY (${jobs.map((id) => `evaluation:${id}`)}::text[])`

async function loadTenantScope(db: Db, { kind, id }: ErasureTarget): Promise<ErasureScope> {
  const projects =
    kind === 'project' ? [id] : await loadIds(db, sql`SELECT id FROM "Project" WHERE "organizationId" = ${id}::uuid`)
  const all = (table: string) =>
    loadIds(db, sql`SELECT id FROM ${Prisma.raw(`"${table}"`)} WHERE "projectId" = ANY (${projects}::uuid[])`)
  const artifacts = await all('Artifact')
  const versions = await loadVersionIds(db, artifacts)
  return { projects, artifacts, versions, jobs: await all('EvaluationJob'), baselines: await all('ImportedBaseline') }
}

async function loadArtifactScope(db: Db, { prefix, id, projectId }: ErasureTarget) {
  const artifacts = await loadWithCopies(db, id)
  const versions = await loadVersionIds(db, artifacts)
  const jobs = await loadWithDerivedJobs(db, pinsAnyVersion(versions))
  if (prefix === 'profile' && jobs.length > 0) {
    throw new ForgeError(
      'CONFLICT',
      'Jobs pinned this profile, and their counts mean nothing without its metrics. It is erased only with its project.',
    )
  }
  // A file that these jobs were compared with holds the same items, and an earlier build's answers to them.
  const baselines = await loadIds(
    db,
    sql`${selectBaselinesFromJobs(projectId, jobs)} UNION SELECT "importedBaselineId" FROM "EvaluationJob"
      WHERE id = ANY (${jobs}::uuid[]) AND "importedBaselineId" IS NOT NULL`,
  )
  return { artifacts, versions, jobs, baselines }
}

/**
 * `forge eval` names a profile after its file's dataset. These are the profiles that have or had a name of one of the
 * datasets. `hasName` is false for one that was given a name of its own since.
 */
export const findProfilesNamedAfter = (db: Db, projectId: string | undefined, artifacts: string[]) =>
  db.$queryRaw<{ id: string; name: string; hasName: boolean }[]>`
    WITH named AS MATERIALIZED (
      SELECT id, kind, name, slug FROM "Artifact" WHERE "projectId" = ${projectId}::uuid AND "erasedAt" IS NULL
        AND (kind = 'PROFILE' OR kind = 'DATASET' AND id = ANY (${artifacts}::uuid[]))
    ), names AS (
      SELECT id, kind, lower(unnest(ARRAY[name, split_part(slug, '~', 1)])) AS name FROM named
      UNION SELECT a.id, a.kind, lower(e."targetName") FROM named a JOIN "AuditEntry" e
        ON e."projectId" = ${projectId}::uuid AND e."targetId" = lower(a.kind::text) || ':' || a.id
    ), going AS (SELECT name FROM names WHERE kind = 'DATASET')
    SELECT id, name, lower(name) IN (SELECT name FROM going) AS "hasName" FROM "Artifact"
    WHERE id IN (SELECT id FROM names JOIN going USING (name) WHERE kind = 'PROFILE') ORDER BY id`

export async function loadErasureScope(db: Db, target: ErasureTarget): Promise<ErasureScope> {
  if (isWholeTenant(target)) return loadTenantScope(db, target)
  const nothing = { projects: [], artifacts: [], versions: [], jobs: [], baselines: [] }
  if (target.kind === 'artifact') return { ...nothing, ...(await loadArtifactScope(db, target)) }
  if (target.kind === 'baseline') return { ...nothing, baselines: [target.id] }
  const jobs = await loadWithDerivedJobs(db, sql`j.id = ${target.id}::uuid`)
  return { ...nothing, jobs, baselines: await loadIds(db, selectBaselinesFromJobs(target.projectId, jobs)) }
}
