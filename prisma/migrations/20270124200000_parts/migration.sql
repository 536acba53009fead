ALTER TABLE "EvaluationJob" ADD COLUMN "partItems" INTEGER, ADD COLUMN "part" JSONB;

CREATE TABLE "JobPart" (
  "jobId" UUID NOT NULL,
  "sequences" INTEGER[],

  CONSTRAINT "JobPart_pkey" PRIMARY KEY ("jobId")
);

ALTER TABLE "JobPart" ADD CONSTRAINT "JobPart_jobId_fkey" FOREIGN KEY ("jobId")
  REFERENCES "EvaluationJob"("id") ON DELETE CASCADE ON UPDATE CASCADE;

DROP INDEX "EvaluationJob_survey_idx";

CREATE INDEX "EvaluationJob_survey_idx" ON "EvaluationJob"("projectId", "agentId", "datasetVersionId", "completedAt", "id", "status", "resumes", "createdAt", "agentVersionId", "promptVersionId", "partItems", "topsUpId");
