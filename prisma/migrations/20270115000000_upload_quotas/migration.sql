ALTER TABLE "Upload" ADD COLUMN "bytes" INTEGER NOT NULL DEFAULT 0, ADD COLUMN "organizationId" UUID;

UPDATE "Upload" u SET "bytes" = (
  SELECT coalesce(sum(octet_length(c."bytes")), 0) FROM "UploadChunk" c WHERE c."uploadId" = u."id"
);
