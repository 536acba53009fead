CREATE TYPE "HealthState" AS ENUM ('UNKNOWN', 'HEALTHY', 'DEGRADED', 'UNHEALTHY');

CREATE TYPE "Derivation" AS ENUM ('RETRY_ERRORS', 'RESCORE');

ALTER TABLE "EvaluationJob" ADD COLUMN     "derivation" "Derivation",
ADD COLUMN     "sourceId" UUID;

ALTER TABLE "Run" ADD COLUMN     "judgeCostUsd" DECIMAL(30,12);

CREATE TABLE "Provider" (
    "id" UUID NOT NULL,
    "organizationId" UUID NOT NULL,
    "projectId" UUID NOT NULL,
    "name" TEXT NOT NULL,
    "slug" TEXT NOT NULL,
    "type" TEXT NOT NULL,
    "url" TEXT NOT NULL,
    "settings" JSONB NOT NULL DEFAULT '{}',
    "model" TEXT,
    "prices" JSONB,
    "requestsPerMinute" INTEGER,
    "enabled" BOOLEAN NOT NULL DEFAULT true,
    "revision" INTEGER NOT NULL DEFAULT 1,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "createdBy" TEXT NOT NULL,
    "updatedAt" TIMESTAMPTZ(3) NOT NULL,
    "updatedBy" TEXT NOT NULL,

    CONSTRAINT "Provider_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "ProviderSecret" (
    "id" UUID NOT NULL,
    "providerId" UUID NOT NULL,
    "origin" TEXT NOT NULL,
    "keyVersion" TEXT NOT NULL,
    "ciphertext" TEXT NOT NULL,
    "hint" TEXT,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "createdBy" TEXT NOT NULL,
    "updatedAt" TIMESTAMPTZ(3) NOT NULL,
    "updatedBy" TEXT NOT NULL,

    CONSTRAINT "ProviderSecret_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "ProviderUse" (
    "providerId" UUID NOT NULL,
    "versionId" UUID NOT NULL,

    CONSTRAINT "ProviderUse_pkey" PRIMARY KEY ("providerId","versionId")
);

CREATE TABLE "HealthCheck" (
    "id" UUID NOT NULL,
    "agentId" UUID NOT NULL,
    "versionId" UUID NOT NULL,
    "state" "HealthState" NOT NULL,
    "probe" TEXT NOT NULL,
    "httpStatus" INTEGER,
    "latencyMs" DOUBLE PRECISION,
    "detail" TEXT,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "createdBy" TEXT,

    CONSTRAINT "HealthCheck_pkey" PRIMARY KEY ("id")
);

CREATE UNIQUE INDEX "Provider_projectId_slug_key" ON "Provider"("projectId", "slug");

CREATE UNIQUE INDEX "ProviderSecret_providerId_origin_key" ON "ProviderSecret"("providerId", "origin");

CREATE INDEX "ProviderUse_versionId_idx" ON "ProviderUse"("versionId");

CREATE INDEX "HealthCheck_agentId_id_idx" ON "HealthCheck"("agentId", "id");

CREATE INDEX "HealthCheck_createdAt_idx" ON "HealthCheck"("createdAt");

CREATE INDEX "EvaluationJob_sourceId_idx" ON "EvaluationJob"("sourceId");

ALTER TABLE "Provider" ADD CONSTRAINT "Provider_organizationId_fkey" FOREIGN KEY ("organizationId") REFERENCES "Organization"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

ALTER TABLE "Provider" ADD CONSTRAINT "Provider_projectId_fkey" FOREIGN KEY ("projectId") REFERENCES "Project"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

ALTER TABLE "ProviderSecret" ADD CONSTRAINT "ProviderSecret_providerId_fkey" FOREIGN KEY ("providerId") REFERENCES "Provider"("id") ON DELETE CASCADE ON UPDATE CASCADE;

ALTER TABLE "ProviderUse" ADD CONSTRAINT "ProviderUse_providerId_fkey" FOREIGN KEY ("providerId") REFERENCES "Provider"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

ALTER TABLE "ProviderUse" ADD CONSTRAINT "ProviderUse_versionId_fkey" FOREIGN KEY ("versionId") REFERENCES "Version"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

ALTER TABLE "HealthCheck" ADD CONSTRAINT "HealthCheck_agentId_fkey" FOREIGN KEY ("agentId") REFERENCES "Artifact"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

ALTER TABLE "HealthCheck" ADD CONSTRAINT "HealthCheck_versionId_fkey" FOREIGN KEY ("versionId") REFERENCES "Version"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

ALTER TABLE "EvaluationJob" ADD CONSTRAINT "EvaluationJob_sourceId_fkey" FOREIGN KEY ("sourceId") REFERENCES "EvaluationJob"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

