// Everything that holds a target's texts. The preview and the erasure both read it from here.
import { ForgeError } from '@broks-forge/sdk/errors'
import { Prisma } from '../../generated/prisma/client.ts'
import type { Db } from '../platform/database.ts'
import type { Target } from './target.ts'

const { sql } = Prisma

/** UUIDs. `projects` are deleted whole, and then the other lists hold all that is in them. */
export type Scope = Record<'projects' | 'artifacts' | 'versions' | 'jobs' | 'baselines', string[]>

export const isWholeTenant = ({ kind }: Target) => kind === 'project' || kind === 'organization'

async function idsOf(db: Db, query: Prisma.Sql) {
  return (await db.$queryRaw<[{ ids: string[] }]>`SELECT ARRAY(SELECT id::text FROM (${query}) q ORDER BY 1) AS ids`)[0]
    .ids
}

const versionsOf = (db: Db, artifacts: string[]) =>
  idsOf(db, sql`SELECT id FROM "Version" WHERE "artifactId" = ANY (${artifacts}::uuid[])`)

/** An artifact, and the datasets that were copied from it, directly or not. */
const withCopies = (db: Db, artifactId: string) =>
  idsOf(
    db,
    sql`WITH RECURSIVE found AS (
      SELECT ${artifactId}::uuid AS id
      UNION SELECT copy."artifactId" FROM found
        JOIN "Version" original ON original."artifactId" = found.id JOIN "Version" copy ON copy."copiedFromId" = original.id)
    SELECT id FROM found`,
  )

/** The jobs that meet a condition, and the retries and re-scores made from them, which hold copies of their runs. */
export const withDerived = (db: Db, jobs: Prisma.Sql) =>
  idsOf(
    db,
    sql`WITH RECURSIVE found AS (
      SELECT id FROM "EvaluationJob" j WHERE ${jobs}
      UNION SELECT j.id FROM found JOIN "EvaluationJob" j ON j."sourceId" = found.id)
    SELECT id FROM found`,
  )

export const pinning = (versions: string[]) =>
  Prisma.join(
    ['agent', 'prompt', 'dataset', 'profile'].map(
      (noun) => sql`j.${Prisma.raw(`"${noun}VersionId"`)} = ANY (${versions}::uuid[])`,
    ),
    ' OR ',
  )

const exportsOf = (projectId: string | undefined, jobs: string[]) => sql`
  SELECT id FROM "ImportedBaseline" WHERE "projectId" = ${projectId}::uuid
    AND header #>> '{job,id}' = ANY (${jobs.map((id) => `evaluation:${id}`)}::text[])`

async function tenantScope(db: Db, { kind, id }: Target): Promise<Scope> {
  const projects =
    kind === 'project' ? [id] : await idsOf(db, sql`SELECT id FROM "Project" WHERE "organizationId" = ${id}::uuid`)
  const all = (table: string) =>
    idsOf(db, sql`SELECT id FROM ${Prisma.raw(`"${table}"`)} WHERE "projectId" = ANY (${projects}::uuid[])`)
  const artifacts = await all('Artifact')
  const versions = await versionsOf(db, artifacts)
  return { projects, artifacts, versions, jobs: await all('EvaluationJob'), baselines: await all('ImportedBaseline') }
}

async function artifactScope(db: Db, { prefix, id, projectId }: Target) {
  const artifacts = await withCopies(db, id)
  const versions = await versionsOf(db, artifacts)
  const jobs = await withDerived(db, pinning(versions))
  if (prefix === 'profile' && jobs.length > 0) {
    throw new ForgeError(
      'CONFLICT',
      'Jobs pinned this profile, and their counts mean nothing without its metrics. It is erased only with its project.',
    )
  }
  // A file that these jobs were compared with holds the same items, and an earlier build's answers to them.
  const baselines = await idsOf(
    db,
    sql`${exportsOf(projectId, jobs)} UNION SELECT "importedBaselineId" FROM "EvaluationJob"
      WHERE id = ANY (${jobs}::uuid[]) AND "importedBaselineId" IS NOT NULL`,
  )
  return { artifacts, versions, jobs, baselines }
}

/**
 * `forge eval` names a profile after its file's dataset. These are the profiles that have or had a name of one of the
 * datasets. `hasName` is false for one that was given a name of its own since.
 */
export const namesakeProfiles = (db: Db, projectId: string | undefined, artifacts: string[]) =>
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

export async function scopeOf(db: Db, target: Target): Promise<Scope> {
  if (isWholeTenant(target)) return tenantScope(db, target)
  const nothing = { projects: [], artifacts: [], versions: [], jobs: [], baselines: [] }
  if (target.kind === 'artifact') return { ...nothing, ...(await artifactScope(db, target)) }
  if (target.kind === 'baseline') return { ...nothing, baselines: [target.id] }
  const jobs = await withDerived(db, sql`j.id = ${target.id}::uuid`)
  return { ...nothing, jobs, baselines: await idsOf(db, exportsOf(target.projectId, jobs)) }
}
