-- CreateIndex
CREATE INDEX "PointerMove_toVersionId_idx" ON "PointerMove"("toVersionId");

-- DropIndex
DROP INDEX "EvaluationJob_agentVersionId_idx";

-- CreateIndex
CREATE INDEX "EvaluationJob_agentVersionId_completedAt_idx" ON "EvaluationJob"("agentVersionId", "completedAt");

-- DropIndex
DROP INDEX "EvaluationJob_datasetVersionId_idx";

-- CreateIndex
CREATE INDEX "EvaluationJob_datasetVersionId_completedAt_idx" ON "EvaluationJob"("datasetVersionId", "completedAt");

-- DropIndex
DROP INDEX "EvaluationJob_promptVersionId_idx";

-- CreateIndex
CREATE INDEX "EvaluationJob_promptVersionId_completedAt_idx" ON "EvaluationJob"("promptVersionId", "completedAt");

-- DropIndex
DROP INDEX "EvaluationJob_profileVersionId_idx";

-- CreateIndex
CREATE INDEX "EvaluationJob_profileVersionId_completedAt_idx" ON "EvaluationJob"("profileVersionId", "completedAt");
