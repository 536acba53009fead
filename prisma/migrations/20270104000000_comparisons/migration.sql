-- CreateEnum
CREATE TYPE "BenchmarkAxis" AS ENUM ('AGENT', 'VERSION', 'PROMPT', 'MODEL', 'DATASET', 'PROFILE');

-- CreateEnum
CREATE TYPE "RankBy" AS ENUM ('PASS_RATE', 'SCORE', 'COST', 'LATENCY', 'TOKENS');

-- AlterTable
ALTER TABLE "EvaluationJob" ADD COLUMN     "baselineId" UUID,
ADD COLUMN     "importedBaselineId" UUID,
ADD COLUMN     "modelOverride" TEXT,
ADD COLUMN     "stoppedAfter" INTEGER;

-- CreateTable
CREATE TABLE "ImportedBaseline" (
    "id" UUID NOT NULL,
    "projectId" UUID NOT NULL,
    "sha256" TEXT NOT NULL,
    "fileName" TEXT NOT NULL,
    "header" JSONB NOT NULL,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "createdBy" TEXT NOT NULL,

    CONSTRAINT "ImportedBaseline_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "ImportedRun" (
    "baselineId" UUID NOT NULL,
    "sequence" INTEGER NOT NULL,
    "trial" INTEGER NOT NULL,
    "identity" UUID NOT NULL,
    "rest" UUID NOT NULL,
    "answer" UUID NOT NULL,
    "input" TEXT,
    "expected" TEXT,
    "outcome" "RunOutcome" NOT NULL,
    "output" TEXT,
    "error" TEXT,
    "results" JSONB NOT NULL,
    "latencyMs" DOUBLE PRECISION NOT NULL,
    "inputTokens" INTEGER,
    "outputTokens" INTEGER,
    "costUsd" DECIMAL(30,12),

    CONSTRAINT "ImportedRun_pkey" PRIMARY KEY ("baselineId","sequence","trial")
);

