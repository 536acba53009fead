
CREATE TYPE "Role" AS ENUM ('VIEWER', 'MEMBER', 'ADMIN', 'OWNER');

CREATE TYPE "ArtifactKind" AS ENUM ('AGENT', 'PROMPT', 'DATASET', 'PROFILE');

CREATE TYPE "ArtifactStatus" AS ENUM ('ACTIVE', 'ARCHIVED');

CREATE TYPE "Visibility" AS ENUM ('PROJECT', 'PRIVATE');

CREATE TYPE "MoveKind" AS ENUM ('PROMOTION', 'ROLLBACK', 'DEPRECATION', 'RESTORATION');

CREATE TYPE "JobStatus" AS ENUM ('PENDING', 'RUNNING', 'COMPLETED', 'FAILED', 'CANCELLED');

CREATE TYPE "RunOutcome" AS ENUM ('PASSED', 'FAILED', 'ERRORED', 'UNSCORED');

CREATE TABLE "User" (
    "id" UUID NOT NULL,
    "name" TEXT NOT NULL,
    "isPlatformAdmin" BOOLEAN NOT NULL DEFAULT false,
    "isMachineOwner" BOOLEAN,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "updatedAt" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "User_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "Organization" (
    "id" UUID NOT NULL,
    "name" TEXT NOT NULL,
    "slug" TEXT NOT NULL,
    "revision" INTEGER NOT NULL DEFAULT 1,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "createdBy" TEXT NOT NULL,
    "updatedAt" TIMESTAMPTZ(3) NOT NULL,
    "updatedBy" TEXT NOT NULL,
    "deletedAt" TIMESTAMPTZ(3),

    CONSTRAINT "Organization_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "Membership" (
    "id" UUID NOT NULL,
    "organizationId" UUID NOT NULL,
    "userId" UUID NOT NULL,
    "role" "Role" NOT NULL,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "createdBy" TEXT NOT NULL,
    "updatedAt" TIMESTAMPTZ(3) NOT NULL,
    "updatedBy" TEXT NOT NULL,

    CONSTRAINT "Membership_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "Project" (
    "id" UUID NOT NULL,
    "organizationId" UUID NOT NULL,
    "name" TEXT NOT NULL,
    "slug" TEXT NOT NULL,
    "description" TEXT,
    "revision" INTEGER NOT NULL DEFAULT 1,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "createdBy" TEXT NOT NULL,
    "updatedAt" TIMESTAMPTZ(3) NOT NULL,
    "updatedBy" TEXT NOT NULL,
    "deletedAt" TIMESTAMPTZ(3),

    CONSTRAINT "Project_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "ApiKey" (
    "id" UUID NOT NULL,
    "projectId" UUID NOT NULL,
    "name" TEXT NOT NULL,
    "role" "Role" NOT NULL,
    "sha256" TEXT NOT NULL,
    "hint" TEXT NOT NULL,
    "expiresAt" TIMESTAMPTZ(3),
    "lastUsedAt" TIMESTAMPTZ(3),
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "createdBy" TEXT NOT NULL,
    "revokedAt" TIMESTAMPTZ(3),
    "revokedBy" TEXT,

    CONSTRAINT "ApiKey_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "ApprovedTarget" (
    "id" UUID NOT NULL,
    "organizationId" UUID NOT NULL,
    "origin" TEXT NOT NULL,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "createdBy" TEXT NOT NULL,

    CONSTRAINT "ApprovedTarget_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "Artifact" (
    "id" UUID NOT NULL,
    "organizationId" UUID NOT NULL,
    "projectId" UUID NOT NULL,
    "kind" "ArtifactKind" NOT NULL,
    "name" TEXT NOT NULL,
    "slug" TEXT NOT NULL,
    "description" TEXT,
    "tags" TEXT[],
    "status" "ArtifactStatus" NOT NULL DEFAULT 'ACTIVE',
    "visibility" "Visibility" NOT NULL DEFAULT 'PROJECT',
    "ownerId" UUID,
    "details" JSONB NOT NULL DEFAULT '{}',
    "activeVersionId" UUID,
    "revision" INTEGER NOT NULL DEFAULT 1,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "createdBy" TEXT NOT NULL,
    "updatedAt" TIMESTAMPTZ(3) NOT NULL,
    "updatedBy" TEXT NOT NULL,
    "deletedAt" TIMESTAMPTZ(3),

    CONSTRAINT "Artifact_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "Version" (
    "id" UUID NOT NULL,
    "artifactId" UUID NOT NULL,
    "kind" "ArtifactKind" NOT NULL,
    "number" INTEGER NOT NULL,
    "content" JSONB NOT NULL,
    "fingerprint" TEXT NOT NULL,
    "notes" TEXT,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "createdBy" TEXT NOT NULL,

    CONSTRAINT "Version_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "PointerMove" (
    "id" UUID NOT NULL,
    "artifactId" UUID NOT NULL,
    "number" INTEGER NOT NULL,
    "kind" "MoveKind" NOT NULL,
    "fromVersionId" UUID,
    "toVersionId" UUID,
    "reason" TEXT,
    "jobId" UUID,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "createdBy" TEXT NOT NULL,

    CONSTRAINT "PointerMove_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "SecretHeader" (
    "id" UUID NOT NULL,
    "artifactId" UUID NOT NULL,
    "origin" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "keyVersion" TEXT NOT NULL,
    "ciphertext" TEXT NOT NULL,
    "hint" TEXT NOT NULL,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "createdBy" TEXT NOT NULL,
    "updatedAt" TIMESTAMPTZ(3) NOT NULL,
    "updatedBy" TEXT NOT NULL,

    CONSTRAINT "SecretHeader_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "Upload" (
    "id" UUID NOT NULL,
    "fileName" TEXT NOT NULL,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "createdBy" TEXT NOT NULL,

    CONSTRAINT "Upload_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "UploadChunk" (
    "uploadId" UUID NOT NULL,
    "number" INTEGER NOT NULL,
    "bytes" BYTEA NOT NULL,

    CONSTRAINT "UploadChunk_pkey" PRIMARY KEY ("uploadId","number")
);

