import { pipeline } from 'node:stream/promises'
import { CANCEL, RESUME } from '@broks-forge/sdk/client/operations'
import { systemErrorCode, ForgeError } from '@broks-forge/sdk/errors'
import { withServer } from '../connect.ts'
import { waitAndReport, type OutputOptions } from '../follow-job.ts'
import { requireWritable } from '../output/report-files.ts'
import { printNote } from '../output/terminal.ts'

export function resumeCommand(id: string, options: OutputOptions & { maxCostUsd?: number }) {
  requireWritable(options)
  return withServer(async ({ client, takeSignals }) => {
    const interrupted = takeSignals()
    await client.query(RESUME, { id, maxCostUsd: options.maxCostUsd }).catch((error: unknown) => {
      // The job is complete, as it often is by the time that someone comes back for its verdict.
      if (!(error instanceof ForgeError && error.code === 'CONFLICT')) throw error
      printNote(error.message)
    })
    return waitAndReport(client, id, interrupted, options)
  })
}

export const cancelCommand = (id: string) =>
  withServer(async ({ client }) => {
    const { status } = (await client.query(CANCEL, { id })).cancelEvaluation
    console.log(status === 'CANCELLED' ? 'Cancelled.' : `The job had already ended as ${status}.`)
  })

export const exportCommand = (id: string, { format }: { format?: string }) =>
  withServer(async ({ client }) => {
    const lines = await client.download(`/exports/${encodeURIComponent(id)}${format ? `?format=${format}` : ''}`)
    await pipeline(lines, process.stdout, { end: false }).catch((error: unknown) => {
      // The reader has what it wanted, as `head` does.
      if (systemErrorCode(error) !== 'EPIPE')
        throw new ForgeError(
          'UNAVAILABLE',
          'The export broke off and is incomplete, as it does if its reader pauses for 30 seconds. Run it again.',
        )
    })
  })
