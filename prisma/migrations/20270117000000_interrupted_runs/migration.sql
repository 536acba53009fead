ALTER TABLE "Run" ALTER COLUMN "latencyMs" DROP NOT NULL;
ALTER TABLE "ImportedRun" ALTER COLUMN "latencyMs" DROP NOT NULL;

ALTER TABLE "EvaluationJob" ADD COLUMN "costCoverage" JSONB;
ALTER TABLE "Lane" ADD COLUMN "pauseReason" TEXT, ADD COLUMN "paidUsd" DECIMAL(30,12) NOT NULL DEFAULT 0;

CREATE TABLE "UngradedRun" (
    "jobId" UUID NOT NULL,
    "position" INTEGER NOT NULL,
    "run" TEXT NOT NULL,
    "costUsd" DECIMAL(30,12),
    "judgeCostUsd" DECIMAL(30,12),

    CONSTRAINT "UngradedRun_pkey" PRIMARY KEY ("jobId","position")
);

ALTER TABLE "UngradedRun" ADD CONSTRAINT "UngradedRun_jobId_fkey" FOREIGN KEY ("jobId") REFERENCES "EvaluationJob"("id") ON DELETE CASCADE ON UPDATE CASCADE;
