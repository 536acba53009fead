ALTER TABLE "EvaluationJob" ADD COLUMN "matrixId" UUID;

CREATE INDEX "EvaluationJob_matrixId_idx" ON "EvaluationJob"("matrixId");
