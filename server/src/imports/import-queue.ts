// A request that reads a file or copies a dataset waits in a queue before it takes a connection or a lock.
import { datasetVersionSchema, type ReadOptions } from '@broks-forge/sdk/schema/dataset'
import { safeValidate } from '@broks-forge/sdk/schema/validation'
import type { Version } from '../../generated/prisma/client.ts'
import type { Context } from '../platform/context.ts'
import { inTransaction } from '../platform/database/database.ts'
import { tenantKey } from '../platform/concurrency/request-queues.ts'
import { datasetContent } from '../datasets/items/item.ts'
import { isCompressed, isReadWhole } from '../datasets/formats/read-file.ts'
import { findUpload, sumUploadBytes } from './uploads.ts'

const SMALL_BYTES = 2_000_000
/** The assumed compression ratio of a compressed file. */
const INFLATION = 10

interface ImportSources {
  /** As the request named it. */
  project?: string
  /** The input of a dataset version. One that is not valid is left for the import to refuse. */
  version?: unknown
  /** A gate's baseline, which may be an upload. */
  baseline?: string | undefined
  /** A stored version whose items are read. */
  copied?: Version
  isPreview?: boolean
}

async function bytesToRead(ctx: Context, { version, baseline, copied, isPreview }: ImportSources) {
  const sized = (name: string, bytes: number, options: ReadOptions) =>
    isPreview && !isReadWhole({ name }, options) ? 0 : bytes * (isCompressed({ name }, options) ? INFLATION : 1)
  async function uploaded(id: string | undefined, options: ReadOptions = {}) {
    const upload = id?.startsWith('upload:') ? await findUpload(ctx, id) : null
    return upload ? sized(upload.fileName, upload.bytes, options) : 0
  }
  const {
    text = '',
    items,
    uploadId,
    attachments = [],
    ...options
  } = safeValidate(datasetVersionSchema, version).data ?? {}
  const stored = copied ? datasetContent(copied).bytes : 0
  const attached = !isPreview && attachments.length > 0 ? await sumUploadBytes(ctx, attachments) : 0
  return (
    stored +
    attached +
    sized('', items ? JSON.stringify(items).length : text.length, options) +
    (await uploaded(uploadId, options)) +
    (await uploaded(baseline))
  )
}

export async function inImportQueue<T>(ctx: Context, imports: ImportSources, work: () => Promise<T>) {
  if (ctx.db !== ctx.prisma) return work()
  const tenant = tenantKey(ctx, imports.project)
  if ((await bytesToRead(ctx, imports)) <= SMALL_BYTES) return ctx.queues.smallImports.run(tenant, ctx.signal, work)
  return ctx.queues.largeImports.run(tenant, ctx.signal, async () => {
    // It may have waited for minutes.
    await ctx.reauthenticate()
    return work()
  })
}

export const inImportTransaction = <T>(request: Context, imports: ImportSources, work: (ctx: Context) => Promise<T>) =>
  inImportQueue(request, imports, () => inTransaction(request, work))
