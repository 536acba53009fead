// Marks what is erased, and takes the texts out of its few small rows. Its many runs and items are left to `steps.ts`.
import { Prisma } from '../../generated/prisma/client.ts'
import { deleteUngradedRuns } from '../evaluations/runs/erase-runs.ts'
import type { Db } from '../platform/database/database.ts'
import { ERASED, replaceTextSql } from '../platform/erased.ts'
import { findProfilesNamedAfter, type ErasureScope } from './scope.ts'

const { sql } = Prisma

/** Versions that differed must not look alike afterwards, so each keeps its number. */
const erasedAgentSql = (number: Prisma.Sql) =>
  sql`jsonb_build_object('protocol', 'JSON', 'url', 'erased:v' || ${number}, 'headerNames', '[]'::jsonb)`

async function scrubVersions(db: Db, versions: string[]) {
  await db.$executeRaw`
    UPDATE "Version" SET notes = NULL, fingerprint = md5(id::text), content = CASE kind
      WHEN 'AGENT' THEN ${erasedAgentSql(sql`number`)}
      WHEN 'PROMPT' THEN jsonb_build_object('template', ${ERASED}::text || ' v' || number)
      WHEN 'PROFILE' THEN '{"metrics": []}'
      ELSE jsonb_build_object('itemCount', content -> 'itemCount', 'expectedCount', content -> 'expectedCount', 'bytes', 0,
        'inputColumn', ${ERASED}::text, 'expectedColumn', NULL, 'columns', '[]'::jsonb) END
    WHERE id = ANY (${versions}::uuid[])`
  await db.$executeRaw`DELETE FROM "ProviderUse" WHERE "versionId" = ANY (${versions}::uuid[])`
}

/** An erased artifact is a deleted one too, so its name is free. */
async function scrubArtifacts(db: Db, artifacts: string[]) {
  const ids = sql`ANY (${artifacts}::uuid[])`
  await db.$executeRaw`
    UPDATE "Artifact" SET "erasedAt" = coalesce("erasedAt", now()), "deletedAt" = coalesce("deletedAt", now()),
      name = 'Erased ' || lower(kind::text), slug = 'erased~' || id, description = NULL, tags = '{}', details = '{}',
      revision = revision + 1
    WHERE id = ${ids}`
  // The promotion of an agent's job gives its reason to the job's prompt too.
  const ofItsJobs = sql`m."jobId" IN (SELECT id FROM "EvaluationJob" WHERE "agentId" = ${ids})`
  await db.$executeRaw`
    UPDATE "AuditEntry" e SET detail = ${ERASED} FROM "PointerMove" m JOIN "Artifact" a ON a.id = m."artifactId"
    WHERE ${ofItsJobs} AND e."projectId" = a."projectId" AND e."targetId" = 'prompt-version:' || m."toVersionId" AND e.detail = m.reason`
  await db.$executeRaw`
    UPDATE "PointerMove" m SET reason = ${ERASED} WHERE reason IS NOT NULL AND ("artifactId" = ${ids} OR ${ofItsJobs})`
  await db.$executeRaw`DELETE FROM "Secret" WHERE "artifactId" = ${ids}`
  await db.$executeRaw`DELETE FROM "HealthCheck" WHERE "agentId" = ${ids}`
}

/** Deletes what only a resume or a retry would use. */
async function dropUnfinishedWork(db: Db, jobs: string[]) {
  await deleteUngradedRuns(db, jobs)
  await db.$executeRaw`UPDATE "Lane" SET "pauseReason" = NULL WHERE "jobId" = ANY (${jobs}::uuid[])`
  await db.$executeRaw`DELETE FROM "Secret" WHERE "jobId" = ANY (${jobs}::uuid[])`
  await db.$executeRaw`DELETE FROM "JobProviderSecret" WHERE "jobId" = ANY (${jobs}::uuid[])`
}

async function scrubJobs(db: Db, { jobs, artifacts }: ErasureScope) {
  const slices = sql`(SELECT coalesce(jsonb_agg(slice || jsonb_build_object('column', ${ERASED}::text, 'value', ${ERASED}::text)), '[]')
    FROM jsonb_array_elements(summary #> '{drop,slices}') slice)`
  const sliceFloors = sql`(
    SELECT coalesce(jsonb_agg(floor || jsonb_build_object('where', jsonb_build_object(${ERASED}::text, ${ERASED}::text)) ORDER BY place), '[]')
    FROM jsonb_array_elements(gate -> 'sliceFloors') WITH ORDINALITY floors(floor, place))`
  const losesAgent = sql`"agentId" = ANY (${artifacts}::uuid[])`
  const agent = erasedAgentSql(sql`(SELECT number FROM "Version" WHERE id = "agentVersionId")`)
  await db.$executeRaw`
    UPDATE "EvaluationJob" SET "erasedAt" = coalesce("erasedAt", now()), "idempotencyKey" = NULL,
      "stopReason" = CASE WHEN "stopReason" IS NOT NULL THEN 'Why it stopped was erased.' END,
      "modelOverride" = CASE WHEN ${losesAgent} THEN ${replaceTextSql('modelOverride')} ELSE "modelOverride" END,
      gate = jsonb_set(jsonb_set(gate, '{mustPass}', to_jsonb(${ERASED}::text), false), '{sliceFloors}', ${sliceFloors}, false),
      slices = '{}',
      part = part - 'where',
      summary = jsonb_set(summary, '{drop,slices}', ${slices}, false),
      pins = CASE WHEN ${losesAgent} THEN pins - 'droppedParameters' || jsonb_build_object('agent', ${agent}) ELSE pins END
        - 'promptVariables' - 'unsentInput'
    WHERE id = ANY (${jobs}::uuid[])`
  await dropUnfinishedWork(db, jobs)
  // A job's report is titled with the names of what it ran.
  await db.$executeRaw`
    UPDATE "Report" SET title = 'Erased job' WHERE "jobId" = ANY (${jobs}::uuid[]) AND "subjectId" LIKE 'evaluation:%'`
}

