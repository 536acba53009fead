// A backup's two files on disk. Only their owner can read them, and neither ever replaces another file.
import { randomBytes } from 'node:crypto'
import fs from 'node:fs'
import type { Writable } from 'node:stream'
import { finished } from 'node:stream/promises'
import { badInput, systemErrorCode, errorMessage } from '@broks-forge/sdk/errors'
import { base64Key } from '../../platform/config.ts'

/** In place of a file's name: standard output, or standard input. */
export const STANDARD_STREAM = '-'

export const defaultKeyFile = (file: string) => (file === STANDARD_STREAM ? undefined : `${file}.key`)

export function requireFreeName(file: string) {
  if (fs.lstatSync(file, { throwIfNoEntry: false }))
    throw badInput(`${file} exists, and a backup never overwrites. Give another name.`)
}

function publish(draft: string, file: string) {
  try {
    // Unlike a rename, a link fails if the name has been taken meanwhile.
    fs.linkSync(draft, file)
  } catch {
    requireFreeName(file)
    // This file system has no links.
    fs.renameSync(draft, file)
  }
}

/** The file gets its name only once it is whole and on disk. */
async function writeNewFile(file: string, write: (output: Writable) => Promise<void>) {
  const draft = `${file}.${randomBytes(4).toString('hex')}.partial`
  const handle = await fs.promises.open(draft, 'wx', 0o600).catch((error: unknown) => {
    const why = systemErrorCode(error) === 'ENOENT' ? 'no such folder' : errorMessage(error)
    throw badInput(`Cannot write ${file} (${why}).`)
  })
  // An error that comes while nobody is listening is reported by `finished`.
  const output = handle.createWriteStream({ flush: true }).on('error', () => {})
  try {
    await write(output)
    await finished(output.end())
    publish(draft, file)
  } finally {
    output.destroy()
    fs.rmSync(draft, { force: true })
  }
}

/** The key file gets its final name just before the backup does, so that no backup is without one and a failed one leaves none. */
export async function writeBackup(
  file: string,
  key: { file: string; keys: string[] } | undefined,
  dump: (output: Writable) => Promise<void>,
) {
  let writtenKeyFile: string | undefined
  async function dumpWithKey(output: Writable) {
    if (!key) return dump(output)
    await writeNewFile(key.file, (keyOutput) => {
      // In the form that FORGE_PREVIOUS_ENCRYPTION_KEYS takes.
      keyOutput.write(`${key.keys.join(',')}\n`)
      return dump(output)
    })
    writtenKeyFile = key.file
  }
  try {
    await (file === STANDARD_STREAM ? dumpWithKey(process.stdout) : writeNewFile(file, dumpWithKey))
  } catch (error) {
    if (writtenKeyFile) fs.rmSync(writtenKeyFile, { force: true })
    throw error
  }
}

export function readKeyFile(file: string) {
  let text: string
  try {
    text = fs.readFileSync(file, 'utf8')
  } catch (error) {
    throw badInput(`Cannot read the key file ${file} (${errorMessage(error)}).`)
  }
  const keys = text.trim().split(/[\s,]+/)
  if (keys.some((key) => !base64Key.safeParse(key).success))
    throw badInput(`${file} is not a key file. It must hold keys of 32 bytes in Base64, and nothing else.`)
  return keys
}