-- CreateTable
CREATE TABLE "RegressionCheck" (
    "id" UUID NOT NULL,
    "organizationId" UUID NOT NULL,
    "projectId" UUID NOT NULL,
    "name" TEXT NOT NULL,
    "baselineId" UUID NOT NULL,
    "candidateId" UUID NOT NULL,
    "rules" JSONB NOT NULL,
    "revision" INTEGER NOT NULL DEFAULT 1,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "createdBy" TEXT NOT NULL,
    "updatedAt" TIMESTAMPTZ(3) NOT NULL,
    "updatedBy" TEXT NOT NULL,

    CONSTRAINT "RegressionCheck_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Benchmark" (
    "id" UUID NOT NULL,
    "organizationId" UUID NOT NULL,
    "projectId" UUID NOT NULL,
    "name" TEXT NOT NULL,
    "description" TEXT,
    "axis" "BenchmarkAxis" NOT NULL,
    "rankBy" "RankBy" NOT NULL,
    "idempotencyKey" TEXT,
    "requestHash" TEXT,
    "revision" INTEGER NOT NULL DEFAULT 1,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "createdBy" TEXT NOT NULL,
    "updatedAt" TIMESTAMPTZ(3) NOT NULL,
    "updatedBy" TEXT NOT NULL,

    CONSTRAINT "Benchmark_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "BenchmarkEntry" (
    "benchmarkId" UUID NOT NULL,
    "jobId" UUID NOT NULL,

    CONSTRAINT "BenchmarkEntry_pkey" PRIMARY KEY ("benchmarkId","jobId")
);

-- CreateTable
CREATE TABLE "Report" (
    "id" UUID NOT NULL,
    "organizationId" UUID NOT NULL,
    "projectId" UUID NOT NULL,
    "subjectId" TEXT NOT NULL,
    "jobId" UUID,
    "baselineId" UUID,
    "title" TEXT NOT NULL,
    "format" TEXT NOT NULL,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "createdBy" TEXT NOT NULL,

    CONSTRAINT "Report_pkey" PRIMARY KEY ("id")
);

-- CreateIndex
CREATE UNIQUE INDEX "ImportedBaseline_projectId_sha256_key" ON "ImportedBaseline"("projectId", "sha256");

-- CreateIndex
CREATE INDEX "RegressionCheck_projectId_id_idx" ON "RegressionCheck"("projectId", "id");

-- CreateIndex
CREATE INDEX "Benchmark_projectId_id_idx" ON "Benchmark"("projectId", "id");

-- CreateIndex
CREATE UNIQUE INDEX "Benchmark_projectId_idempotencyKey_key" ON "Benchmark"("projectId", "idempotencyKey");

-- CreateIndex
CREATE INDEX "BenchmarkEntry_jobId_idx" ON "BenchmarkEntry"("jobId");

-- CreateIndex
CREATE INDEX "Report_projectId_id_idx" ON "Report"("projectId", "id");

-- CreateIndex
CREATE INDEX "EvaluationJob_projectId_completedAt_idx" ON "EvaluationJob"("projectId", "completedAt");

-- AddForeignKey
ALTER TABLE "EvaluationJob" ADD CONSTRAINT "EvaluationJob_baselineId_fkey" FOREIGN KEY ("baselineId") REFERENCES "EvaluationJob"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "EvaluationJob" ADD CONSTRAINT "EvaluationJob_importedBaselineId_fkey" FOREIGN KEY ("importedBaselineId") REFERENCES "ImportedBaseline"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "ImportedBaseline" ADD CONSTRAINT "ImportedBaseline_projectId_fkey" FOREIGN KEY ("projectId") REFERENCES "Project"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "ImportedRun" ADD CONSTRAINT "ImportedRun_baselineId_fkey" FOREIGN KEY ("baselineId") REFERENCES "ImportedBaseline"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "RegressionCheck" ADD CONSTRAINT "RegressionCheck_organizationId_fkey" FOREIGN KEY ("organizationId") REFERENCES "Organization"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "RegressionCheck" ADD CONSTRAINT "RegressionCheck_projectId_fkey" FOREIGN KEY ("projectId") REFERENCES "Project"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "RegressionCheck" ADD CONSTRAINT "RegressionCheck_baselineId_fkey" FOREIGN KEY ("baselineId") REFERENCES "EvaluationJob"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "RegressionCheck" ADD CONSTRAINT "RegressionCheck_candidateId_fkey" FOREIGN KEY ("candidateId") REFERENCES "EvaluationJob"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Benchmark" ADD CONSTRAINT "Benchmark_organizationId_fkey" FOREIGN KEY ("organizationId") REFERENCES "Organization"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Benchmark" ADD CONSTRAINT "Benchmark_projectId_fkey" FOREIGN KEY ("projectId") REFERENCES "Project"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "BenchmarkEntry" ADD CONSTRAINT "BenchmarkEntry_benchmarkId_fkey" FOREIGN KEY ("benchmarkId") REFERENCES "Benchmark"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "BenchmarkEntry" ADD CONSTRAINT "BenchmarkEntry_jobId_fkey" FOREIGN KEY ("jobId") REFERENCES "EvaluationJob"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Report" ADD CONSTRAINT "Report_organizationId_fkey" FOREIGN KEY ("organizationId") REFERENCES "Organization"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Report" ADD CONSTRAINT "Report_projectId_fkey" FOREIGN KEY ("projectId") REFERENCES "Project"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Report" ADD CONSTRAINT "Report_jobId_fkey" FOREIGN KEY ("jobId") REFERENCES "EvaluationJob"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Report" ADD CONSTRAINT "Report_baselineId_fkey" FOREIGN KEY ("baselineId") REFERENCES "EvaluationJob"("id") ON DELETE RESTRICT ON UPDATE CASCADE;


-- An earlier job named a model of its own where it pinned another than its agent version has.
UPDATE "EvaluationJob" j SET "modelOverride" = j.pins #>> '{agent,model}'
FROM "Version" v
WHERE v.id = j."agentVersionId" AND j.pins #>> '{agent,model}' IS DISTINCT FROM
  coalesce(v.content ->> 'model', j.pins -> 'providers' -> (j.pins #>> '{agent,provider}') ->> 'model');
