-- CreateIndex
CREATE INDEX "PointerMove_toVersionId_idx" ON "PointerMove"("toVersionId");
