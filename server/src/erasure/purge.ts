// Deletes every row of a project or an organization, each table before those that it points to.
import { Prisma } from '../../generated/prisma/client.ts'
import { PROJECT_RUNS } from '../evaluations/runs/erase-runs.ts'
import { lockTexts } from '../evaluations/jobs/job-texts.ts'
import type { Db } from '../platform/database/database.ts'

const { sql, raw } = Prisma

type RowFilter = (ownerId: string) => Prisma.Sql

const byColumn =
  (column: string): RowFilter =>
  (id) =>
    sql`${raw(`"${column}"`)} = ${id}::uuid`

const byParent =
  (column: string, parent: string, parents: RowFilter): RowFilter =>
  (id) =>
    sql`${raw(`"${column}"`)} = ANY (ARRAY(SELECT id FROM ${raw(`"${parent}"`)} WHERE ${parents(id)}))`

const inProject = byColumn('projectId')
const inProjectJobs = byParent('jobId', 'EvaluationJob', inProject)
const inProjectArtifacts = byParent('artifactId', 'Artifact', inProject)
const inProjectVersions = byParent('versionId', 'Version', inProjectArtifacts)

/** A table whose rows PostgreSQL deletes with their parent is not listed. */
export const PROJECT_ROWS = {
  Trace: inProject,
  ...PROJECT_RUNS,
  Lane: inProjectJobs,
  EarlierSpend: inProjectJobs,
  Report: inProject,
  Benchmark: inProject,
  RegressionCheck: inProject,
  PointerMove: inProjectArtifacts,
  EvaluationJob: inProject,
  ImportedBaseline: inProject,
  HealthCheck: inProjectVersions,
  ProviderUse: inProjectVersions,
  DatasetItem: inProjectVersions,
  AttachmentUse: inProject,
  Attachment: inProject,
  Version: inProjectArtifacts,
  Artifact: inProject,
  Provider: inProject,
  ApiKey: inProject,
  AuditEntry: inProject,
  Project: byColumn('id'),
} satisfies Partial<Record<Prisma.ModelName, RowFilter>>

export const ORGANIZATION_ROWS = {
  AuditEntry: byColumn('organizationId'),
  ApprovedTarget: byColumn('organizationId'),
  Invitation: byColumn('organizationId'),
  Membership: byColumn('organizationId'),
  Organization: byColumn('id'),
} satisfies Partial<Record<Prisma.ModelName, RowFilter>>

async function deleteAll(db: Db, tables: Record<string, RowFilter>, id: string) {
  for (const [table, rows] of Object.entries(tables))
    await db.$executeRaw`DELETE FROM ${raw(`"${table}"`)} WHERE ${rows(id)}`
}

/** Its runs, traces and items were deleted in earlier steps, except those of a request that was under way. */
export async function deleteProjectRows(db: Db, id: string) {
  await db.$executeRaw`UPDATE "Artifact" SET "activeVersionId" = NULL WHERE ${inProject(id)}`
  await lockTexts(db, id, 'exclusive')
  await deleteAll(db, PROJECT_ROWS, id)
}

export async function deleteOrganizationRows(db: Db, id: string) {
  for (const project of await db.project.findMany({ where: { organizationId: id } }))
    await deleteProjectRows(db, project.id)
  await deleteAll(db, ORGANIZATION_ROWS, id)
}
