-- CreateIndex
CREATE INDEX "EvaluationJob_datasetVersionId_promptVersionId_idx" ON "EvaluationJob"("datasetVersionId", "promptVersionId");

-- CreateIndex
CREATE INDEX "EvaluationJob_survey_idx" ON "EvaluationJob"("projectId", "agentId", "datasetVersionId", "completedAt", "id", "status", "resumes", "createdAt", "agentVersionId", "promptVersionId");
