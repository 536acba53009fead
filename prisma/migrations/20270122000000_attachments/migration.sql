ALTER TABLE "Upload" ADD COLUMN "mediaType" TEXT, ADD COLUMN "sha256" TEXT;

CREATE TABLE "Attachment" (
    "projectId" UUID NOT NULL,
    "sha256" TEXT NOT NULL,
    "mediaType" TEXT NOT NULL,
    "bytes" INTEGER NOT NULL,
    "content" BYTEA NOT NULL,

    CONSTRAINT "Attachment_pkey" PRIMARY KEY ("projectId", "sha256")
);

-- Uncompressed, so that a slice is read without the rest.
ALTER TABLE "Attachment" ALTER COLUMN "content" SET STORAGE EXTERNAL;

CREATE TABLE "AttachmentUse" (
    "versionId" UUID NOT NULL,
    "projectId" UUID NOT NULL,
    "sha256" TEXT NOT NULL,

    CONSTRAINT "AttachmentUse_pkey" PRIMARY KEY ("versionId", "sha256")
);

CREATE INDEX "AttachmentUse_projectId_sha256_idx" ON "AttachmentUse"("projectId", "sha256");

ALTER TABLE "Attachment" ADD CONSTRAINT "Attachment_projectId_fkey" FOREIGN KEY ("projectId") REFERENCES "Project"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

ALTER TABLE "AttachmentUse" ADD CONSTRAINT "AttachmentUse_versionId_fkey" FOREIGN KEY ("versionId") REFERENCES "Version"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

ALTER TABLE "AttachmentUse" ADD CONSTRAINT "AttachmentUse_projectId_sha256_fkey" FOREIGN KEY ("projectId", "sha256") REFERENCES "Attachment"("projectId", "sha256") ON DELETE RESTRICT ON UPDATE CASCADE;