const scrubBaselines = (db: Db, baselines: string[]) => db.$executeRaw`
  UPDATE "ImportedBaseline" SET "erasedAt" = coalesce("erasedAt", now()), sha256 = md5(id::text), "fileName" = ${ERASED},
    header = jsonb_build_object('job', header -> 'job', 'pins', jsonb_build_object(
      'agent', jsonb_build_object('name', 'Erased agent', 'number', header #> '{pins,agent,number}', 'label', NULL, 'settings', '{}'::jsonb),
      'dataset', header #> '{pins,dataset}' || jsonb_build_object('name', 'Erased dataset', 'fingerprint', md5(id::text)),
      'model', NULL, 'prompt', NULL, 'profile', '{"metrics": []}'::jsonb, 'trials', header #> '{pins,trials}'))
  WHERE id = ANY (${baselines}::uuid[])`

/** A job's audit entries are named for its agent, so they keep that name unless the agent is erased too. */
async function scrubAuditEntries(db: Db, projectId: string, { artifacts, versions, jobs, baselines }: ErasureScope) {
  await db.$executeRaw`
    UPDATE "AuditEntry" e SET "targetName" = going.name, detail = ${replaceTextSql('detail')}
    FROM (
      SELECT lower(kind::text) || ':' || id AS id, name FROM "Artifact" WHERE id = ANY (${artifacts}::uuid[])
      UNION ALL SELECT lower(kind::text) || '-version:' || id, 'Erased ' || lower(kind::text) || ' v' || number
      FROM "Version" WHERE id = ANY (${versions}::uuid[])
      UNION ALL SELECT 'evaluation:' || j.id, a.name || ' v' || v.number || ' (erased job)'
      FROM "EvaluationJob" j JOIN "Version" v ON v.id = j."agentVersionId" JOIN "Artifact" a ON a.id = j."agentId"
      WHERE j.id = ANY (${jobs}::uuid[])
      UNION ALL SELECT 'baseline:' || id, 'Erased baseline' FROM unnest(${baselines}::uuid[]) id
    ) going WHERE e."projectId" = ${projectId}::uuid AND e."targetId" = going.id`
}

/** Renames the profiles that were named after erased datasets. Their metrics stay, since jobs on other datasets may have pinned them. */
async function renameDatasetProfiles(db: Db, projectId: string, artifacts: string[]) {
  for (const { id, hasName, name: own } of await findProfilesNamedAfter(db, projectId, artifacts)) {
    const name = hasName ? 'Metrics of an erased dataset' : own
    await db.artifact.update({ where: { id }, data: { name, slug: `metrics-${id}`, revision: { increment: 1 } } })
    await db.$executeRaw`
      UPDATE "AuditEntry" e SET "targetName" = ${name} || named.suffix FROM (
        SELECT ${`profile:${id}`} AS id, '' AS suffix
        UNION ALL SELECT 'profile-version:' || id, ' v' || number FROM "Version" WHERE "artifactId" = ${id}::uuid
      ) named WHERE e."projectId" = ${projectId}::uuid AND e."targetId" = named.id`
  }
}

export async function scrubScope(db: Db, projectId: string, scope: ErasureScope) {
  await renameDatasetProfiles(db, projectId, scope.artifacts)
  await scrubArtifacts(db, scope.artifacts)
  await scrubVersions(db, scope.versions)
  await scrubJobs(db, scope)
  await scrubBaselines(db, scope.baselines)
  await scrubAuditEntries(db, projectId, scope)
}

/** The stop reason is replaced too, since it may quote the agent. */
export async function markExpired(db: Db, jobs: string[]) {
  await db.$executeRaw`
    UPDATE "EvaluationJob" SET "expiredAt" = now(),
      "stopReason" = CASE WHEN "stopReason" IS NOT NULL THEN 'Why it stopped has expired.' END
    WHERE id = ANY (${jobs}::uuid[])`
  await dropUnfinishedWork(db, jobs)
}
