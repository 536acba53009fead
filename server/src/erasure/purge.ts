// Deletes every row of a project or an organization, each table before those that it points to.
import { Prisma } from '../../generated/prisma/client.ts'
import { PROJECT_RUNS } from '../evaluations/erase-runs.ts'
import { lockTexts } from '../evaluations/job-texts.ts'
import type { Db } from '../platform/database.ts'

const { sql, raw } = Prisma

type Rows = (ownerId: string) => Prisma.Sql

const own =
  (column: string): Rows =>
  (id) =>
    sql`${raw(`"${column}"`)} = ${id}::uuid`

const under =
  (column: string, parent: string, parents: Rows): Rows =>
  (id) =>
    sql`${raw(`"${column}"`)} = ANY (ARRAY(SELECT id FROM ${raw(`"${parent}"`)} WHERE ${parents(id)}))`

const ofProject = own('projectId')
const ofJobs = under('jobId', 'EvaluationJob', ofProject)
const ofArtifacts = under('artifactId', 'Artifact', ofProject)
const ofVersions = under('versionId', 'Version', ofArtifacts)

/** A table whose rows PostgreSQL deletes with their parent is not listed. */
export const PROJECT_ROWS = {
  Trace: ofProject,
  ...PROJECT_RUNS,
  Lane: ofJobs,
  EarlierSpend: ofJobs,
  Report: ofProject,
  Benchmark: ofProject,
  RegressionCheck: ofProject,
  PointerMove: ofArtifacts,
  EvaluationJob: ofProject,
  ImportedBaseline: ofProject,
  HealthCheck: ofVersions,
  ProviderUse: ofVersions,
  DatasetItem: ofVersions,
  Version: ofArtifacts,
  Artifact: ofProject,
  Provider: ofProject,
  ApiKey: ofProject,
  AuditEntry: ofProject,
  Project: own('id'),
} satisfies Partial<Record<Prisma.ModelName, Rows>>

export const ORGANIZATION_ROWS = {
  AuditEntry: own('organizationId'),
  ApprovedTarget: own('organizationId'),
  Invitation: own('organizationId'),
  Membership: own('organizationId'),
  Organization: own('id'),
} satisfies Partial<Record<Prisma.ModelName, Rows>>

async function deleteAll(db: Db, tables: Record<string, Rows>, id: string) {
  for (const [table, rows] of Object.entries(tables))
    await db.$executeRaw`DELETE FROM ${raw(`"${table}"`)} WHERE ${rows(id)}`
}

/** Its runs, traces and items were deleted in earlier steps, except those of a request that was under way. */
export async function deleteProjectRows(db: Db, id: string) {
  await db.$executeRaw`UPDATE "Artifact" SET "activeVersionId" = NULL WHERE ${ofProject(id)}`
  await lockTexts(db, id, 'exclusive')
  await deleteAll(db, PROJECT_ROWS, id)
}

export async function deleteOrganizationRows(db: Db, id: string) {
  for (const project of await db.project.findMany({ where: { organizationId: id } }))
    await deleteProjectRows(db, project.id)
  await deleteAll(db, ORGANIZATION_ROWS, id)
}
