ALTER TYPE "Derivation" ADD VALUE 'REUSE';

ALTER TABLE "Run" ADD COLUMN "reusedFrom" UUID;

CREATE TABLE "ReusePlan" (
  "jobId" UUID NOT NULL,
  "sourceItems" INTEGER[],

  CONSTRAINT "ReusePlan_pkey" PRIMARY KEY ("jobId")
);

ALTER TABLE "ReusePlan" ADD CONSTRAINT "ReusePlan_jobId_fkey" FOREIGN KEY ("jobId")
  REFERENCES "EvaluationJob"("id") ON DELETE CASCADE ON UPDATE CASCADE;
