CREATE TABLE "Secret" (
    "id" UUID NOT NULL,
    "artifactId" UUID NOT NULL,
    "versionId" UUID,
    "jobId" UUID,
    "metric" TEXT NOT NULL,
    "origin" TEXT NOT NULL,
    "place" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "keyVersion" TEXT NOT NULL,
    "ciphertext" TEXT NOT NULL,
    "updatedAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "Secret_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "JobProviderSecret" (
    "jobId" UUID NOT NULL,
    "providerId" UUID NOT NULL,
    "origin" TEXT NOT NULL,
    "keyVersion" TEXT NOT NULL,
    "ciphertext" TEXT NOT NULL,

    CONSTRAINT "JobProviderSecret_pkey" PRIMARY KEY ("jobId", "providerId")
);

CREATE INDEX "Secret_artifactId_jobId_idx" ON "Secret"("artifactId", "jobId");
CREATE INDEX "Secret_versionId_idx" ON "Secret"("versionId");
CREATE INDEX "Secret_jobId_idx" ON "Secret"("jobId");
CREATE INDEX "JobProviderSecret_providerId_idx" ON "JobProviderSecret"("providerId");

ALTER TABLE "Secret" ADD CONSTRAINT "Secret_artifactId_fkey" FOREIGN KEY ("artifactId") REFERENCES "Artifact"("id") ON DELETE CASCADE ON UPDATE CASCADE;
ALTER TABLE "Secret" ADD CONSTRAINT "Secret_versionId_fkey" FOREIGN KEY ("versionId") REFERENCES "Version"("id") ON DELETE CASCADE ON UPDATE CASCADE;
ALTER TABLE "Secret" ADD CONSTRAINT "Secret_jobId_fkey" FOREIGN KEY ("jobId") REFERENCES "EvaluationJob"("id") ON DELETE CASCADE ON UPDATE CASCADE;
ALTER TABLE "JobProviderSecret" ADD CONSTRAINT "JobProviderSecret_jobId_fkey" FOREIGN KEY ("jobId") REFERENCES "EvaluationJob"("id") ON DELETE CASCADE ON UPDATE CASCADE;
ALTER TABLE "JobProviderSecret" ADD CONSTRAINT "JobProviderSecret_providerId_fkey" FOREIGN KEY ("providerId") REFERENCES "Provider"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- Handing these values to their versions needs a URL parser, and sealing the keys in settings needs the encryption key.
-- server/src/app/upgrade does both at the next start, for each project that is marked below.
INSERT INTO "Secret" ("id", "artifactId", "metric", "origin", "place", "name", "keyVersion", "ciphertext", "updatedAt")
SELECT "id", "artifactId", '', "origin", 'header', "name", "keyVersion", "ciphertext", "updatedAt" FROM "SecretHeader";

DROP TABLE "SecretHeader";

ALTER TABLE "Project" ADD COLUMN "hasUnsealedKeys" BOOLEAN NOT NULL DEFAULT true;
ALTER TABLE "Project" ALTER COLUMN "hasUnsealedKeys" SET DEFAULT false;
