-- CreateTable
CREATE TABLE "Pattern" (
    "key" TEXT NOT NULL,
    "type" TEXT NOT NULL,
    "title" TEXT NOT NULL,
    "category" TEXT NOT NULL,
    "summary" TEXT NOT NULL,
    "detectionHint" TEXT NOT NULL,
    "remediation" TEXT NOT NULL,
    "expectedImprovement" TEXT NOT NULL,
    "severity" TEXT NOT NULL,
    "confidence" TEXT NOT NULL,
    "tags" TEXT[],

    CONSTRAINT "Pattern_pkey" PRIMARY KEY ("key")
);

-- CreateTable
CREATE TABLE "PatternEdge" (
    "fromKey" TEXT NOT NULL,
    "toKey" TEXT NOT NULL,
    "kind" TEXT NOT NULL,
    "weight" DOUBLE PRECISION NOT NULL,

    CONSTRAINT "PatternEdge_pkey" PRIMARY KEY ("fromKey","toKey","kind")
);

-- AddForeignKey
ALTER TABLE "PatternEdge" ADD CONSTRAINT "PatternEdge_fromKey_fkey" FOREIGN KEY ("fromKey") REFERENCES "Pattern"("key") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "PatternEdge" ADD CONSTRAINT "PatternEdge_toKey_fkey" FOREIGN KEY ("toKey") REFERENCES "Pattern"("key") ON DELETE RESTRICT ON UPDATE CASCADE;
