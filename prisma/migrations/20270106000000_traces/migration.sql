-- CreateTable
CREATE TABLE "Span" (
    "traceId" UUID NOT NULL,
    "spanId" TEXT NOT NULL,
    "parentSpanId" TEXT,
    "jobId" UUID NOT NULL,
    "name" TEXT NOT NULL,
    "startNanos" BIGINT NOT NULL,
    "endNanos" BIGINT NOT NULL,
    "error" TEXT,
    "attributes" JSONB NOT NULL,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "Span_pkey" PRIMARY KEY ("traceId","spanId")
);

-- CreateIndex
CREATE INDEX "Span_jobId_idx" ON "Span"("jobId");

-- AddForeignKey
ALTER TABLE "Span" ADD CONSTRAINT "Span_jobId_fkey" FOREIGN KEY ("jobId") REFERENCES "EvaluationJob"("id") ON DELETE RESTRICT ON UPDATE CASCADE;
