// The file that an import or a preview was given, and the options to read it with.
import type { datasetVersionSchema, ReadOptions } from '@broks-forge/sdk/schema/dataset'
import type * as z from 'zod'
import type { Artifact } from '../../generated/prisma/client.ts'
import type { Context } from '../platform/context.ts'
import { createThreadPool } from '../platform/concurrency/threads.ts'
import { fileInMemory, type DatasetFile } from '../datasets/formats/file.ts'
import { columnNames, datasetContent } from '../datasets/items/item.ts'
import { hasOnlyConversations } from '../datasets/items/scenario.ts'
import { findColumnCandidates, withRolesByName, type MappingOptions, type Role } from '../datasets/mapping.ts'
import { isReadWhole, withFormatRoles } from '../datasets/formats/read-file.ts'
import type { ReaderHost, ReaderThread } from './reader-thread.ts'
import { createDatasetReader, type DatasetReader } from './reader.ts'
import { openUpload } from './uploads.ts'

export type ImportInput = z.output<typeof datasetVersionSchema>

/** Text is read in short steps, and up to this size it is not worth starting a thread for. */
const MAX_BYTES_WITHOUT_THREAD = 16_000_000

const withThread = createThreadPool<ReaderThread>('reader-thread')

/** The version that has just this file's columns: the active one, else the newest. Its roles, or else the active one's, carry over. */
async function findEarlierMapping({ db }: Context, dataset: Artifact, reader: DatasetReader, options: MappingOptions) {
  const versions = await db.version.findMany({
    where: { artifactId: dataset.id },
    orderBy: { number: 'desc' },
    take: 100,
  })
  const isUnmapped = options.input === undefined && options.expected === undefined
  const names = isUnmapped ? await reader.columns(options) : []
  const active = versions.filter(({ id }) => id === dataset.activeVersionId).map(datasetContent)
  const alike = [...active, ...versions.map(datasetContent)].find(
    (content) =>
      columnNames(content).length === names.length && columnNames(content).every((name) => names.includes(name)),
  )
  // The first item need not have every role, and checks that became a plain column would grade nothing.
  const roles = Object.entries((alike ?? active[0])?.roles ?? {}) as [Role, string][]
  const roleNames = [...roles, ...(options.roleNames ?? [])]
  if (!alike) return { roleNames }
  // Later JSON rows may bring a value under a usual name, which must still be found.
  const keep = (part: 'input' | 'expected', others: ReadOptions) =>
    alike[`${part}Column`] ??
    (findColumnCandidates(part, names, { ...others, roleNames }).length > 0 ? null : undefined)
  return {
    roleNames,
    input: hasOnlyConversations(alike) ? keep('input', { expected: alike.expectedColumn }) : alike.inputColumn,
    expected: keep('expected', { input: alike.inputColumn }),
  }
}

function openInlineItems(items: unknown[], options: ReadOptions) {
  const lines = Buffer.from(items.map((item) => `${JSON.stringify(item)}\n`).join(''))
  return {
    file: { ...fileInMemory('', lines), isInline: true },
    given: withRolesByName({ ...options, format: 'JSONL' }),
  }
}

export async function openImportSource(
  ctx: Context,
  { uploadId, text, items, notes: _notes, encoding, attachments, ...written }: ImportInput,
) {
  const options = { ...written, files: written.files ?? (attachments?.length ? true : undefined) }
  if (items) return { ...openInlineItems(items, options), discard: () => undefined }
  const upload = uploadId === undefined ? null : await openUpload(ctx, uploadId)
  const file: DatasetFile = upload ?? fileInMemory('', Buffer.from(text ?? ''))
  const given = withFormatRoles(file, upload ? { ...options, encoding } : options)
  return { file, given, discard: () => upload?.discard() }
}

async function onThread<T>({ signal }: Context, file: DatasetFile, work: (reader: DatasetReader) => Promise<T>) {
  // A storage error would lose its class on its way through the thread.
  let storeFault: unknown
  // A transaction has one connection, which runs one statement at a time.
  let previous: Promise<unknown> = Promise.resolve()
  const host: ReaderHost = {
    slice(start, end) {
      const reading = previous.then(() => file.slice(start, end))
      previous = reading.catch((error: unknown) => (storeFault = error))
      return reading
    },
  }
  return withThread(signal, host, async (thread) => {
    await thread.open(file.name, file.size)
    const result = await work(thread).catch((error: unknown) => Promise.reject(storeFault ?? error))
    await Promise.all([previous, thread.close()])
    return result
  })
}

/** With `mappedLike`, a file that names no column is mapped as that dataset's versions were, so an export comes back. */
export function withReader<T>(
  ctx: Context,
  { file, given }: Awaited<ReturnType<typeof openImportSource>>,
  mappedLike: Artifact | undefined,
  work: (reader: DatasetReader, options: ReadOptions) => Promise<T>,
) {
  const read = async (reader: DatasetReader) =>
    work(reader, mappedLike ? { ...given, ...(await findEarlierMapping(ctx, mappedLike, reader, given)) } : given)
  const needsThread = file.size > MAX_BYTES_WITHOUT_THREAD || isReadWhole(file, given)
  return needsThread ? onThread(ctx, file, read) : read(createDatasetReader(file))
}