CREATE TABLE "DatasetItem" (
    "versionId" UUID NOT NULL,
    "sequence" INTEGER NOT NULL,
    "key" TEXT,
    "input" TEXT,
    "inputIsJson" BOOLEAN NOT NULL,
    "expected" TEXT,
    "expectedIsJson" BOOLEAN NOT NULL,
    "columns" TEXT,

    CONSTRAINT "DatasetItem_pkey" PRIMARY KEY ("versionId","sequence")
);

CREATE TABLE "EvaluationJob" (
    "id" UUID NOT NULL,
    "organizationId" UUID NOT NULL,
    "projectId" UUID NOT NULL,
    "agentId" UUID NOT NULL,
    "agentVersionId" UUID NOT NULL,
    "datasetVersionId" UUID NOT NULL,
    "promptVersionId" UUID,
    "profileVersionId" UUID,
    "pins" JSONB NOT NULL,
    "gate" JSONB NOT NULL,
    "concurrency" INTEGER NOT NULL,
    "trials" INTEGER NOT NULL,
    "retries" INTEGER NOT NULL,
    "timeoutMs" INTEGER NOT NULL,
    "maxCostUsd" DOUBLE PRECISION,
    "idempotencyKey" TEXT,
    "requestHash" TEXT NOT NULL,
    "correlationId" TEXT NOT NULL,
    "status" "JobStatus" NOT NULL DEFAULT 'PENDING',
    "stopReason" TEXT,
    "stopCause" TEXT,
    "pausedUntil" TIMESTAMPTZ(3),
    "resumes" INTEGER NOT NULL DEFAULT 0,
    "planned" INTEGER NOT NULL,
    "cursor" INTEGER NOT NULL DEFAULT 0,
    "passed" INTEGER NOT NULL DEFAULT 0,
    "failed" INTEGER NOT NULL DEFAULT 0,
    "errored" INTEGER NOT NULL DEFAULT 0,
    "unscored" INTEGER NOT NULL DEFAULT 0,
    "spentUsd" DECIMAL(30,12) NOT NULL DEFAULT 0,
    "summary" JSONB,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "createdBy" TEXT NOT NULL,
    "updatedAt" TIMESTAMPTZ(3) NOT NULL,
    "updatedBy" TEXT NOT NULL,
    "startedAt" TIMESTAMPTZ(3),
    "completedAt" TIMESTAMPTZ(3),

    CONSTRAINT "EvaluationJob_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "Lane" (
    "jobId" UUID NOT NULL,
    "number" INTEGER NOT NULL,
    "slots" INTEGER NOT NULL,
    "turn" INTEGER NOT NULL DEFAULT 0,
    "leaseUntil" TIMESTAMPTZ(3),
    "queuedAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "claimed" INTEGER[] DEFAULT ARRAY[]::INTEGER[],
    "running" INTEGER NOT NULL DEFAULT 0,

    CONSTRAINT "Lane_pkey" PRIMARY KEY ("jobId","number")
);

