import { listMissingAttachments } from '../datasets/attachments/attachments.ts'
import { builder } from '../platform/graphql/builder.ts'

export const AttachmentInput = builder.inputType('AttachmentInput', {
  description: 'An image, PDF or audio file that messages name as `{ file: NAME }`.',
  fields: (t) => ({
    name: t.string({ description: "As the messages write it, or its last part. The upload's own by default." }),
    uploadId: t.id({ description: 'From `POST /uploads?name=FILE`.' }),
    sha256: t.string({ description: 'In place of an upload, for a file that the project has.' }),
  }),
})

builder.queryField('missingAttachments', (t) =>
  t.stringList({
    description:
      'Of up to 1,000 SHA-256 hashes, those whose files the project lacks. One that does not exist lacks all.',
    args: { project: t.arg.string({ required: true }), hashes: t.arg.stringList({ required: true }) },
    resolve: (_root, { project, hashes }, ctx) => listMissingAttachments(ctx, project, hashes),
  }),
)
