-- Spans were keyed by job, item and trial. Each run that has any gets a trace, whose id is the run's UUID: the job's,
-- with the run's number in the last 32 bits.
CREATE TABLE "Trace" (
    "projectId" UUID NOT NULL,
    "id" UUID NOT NULL,
    "jobId" UUID,
    "sequence" INTEGER,
    "trial" INTEGER,

    CONSTRAINT "Trace_run_check" CHECK (num_nulls("jobId", "sequence", "trial") IN (0, 3))
);

INSERT INTO "Trace"
SELECT j."projectId", (left(j.id::text, 28) || lpad(to_hex((sequence - 1) * j.trials + trial), 8, '0'))::uuid, j.id, sequence, trial
FROM (SELECT DISTINCT "jobId", sequence, trial FROM "Span") runs JOIN "EvaluationJob" j ON j.id = runs."jobId"
ORDER BY j.id, sequence, trial;

-- Copying the rows leaves no dead ones behind, as an UPDATE would. The keys are made afterwards, with one sort each.
ALTER TABLE "Span" RENAME TO "SpanByRun";

CREATE TABLE "Span" (
    "projectId" UUID NOT NULL,
    "traceId" UUID NOT NULL,
    "spanId" TEXT NOT NULL,
    "parentSpanId" TEXT,
    "name" TEXT NOT NULL,
    "startNanos" BIGINT NOT NULL,
    "endNanos" BIGINT NOT NULL,
    "error" TEXT,
    "attributes" JSONB NOT NULL,
    "documents" JSONB NOT NULL,
    "documentCount" INTEGER,
    "bestScore" DOUBLE PRECISION,
    "size" INTEGER NOT NULL,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP
);

INSERT INTO "Span"
SELECT j."projectId", (left(j.id::text, 28) || lpad(to_hex((sequence - 1) * j.trials + trial), 8, '0'))::uuid,
    s."spanId", s."parentSpanId", s.name, s."startNanos", s."endNanos", s.error, s.attributes, s.documents,
    s."documentCount", s."bestScore", s.size, s."createdAt"
FROM "SpanByRun" s JOIN "EvaluationJob" j ON j.id = s."jobId";

DROP TABLE "SpanByRun";

ALTER TABLE "Trace" ADD CONSTRAINT "Trace_pkey" PRIMARY KEY ("projectId", "id");
CREATE UNIQUE INDEX "Trace_jobId_sequence_trial_key" ON "Trace"("jobId", "sequence", "trial");
ALTER TABLE "Span" ADD CONSTRAINT "Span_pkey" PRIMARY KEY ("projectId", "traceId", "spanId");

ALTER TABLE "Trace" ADD CONSTRAINT "Trace_projectId_fkey" FOREIGN KEY ("projectId") REFERENCES "Project"("id") ON DELETE RESTRICT ON UPDATE CASCADE;
ALTER TABLE "Trace" ADD CONSTRAINT "Trace_jobId_fkey" FOREIGN KEY ("jobId") REFERENCES "EvaluationJob"("id") ON DELETE RESTRICT ON UPDATE CASCADE;
ALTER TABLE "Span" ADD CONSTRAINT "Span_projectId_traceId_fkey" FOREIGN KEY ("projectId", "traceId") REFERENCES "Trace"("projectId", "id") ON DELETE CASCADE ON UPDATE CASCADE;
