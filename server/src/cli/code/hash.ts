// The hash of users' code. No path goes into it, so it is the same on any machine.
import { createHash } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import { isFile, resolveLinks } from './files.ts'
import { scanJavaScript, type Source } from './javascript-imports.ts'
import { findPythonImports } from './python-imports.ts'

export const JAVASCRIPT_EXTENSIONS = ['.ts', '.mts', '.cts', '.tsx', '.js', '.mjs', '.cjs', '.jsx']

/** A larger file, such as a model's weights, counts by its size and this much of its two ends. */
const MAX_READ_BYTES = 16_000_000

const sha256 = (data: string | Buffer) => createHash('sha256').update(data).digest('hex')

export const hashCode = (parts: string[]) => sha256(JSON.stringify(parts))

export function readPart(file: string, start: number, length: number) {
  const descriptor = fs.openSync(file, 'r')
  try {
    const bytes = Buffer.allocUnsafe(length)
    return bytes.subarray(0, fs.readSync(descriptor, bytes, 0, length, start))
  } finally {
    fs.closeSync(descriptor)
  }
}

function hashFile(file: string) {
  const { size } = fs.statSync(file)
  if (size > MAX_READ_BYTES) {
    const half = MAX_READ_BYTES / 2
    return hashCode([String(size), sha256(readPart(file, 0, half)), sha256(readPart(file, size - half, half))])
  }
  const bytes = fs.readFileSync(file)
  return sha256(bytes.includes(0) ? bytes : Buffer.from(bytes.toString('latin1').replaceAll('\r\n', '\n'), 'latin1'))
}

async function readSource(file: string, entry: string, folder: string, scanned: Map<string, Source>): Promise<Source> {
  if (file.endsWith('.py')) return { imports: findPythonImports(file, entry, folder) }
  if (JAVASCRIPT_EXTENSIONS.includes(path.extname(file)) && !scanned.has(file))
    for (const [each, source] of await scanJavaScript(file, entry)) scanned.set(each, source)
  return scanned.get(file) ?? { imports: [] }
}

/** Hashes a file and the local files that it imports. `esModules` are those that must not be compiled to CommonJS. */
export async function hashSources(entry: string, folder: string) {
  if (!isFile(entry)) return { digest: '', files: [], isSelfContained: false, esModules: [] }
  const scanned = new Map<string, Source>()
  const sources = new Map<string, Source>()
  // Level by level, so that the order is that of the imports and not of the answers.
  for (let level = [entry]; level.length > 0;) {
    const read = await Promise.all(
      level.map(async (file) => [file, await readSource(file, entry, folder, scanned)] as const),
    )
    for (const [file, source] of read) sources.set(file, source)
    level = [...new Set(read.flatMap(([, { imports }]) => imports))].filter((file) => !sources.has(file))
  }

  const files = [...sources.keys()]
  const needsEsModules = [...sources.values()].some(({ needsEsModule }) => needsEsModule)
  return {
    digest: hashCode(files.map(hashFile)),
    files,
    isSelfContained: [...sources.values()].every(({ isSelfContained }) => isSelfContained),
    esModules: [...sources].flatMap(([file, { isEsModule }]) => (needsEsModules && isEsModule ? file : [])),
  }
}

/** The function that it gives tells whether the hash has changed. It reads the files only if their times or sizes have. */
export function watchSources(entry: string, folder: string, { digest, files }: { digest: string; files: string[] }) {
  const readStamps = () =>
    [entry, ...files]
      .map((file) => fs.statSync(file, { throwIfNoEntry: false }))
      .map((stats) => `${stats?.ctimeMs} ${stats?.size}`)
      .join()
  let known = readStamps()
  return async () => {
    const stamps = readStamps()
    if (stamps !== known && (await hashSources(resolveLinks(entry), folder)).digest !== digest) return true
    known = stamps
    return false
  }
}
