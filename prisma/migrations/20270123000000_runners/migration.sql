CREATE TABLE "Runner" (
    "jobId" UUID NOT NULL,
    "tokenHash" TEXT NOT NULL,
    "connection" UUID,
    "leaseUntil" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "Runner_pkey" PRIMARY KEY ("jobId")
);

CREATE TABLE "RunnerMessage" (
    "jobId" UUID NOT NULL,
    "address" UUID NOT NULL,
    "id" UUID NOT NULL,
    "body" TEXT NOT NULL,

    CONSTRAINT "RunnerMessage_pkey" PRIMARY KEY ("jobId", "address", "id")
);

ALTER TABLE "Runner" ADD CONSTRAINT "Runner_jobId_fkey" FOREIGN KEY ("jobId") REFERENCES "EvaluationJob"("id") ON DELETE CASCADE ON UPDATE CASCADE;

ALTER TABLE "RunnerMessage" ADD CONSTRAINT "RunnerMessage_jobId_fkey" FOREIGN KEY ("jobId") REFERENCES "Runner"("jobId") ON DELETE CASCADE ON UPDATE CASCADE;

INSERT INTO "Pattern" ("key", "type", "category", "severity", "confidence", "tags",
    "title", "summary", "detectionHint", "remediation", "expectedImprovement") VALUES
('CODE_FAILURE', 'FAILURE_MODE', 'RELIABILITY', 'HIGH', 'HIGH', '{calls,code}',
    'Local code fails',
    'A function threw or ended its process, a command failed, or the runner that called them went away.',
    'Runs that errored with the class CODE_ERROR, or a job that stopped because its runner was lost.',
    'Mend the code at the place that a run''s error names. If the runner ended, resume the job where its code is.',
    'Every item gets an answer.');

INSERT INTO "PatternEdge" ("fromKey", "kind", "toKey", "weight") VALUES
('CODE_FAILURE', 'RELATED_TO', 'HTTP_ERROR', 0.4);
