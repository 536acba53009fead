// The JUnit and Markdown files that a CI server reads.
import fs from 'node:fs'
import path from 'node:path'
import { pipeline } from 'node:stream/promises'
import { badInput, ForgeError, messageOf } from '../platform/errors.ts'
import type { Client } from './client.ts'

export type ReportFiles = Partial<Record<'junit' | 'markdown', string>>

const wanted = (files: ReportFiles) =>
  (['junit', 'markdown'] as const).flatMap((format) =>
    files[format] === undefined ? [] : { format, file: files[format] },
  )

/** Before the job starts, so that no call is paid for a report that cannot be saved. */
export function requireWritable(files: ReportFiles) {
  for (const { format, file } of wanted(files)) {
    try {
      fs.mkdirSync(path.dirname(file), { recursive: true })
      const isNew = !fs.existsSync(file)
      fs.closeSync(fs.openSync(file, 'a'))
      if (isNew) fs.rmSync(file)
    } catch (error) {
      throw badInput(`Cannot write the file for --${format}: ${messageOf(error)}`)
    }
  }
}

export async function writeReports(client: Client, jobId: string, files: ReportFiles) {
  for (const { format, file } of wanted(files)) {
    await pipeline(await client.download(`/exports/${jobId}?format=${format}`), fs.createWriteStream(file)).catch(
      (error: unknown) => {
        throw new ForgeError(
          'UNAVAILABLE',
          `${file} is incomplete (${messageOf(error)}). \`forge export ${jobId} --format ${format}\` prints it.`,
        )
      },
    )
  }
}
