ALTER TABLE "EvaluationJob"
  ADD COLUMN "maxTrials" INTEGER,
  ADD COLUMN "pooledBaselineIds" UUID[] DEFAULT ARRAY[]::UUID[],
  ADD COLUMN "topsUpId" UUID;

ALTER TABLE "EvaluationJob" ADD CONSTRAINT "EvaluationJob_topsUpId_fkey" FOREIGN KEY ("topsUpId")
  REFERENCES "EvaluationJob"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

CREATE INDEX "EvaluationJob_topsUpId_idx" ON "EvaluationJob"("topsUpId");
