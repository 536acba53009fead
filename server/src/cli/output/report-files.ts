// The JUnit and Markdown files that a CI server reads.
import fs from 'node:fs'
import path from 'node:path'
import { pipeline } from 'node:stream/promises'
import { setTimeout as sleep } from 'node:timers/promises'
import type { ForgeClient } from '@broks-forge/sdk/client/client'
import { badInput, ForgeError, errorMessage } from '@broks-forge/sdk/errors'
import { printNote } from './terminal.ts'

/** Together they outlast a stalled download. */
const DOWNLOAD_ATTEMPTS = 40
const RETRY_MS = 2000

export type ReportFiles = Partial<Record<'junit' | 'markdown', string>>

const listRequestedFiles = (files: ReportFiles) =>
  (['junit', 'markdown'] as const).flatMap((format) =>
    files[format] === undefined ? [] : { format, file: files[format] },
  )

/** Before the job starts, so that no call is paid for a report that cannot be saved. */
export function requireWritable(files: ReportFiles) {
  for (const { format, file } of listRequestedFiles(files)) {
    try {
      fs.mkdirSync(path.dirname(file), { recursive: true })
      const isNew = !fs.existsSync(file)
      fs.closeSync(fs.openSync(file, 'a'))
      if (isNew) fs.rmSync(file)
    } catch (error) {
      throw badInput(`Cannot write the file for --${format}: ${errorMessage(error)}`)
    }
  }
}

/** A build that has run should not fail because others are downloading at that moment. */
async function downloadWithRetry(client: ForgeClient, target: string) {
  for (let attempt = 1; ; attempt++) {
    try {
      return await client.request(target)
    } catch (error) {
      if (!(error instanceof ForgeError && error.code === 'RATE_LIMITED') || attempt === DOWNLOAD_ATTEMPTS) throw error
      if (attempt === 1) printNote(`${error.message} Waiting…`)
      await sleep(RETRY_MS)
    }
  }
}

export async function writeReports(client: ForgeClient, jobId: string, files: ReportFiles) {
  for (const { format, file } of listRequestedFiles(files)) {
    await pipeline(
      await downloadWithRetry(client, `/exports/${jobId}?format=${format}`),
      fs.createWriteStream(file),
    ).catch((error: unknown) => {
      throw new ForgeError(
        'UNAVAILABLE',
        `${file} is incomplete (${errorMessage(error)}). \`forge export ${jobId} --format ${format}\` prints it.`,
      )
    })
  }
}