CREATE TABLE "Run" (
    "jobId" UUID NOT NULL,
    "sequence" INTEGER NOT NULL,
    "trial" INTEGER NOT NULL,
    "outcome" "RunOutcome" NOT NULL,
    "prompt" TEXT,
    "output" TEXT,
    "reasoning" TEXT,
    "toolCalls" TEXT,
    "latencyMs" DOUBLE PRECISION NOT NULL,
    "firstTokenMs" DOUBLE PRECISION,
    "inputTokens" INTEGER,
    "outputTokens" INTEGER,
    "cachedTokens" INTEGER,
    "reasoningTokens" INTEGER,
    "costUsd" DECIMAL(30,12),
    "httpStatus" INTEGER,
    "attempts" INTEGER NOT NULL,
    "finishReason" TEXT,
    "error" TEXT,
    "errorClass" TEXT,
    "results" JSONB NOT NULL,
    "completedAt" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "Run_pkey" PRIMARY KEY ("jobId","sequence","trial")
);

CREATE UNIQUE INDEX "User_isMachineOwner_key" ON "User"("isMachineOwner");

CREATE UNIQUE INDEX "Organization_slug_key" ON "Organization"("slug");

CREATE INDEX "Membership_userId_idx" ON "Membership"("userId");

CREATE UNIQUE INDEX "Membership_organizationId_userId_key" ON "Membership"("organizationId", "userId");

CREATE UNIQUE INDEX "Project_organizationId_slug_key" ON "Project"("organizationId", "slug");

CREATE UNIQUE INDEX "ApiKey_sha256_key" ON "ApiKey"("sha256");

CREATE INDEX "ApiKey_projectId_id_idx" ON "ApiKey"("projectId", "id");

CREATE UNIQUE INDEX "ApprovedTarget_organizationId_origin_key" ON "ApprovedTarget"("organizationId", "origin");

CREATE UNIQUE INDEX "Artifact_activeVersionId_key" ON "Artifact"("activeVersionId");

CREATE UNIQUE INDEX "Artifact_projectId_kind_slug_key" ON "Artifact"("projectId", "kind", "slug");

CREATE UNIQUE INDEX "Version_artifactId_number_key" ON "Version"("artifactId", "number");

CREATE UNIQUE INDEX "Version_artifactId_fingerprint_key" ON "Version"("artifactId", "fingerprint");

CREATE UNIQUE INDEX "PointerMove_artifactId_number_key" ON "PointerMove"("artifactId", "number");

CREATE UNIQUE INDEX "SecretHeader_artifactId_origin_name_key" ON "SecretHeader"("artifactId", "origin", "name");

CREATE INDEX "EvaluationJob_projectId_id_idx" ON "EvaluationJob"("projectId", "id");

CREATE INDEX "EvaluationJob_agentId_id_idx" ON "EvaluationJob"("agentId", "id");

CREATE INDEX "EvaluationJob_agentVersionId_idx" ON "EvaluationJob"("agentVersionId");

CREATE INDEX "EvaluationJob_datasetVersionId_idx" ON "EvaluationJob"("datasetVersionId");

CREATE INDEX "EvaluationJob_promptVersionId_idx" ON "EvaluationJob"("promptVersionId");

CREATE INDEX "EvaluationJob_profileVersionId_idx" ON "EvaluationJob"("profileVersionId");

CREATE INDEX "EvaluationJob_status_idx" ON "EvaluationJob"("status");

CREATE UNIQUE INDEX "EvaluationJob_projectId_idempotencyKey_key" ON "EvaluationJob"("projectId", "idempotencyKey");

ALTER TABLE "Membership" ADD CONSTRAINT "Membership_organizationId_fkey" FOREIGN KEY ("organizationId") REFERENCES "Organization"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

ALTER TABLE "Membership" ADD CONSTRAINT "Membership_userId_fkey" FOREIGN KEY ("userId") REFERENCES "User"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

ALTER TABLE "Project" ADD CONSTRAINT "Project_organizationId_fkey" FOREIGN KEY ("organizationId") REFERENCES "Organization"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

