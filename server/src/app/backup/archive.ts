// The container: a gzipped tar of the manifest and then each table's rows. It is written and read in one pass.
import type { Readable, Writable } from 'node:stream'
import { pipeline } from 'node:stream/promises'
import { createGunzip, createGzip } from 'node:zlib'
import { badInput, systemErrorCode, errorMessage } from '@broks-forge/sdk/errors'
import tar from 'tar-stream'
import { damagedBackup, notABackup, parseManifest, type Manifest } from './manifest.ts'

const MANIFEST = 'manifest.json'
/** A tar entry states its size up front, so a table goes in as parts that fit in memory. */
const PART_BYTES = 1024 * 1024
const MAX_MANIFEST_BYTES = 1024 * 1024
const ZLIB = { chunkSize: 256 * 1024 }

const tableFolder = (table: string) => `tables/${encodeURIComponent(table)}/`

async function* splitIntoParts(pieces: AsyncIterable<Buffer>) {
  let held: Buffer[] = []
  let size = 0
  for await (const piece of pieces) {
    held.push(piece)
    if ((size += piece.length) < PART_BYTES) continue
    yield Buffer.concat(held)
    held = []
    size = 0
  }
  if (size > 0) yield Buffer.concat(held)
}

/** Leaves `output` open. */
export async function writeArchive(
  output: Writable,
  manifest: Manifest,
  readRows: (table: Manifest['tables'][number]) => AsyncIterable<Buffer>,
  signal: AbortSignal,
) {
  const pack = tar.pack()
  const add = (name: string, bytes: Buffer) =>
    new Promise<void>((resolve, reject) => {
      pack.entry({ name, mode: 0o600 }, bytes, (error) => (error ? reject(error) : resolve())).on('error', reject)
    })
  async function fill() {
    await add(MANIFEST, Buffer.from(JSON.stringify(manifest, null, 2)))
    for (const table of manifest.tables) {
      let number = 0
      for await (const part of splitIntoParts(readRows(table)))
        await add(`${tableFolder(table.name)}${String(++number).padStart(6, '0')}`, part)
    }
    pack.finalize()
  }
  fill().catch((error: Error) => pack.destroy(error))
  await pipeline(pack as AsyncIterable<Buffer>, createGzip({ ...ZLIB, level: 3 }), output, { end: false, signal })
}

function toReadError(source: string, error: unknown, hasBegun: boolean) {
  if (error instanceof Error && 'syscall' in error) return badInput(`Cannot read ${source} (${error.message}).`)
  if (systemErrorCode(error) === 'Z_BUF_ERROR') return damagedBackup(source, 'it is cut short')
  const isZlibs =
    systemErrorCode(error) === 'Z_DATA_ERROR' && !/header check|compression method/.test(errorMessage(error))
  if (isZlibs) return damagedBackup(source, errorMessage(error))
  return hasBegun ? damagedBackup(source, 'an entry cannot be read') : notABackup(source)
}

/** Ends only once gzip has verified the checksum of the whole file. */
async function* readChunks(source: string, input: Readable, signal: AbortSignal) {
  const extract = tar.extract()
  const reading = pipeline(input, createGunzip(ZLIB), extract as unknown as Writable, { signal })
  // An entry that is being read may learn only that its stream has closed, and the pipeline knows why.
  const failure = reading.catch((error: unknown) => error)
  let hasBegun = false
  try {
    for await (const entry of extract) {
      hasBegun = true
      for await (const bytes of entry as AsyncIterable<Buffer>) yield { name: entry.header.name, bytes }
    }
    await reading
  } catch (error) {
    throw toReadError(source, (await failure) ?? error, hasBegun)
  }
}

/** `source` names the input in errors. Tables must be read in the manifest's order. */
export async function openArchive(source: string, input: Readable, signal: AbortSignal) {
  const pieces = readChunks(source, input, signal)
  let next = await pieces.next()
  // A failure stays in the chain, so it reaches `verify` even if the reader that met it had already given up.
  let advancing: Promise<unknown> = Promise.resolve()
  const advance = () => (advancing = advancing.then(async () => (next = await pieces.next())))

  async function* under(prefix: string) {
    for (; !next.done && next.value.name.startsWith(prefix); await advance()) yield next.value.bytes
  }

  async function readJson() {
    let bytes = Buffer.alloc(0)
    for await (const piece of under(MANIFEST)) {
      bytes = Buffer.concat([bytes, piece])
      if (bytes.length > MAX_MANIFEST_BYTES) throw notABackup(source)
    }
    try {
      return JSON.parse(bytes.toString()) as unknown
    } catch {
      throw bytes.includes('broks-forge-backup')
        ? damagedBackup(source, 'its manifest is not JSON')
        : notABackup(source)
    }
  }

  return {
    source,
    manifest: parseManifest(source, await readJson()),
    rowsOf: (table: string) => under(tableFolder(table)),
    async skip(table: string) {
      while (!next.done && next.value.name.startsWith(tableFolder(table))) await advance()
    },
    /** Reads whatever is left, and throws if the file is not whole. */
    async verify() {
      while (!next.done) await advance()
    },
  }
}

export type Archive = Awaited<ReturnType<typeof openArchive>>
