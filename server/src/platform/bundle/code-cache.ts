// Keeps the bytecode of the bundle's chunks between runs. Node's own cache is missing in Node 20, and holds only what is
// compiled as a file loads, whereas most of a short command's compiling is of functions at their first call.
import { createHash } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import type { Script } from 'node:vm'
import { crc32 } from 'node:zlib'
import envPaths from 'env-paths'

const CHECKSUM_BYTES = 4
const UNUSED_MS = 30 * 24 * 3600_000

/** What is read from the folder is run, so nobody else may be able to write there. */
function isPrivate(folder: string) {
  const { uid, mode } = fs.statSync(folder)
  return !process.getuid || (uid === process.getuid() && (mode & 0o022) === 0)
}

/** A cache only saves time, so whatever goes wrong with it counts as a miss. */
function attempt<T>(work: () => T) {
  try {
    return work()
  } catch {
    return undefined
  }
}

/**
 * Chunks must be named for their content, as V8 checks only a source's length. `tag` stands for V8's version and flags.
 * Undefined where there can be no cache.
 */
export function openCodeCache(bundleFolder: string, tag: number) {
  if (process.env.NODE_DISABLE_COMPILE_CACHE) return undefined
  const root = path.join(envPaths('broks-forge', { suffix: '' }).cache, 'code')
  const key = createHash('sha256').update([bundleFolder, process.version, process.arch, tag].join()).digest('hex')
  const folder = path.join(root, key.slice(0, 16))
  const isTrusted = attempt(() => isPrivate(folder))
  if (isTrusted === false) return undefined

  function read(chunk: string) {
    const stored = fs.readFileSync(path.join(folder, chunk))
    const bytecode = stored.subarray(CHECKSUM_BYTES)
    return stored.readUInt32BE() === crc32(bytecode) ? bytecode : undefined
  }

  function removeStale() {
    for (const chunk of fs.readdirSync(folder))
      if (!fs.existsSync(path.join(bundleFolder, chunk))) fs.rmSync(path.join(folder, chunk), { force: true })
    for (const other of fs.readdirSync(root).map((name) => path.join(root, name)))
      if (Date.now() - fs.statSync(other).mtimeMs > UNUSED_MS) fs.rmSync(other, { recursive: true, force: true })
  }

  function write(scripts: Map<string, Script>) {
    fs.mkdirSync(folder, { recursive: true, mode: 0o700 })
    if (!isPrivate(folder)) return
    for (const [chunk, script] of scripts) {
      const bytecode = script.createCachedData()
      const checksum = Buffer.alloc(CHECKSUM_BYTES)
      checksum.writeUInt32BE(crc32(bytecode))
      fs.writeFileSync(path.join(folder, chunk), Buffer.concat([checksum, bytecode]), { mode: 0o600 })
    }
    removeStale()
  }

  return {
    read: (chunk: string) => (isTrusted ? attempt(() => read(chunk)) : undefined),
    write: (scripts: Map<string, Script>) => attempt(() => write(scripts)),
  }
}
