ALTER TABLE "Organization" ADD COLUMN "eraseAt" TIMESTAMPTZ(3);

ALTER TABLE "Project" ADD COLUMN "eraseAt" TIMESTAMPTZ(3), ADD COLUMN "retentionDays" INTEGER;

ALTER TABLE "Artifact" ADD COLUMN "eraseAt" TIMESTAMPTZ(3), ADD COLUMN "erasedAt" TIMESTAMPTZ(3);

ALTER TABLE "Version" ADD COLUMN "copiedFromId" UUID;

ALTER TABLE "EvaluationJob" ADD COLUMN "erasedAt" TIMESTAMPTZ(3), ADD COLUMN "expiredAt" TIMESTAMPTZ(3);

ALTER TABLE "ImportedBaseline" ADD COLUMN "erasedAt" TIMESTAMPTZ(3);

CREATE TYPE "ErasureStepKind" AS ENUM ('SCRUB_RUNS', 'SCRUB_ITEMS', 'DELETE_RUNS', 'DELETE_ITEMS', 'DELETE_IMPORTED_RUNS', 'DELETE_PROJECT', 'DELETE_ORGANIZATION');

CREATE TABLE "ErasureStep" (
    "targetId" TEXT NOT NULL,
    "number" INTEGER NOT NULL,
    "kind" "ErasureStepKind" NOT NULL,
    "subjectId" UUID NOT NULL,
    "doneUpTo" INTEGER NOT NULL DEFAULT 0,

    CONSTRAINT "ErasureStep_pkey" PRIMARY KEY ("targetId","number")
);

-- Deleting a job or a version checks these keys, which would otherwise read a whole table for each row.
CREATE INDEX "EvaluationJob_baselineId_idx" ON "EvaluationJob"("baselineId");

CREATE INDEX "HealthCheck_versionId_idx" ON "HealthCheck"("versionId");

CREATE INDEX "Report_jobId_idx" ON "Report"("jobId");

CREATE INDEX "Report_baselineId_idx" ON "Report"("baselineId");

-- What was deleted before this gets its 30 days from now.
UPDATE "Organization" SET "eraseAt" = now() + interval '30 days' WHERE "deletedAt" IS NOT NULL;

UPDATE "Project" SET "eraseAt" = now() + interval '30 days' WHERE "deletedAt" IS NOT NULL;

UPDATE "Artifact" SET "eraseAt" = now() + interval '30 days'
WHERE "deletedAt" IS NOT NULL AND id NOT IN (
  SELECT v."artifactId" FROM "EvaluationJob" j,
    unnest(ARRAY[j."agentVersionId", j."promptVersionId", j."datasetVersionId", j."profileVersionId"]) AS pinned(id)
    JOIN "Version" v ON v.id = pinned.id);

-- Until now, only the notes that Forge wrote told that a version's items were copied from another.
UPDATE "Version" v SET "copiedFromId" = j."datasetVersionId" FROM "Artifact" a, "EvaluationJob" j
WHERE a.id = v."artifactId" AND v.kind = 'DATASET' AND v.number = 1 AND j."projectId" = a."projectId"
  AND j.id::text = lower(substring(v.notes FROM '^The items of .* that failed(?: or errored)? in evaluation:(.{36})\.$'));

UPDATE "Version" v SET "copiedFromId" = source."datasetVersionId" FROM "EvaluationJob" j, "EvaluationJob" source
WHERE j."datasetVersionId" = v.id AND source.id = j."sourceId" AND source."datasetVersionId" <> v.id
  AND v.notes LIKE 'The items of a re-scored job, with the corrections of v%';
