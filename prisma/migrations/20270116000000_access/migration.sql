-- An audit entry keeps who made it. Earlier entries get the name and the address that are known now.
ALTER TABLE "AuditEntry" ADD COLUMN "actorName" TEXT, ADD COLUMN "actorEmail" TEXT;

UPDATE "AuditEntry" entry SET "actorName" = actor.name, "actorEmail" = actor.email
FROM (
  SELECT 'user:' || id AS id, name, email FROM "User"
  UNION ALL
  SELECT 'api-key:' || k.id, k.name, maker.email FROM "ApiKey" k JOIN "User" maker ON maker.id = k."makerId"
) actor
WHERE actor.id = entry."createdBy";

UPDATE "AuditEntry" SET "actorName" = "createdBy" WHERE "actorName" IS NULL;

ALTER TABLE "AuditEntry" ALTER COLUMN "actorName" SET NOT NULL;

CREATE TABLE "TargetRequest" (
    "id" UUID NOT NULL,
    "organizationId" UUID NOT NULL,
    "origin" TEXT NOT NULL,
    "reason" TEXT,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "createdBy" TEXT NOT NULL,
    "declinedAt" TIMESTAMPTZ(3),
    "declineReason" TEXT,

    CONSTRAINT "TargetRequest_pkey" PRIMARY KEY ("id")
);

CREATE UNIQUE INDEX "TargetRequest_organizationId_origin_key" ON "TargetRequest"("organizationId", "origin");

ALTER TABLE "TargetRequest" ADD CONSTRAINT "TargetRequest_organizationId_fkey" FOREIGN KEY ("organizationId") REFERENCES "Organization"("id") ON DELETE CASCADE ON UPDATE CASCADE;

ALTER TABLE "RegressionCheck" ADD COLUMN "idempotencyKey" TEXT, ADD COLUMN "requestHash" TEXT;

CREATE UNIQUE INDEX "RegressionCheck_projectId_idempotencyKey_key" ON "RegressionCheck"("projectId", "idempotencyKey");
