-- CreateTable
CREATE TABLE "Span" (
    "jobId" UUID NOT NULL,
    "sequence" INTEGER NOT NULL,
    "trial" INTEGER NOT NULL,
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
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "Span_pkey" PRIMARY KEY ("jobId","sequence","trial","spanId")
);

-- AddForeignKey
ALTER TABLE "Span" ADD CONSTRAINT "Span_jobId_fkey" FOREIGN KEY ("jobId") REFERENCES "EvaluationJob"("id") ON DELETE RESTRICT ON UPDATE CASCADE;