ALTER TABLE "ApiKey" ADD CONSTRAINT "ApiKey_projectId_fkey" FOREIGN KEY ("projectId") REFERENCES "Project"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

ALTER TABLE "ApprovedTarget" ADD CONSTRAINT "ApprovedTarget_organizationId_fkey" FOREIGN KEY ("organizationId") REFERENCES "Organization"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

ALTER TABLE "Artifact" ADD CONSTRAINT "Artifact_organizationId_fkey" FOREIGN KEY ("organizationId") REFERENCES "Organization"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

ALTER TABLE "Artifact" ADD CONSTRAINT "Artifact_projectId_fkey" FOREIGN KEY ("projectId") REFERENCES "Project"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

ALTER TABLE "Artifact" ADD CONSTRAINT "Artifact_ownerId_fkey" FOREIGN KEY ("ownerId") REFERENCES "User"("id") ON DELETE SET NULL ON UPDATE CASCADE;

ALTER TABLE "Artifact" ADD CONSTRAINT "Artifact_activeVersionId_fkey" FOREIGN KEY ("activeVersionId") REFERENCES "Version"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

ALTER TABLE "Version" ADD CONSTRAINT "Version_artifactId_fkey" FOREIGN KEY ("artifactId") REFERENCES "Artifact"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

ALTER TABLE "PointerMove" ADD CONSTRAINT "PointerMove_artifactId_fkey" FOREIGN KEY ("artifactId") REFERENCES "Artifact"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

ALTER TABLE "PointerMove" ADD CONSTRAINT "PointerMove_fromVersionId_fkey" FOREIGN KEY ("fromVersionId") REFERENCES "Version"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

ALTER TABLE "PointerMove" ADD CONSTRAINT "PointerMove_toVersionId_fkey" FOREIGN KEY ("toVersionId") REFERENCES "Version"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

ALTER TABLE "PointerMove" ADD CONSTRAINT "PointerMove_jobId_fkey" FOREIGN KEY ("jobId") REFERENCES "EvaluationJob"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

ALTER TABLE "SecretHeader" ADD CONSTRAINT "SecretHeader_artifactId_fkey" FOREIGN KEY ("artifactId") REFERENCES "Artifact"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

ALTER TABLE "UploadChunk" ADD CONSTRAINT "UploadChunk_uploadId_fkey" FOREIGN KEY ("uploadId") REFERENCES "Upload"("id") ON DELETE CASCADE ON UPDATE CASCADE;

ALTER TABLE "DatasetItem" ADD CONSTRAINT "DatasetItem_versionId_fkey" FOREIGN KEY ("versionId") REFERENCES "Version"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

ALTER TABLE "EvaluationJob" ADD CONSTRAINT "EvaluationJob_organizationId_fkey" FOREIGN KEY ("organizationId") REFERENCES "Organization"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

ALTER TABLE "EvaluationJob" ADD CONSTRAINT "EvaluationJob_projectId_fkey" FOREIGN KEY ("projectId") REFERENCES "Project"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

ALTER TABLE "EvaluationJob" ADD CONSTRAINT "EvaluationJob_agentId_fkey" FOREIGN KEY ("agentId") REFERENCES "Artifact"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

ALTER TABLE "EvaluationJob" ADD CONSTRAINT "EvaluationJob_agentVersionId_fkey" FOREIGN KEY ("agentVersionId") REFERENCES "Version"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

ALTER TABLE "EvaluationJob" ADD CONSTRAINT "EvaluationJob_datasetVersionId_fkey" FOREIGN KEY ("datasetVersionId") REFERENCES "Version"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

ALTER TABLE "EvaluationJob" ADD CONSTRAINT "EvaluationJob_promptVersionId_fkey" FOREIGN KEY ("promptVersionId") REFERENCES "Version"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

ALTER TABLE "EvaluationJob" ADD CONSTRAINT "EvaluationJob_profileVersionId_fkey" FOREIGN KEY ("profileVersionId") REFERENCES "Version"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

ALTER TABLE "Lane" ADD CONSTRAINT "Lane_jobId_fkey" FOREIGN KEY ("jobId") REFERENCES "EvaluationJob"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

ALTER TABLE "Run" ADD CONSTRAINT "Run_jobId_fkey" FOREIGN KEY ("jobId") REFERENCES "EvaluationJob"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- An upload is read once and dropped, so compressing it would only cost time.
ALTER TABLE "UploadChunk" ALTER COLUMN "bytes" SET STORAGE EXTERNAL;
