// The file that an import or a preview was given, and the options to read it with.
import type * as z from 'zod'
import type { Artifact } from '../../generated/prisma/client.ts'
import type { Context } from '../platform/context.ts'
import { ForgeError } from '../platform/errors.ts'
import { fileInMemory, type DatasetFile } from './file.ts'
import type { datasetVersionSchema, ReadOptions } from './import-schema.ts'
import { columnNames, datasetContent } from './item.ts'
import { candidatesFor } from './mapping.ts'
import { readRows } from './read-file.ts'
import type { Row } from './rows.ts'
import { openUpload } from './uploads.ts'

export type VersionInput = z.output<typeof datasetVersionSchema>

/** The first rows, and the refusal that came instead of more. */
export async function firstRows(file: DatasetFile, options: ReadOptions, most: number) {
  const rows: Row[] = []
  try {
    for await (const batch of readRows(file, options, most)) {
      rows.push(...batch.slice(0, most - rows.length))
      if (rows.length === most) break
    }
    return { rows }
  } catch (error) {
    if (!(error instanceof ForgeError)) throw error
    return { rows, refusal: error }
  }
}

/** The mapping of the version that has just this file's columns: the active one, else the newest. */
async function earlierMapping({ db }: Context, dataset: Artifact, file: DatasetFile, options: ReadOptions) {
  const [first] = (await firstRows(file, { ...options, input: null }, 1)).rows
  const names = new Set(first?.cells.map(([name]) => name))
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
    alike.expectedColumn === null && candidatesFor('expected', [...names], { input: alike.inputColumn }).length === 0
  return { input: alike.inputColumn, expected: mayBeFound ? undefined : alike.expectedColumn }
}

/** With `mappedLike`, a file that names no column is mapped as that dataset's versions were, so an export comes back. */
export async function openSource(ctx: Context, input: VersionInput, mappedLike?: Artifact) {
  const upload = input.uploadId === undefined ? null : await openUpload(ctx, input.uploadId)
  const file = upload ?? fileInMemory('', Buffer.from(input.text ?? ''))
  const given: ReadOptions = upload ? input : { ...input, encoding: undefined }
  const inherits = mappedLike && input.input === undefined && input.expected === undefined
  const options = inherits ? { ...given, ...(await earlierMapping(ctx, mappedLike, file, given)) } : given
  return { file, options, discard: () => upload?.discard() }
}
