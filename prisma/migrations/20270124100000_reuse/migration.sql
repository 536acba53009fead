-- A restore migrates and loads in one transaction, in which a value added to a type cannot be used.
ALTER TYPE "Derivation" RENAME TO "OldDerivation";
CREATE TYPE "Derivation" AS ENUM ('RETRY_ERRORS', 'RESCORE', 'REUSE');
ALTER TABLE "EvaluationJob" ALTER COLUMN "derivation" TYPE "Derivation" USING "derivation"::text::"Derivation";
DROP TYPE "OldDerivation";

ALTER TABLE "Run" ADD COLUMN "reusedFrom" UUID;

CREATE TABLE "ReusePlan" (
  "jobId" UUID NOT NULL,
  "sourceItems" INTEGER[],

  CONSTRAINT "ReusePlan_pkey" PRIMARY KEY ("jobId")
);

ALTER TABLE "ReusePlan" ADD CONSTRAINT "ReusePlan_jobId_fkey" FOREIGN KEY ("jobId")
  REFERENCES "EvaluationJob"("id") ON DELETE CASCADE ON UPDATE CASCADE;
