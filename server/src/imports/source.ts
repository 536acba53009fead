// The file that an import or a preview was given, and the options to read it with.
import type { datasetVersionSchema, ReadOptions } from '@broks-forge/sdk/schema/dataset'
import type * as z from 'zod'
import type { Artifact } from '../../generated/prisma/client.ts'
import type { Context } from '../platform/context.ts'
import { createThreadPool } from '../platform/concurrency/threads.ts'
import { fileInMemory, type DatasetFile } from '../datasets/formats/file.ts'
import { columnNames, datasetContent } from '../datasets/items/item.ts'
import { findColumnCandidates } from '../datasets/mapping.ts'
import { isReadWhole } from '../datasets/formats/read-file.ts'
import type { ReaderHost, ReaderThread } from './reader-thread.ts'
import { createDatasetReader, type DatasetReader } from './reader.ts'
import { openUpload } from './uploads.ts'

export type ImportInput = z.output<typeof datasetVersionSchema>

/** Text is read in short steps, and up to this size it is not worth starting a thread for. */
const MAX_BYTES_WITHOUT_THREAD = 16_000_000

const withThread = createThreadPool<ReaderThread>('reader-thread')

/** The mapping of the version that has just this file's columns: the active one, else the newest. */
async function findEarlierMapping({ db }: Context, dataset: Artifact, reader: DatasetReader, options: ReadOptions) {
  const names = new Set(await reader.columns(options))
  const versions = await db.version.findMany({
    where: { artifactId: dataset.id },
    orderBy: { number: 'desc' },
    take: 100,
  })
  const alike = [...versions.filter(({ id }) => id === dataset.activeVersionId), ...versions]
    .map(datasetContent)
    .find(
      (content) => columnNames(content).length === names.size && columnNames(content).every((name) => names.has(name)),
    )
  if (!alike) return {}
  // Later JSON rows may bring an expected value under a usual name, which must still be found.
  const mayBeFound =
    alike.expectedColumn === null &&
    findColumnCandidates('expected', [...names], { input: alike.inputColumn }).length === 0
  return { input: alike.inputColumn, expected: mayBeFound ? undefined : alike.expectedColumn }
}

export async function openImportSource(ctx: Context, input: ImportInput) {
  const upload = input.uploadId === undefined ? null : await openUpload(ctx, input.uploadId)
  const file = upload ?? fileInMemory('', Buffer.from(input.text ?? ''))
  const { input: inputColumn, expected, turns, goal, checks, format, sheet, header, records, encoding } = input
  const options = { input: inputColumn, expected, turns, goal, checks, format, sheet, header, records }
  const given: ReadOptions = upload ? { ...options, encoding } : options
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
  const inherits = mappedLike && given.input === undefined && given.expected === undefined
  const read = async (reader: DatasetReader) =>
    work(reader, inherits ? { ...given, ...(await findEarlierMapping(ctx, mappedLike, reader, given)) } : given)
  const needsThread = file.size > MAX_BYTES_WITHOUT_THREAD || isReadWhole(file, given)
  return needsThread ? onThread(ctx, file, read) : read(createDatasetReader(file))
}
