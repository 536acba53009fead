import { pipeline } from 'node:stream/promises'
import type { ForgeClient } from '@broks-forge/sdk/client/client'
import { CANCEL, RESUME } from '@broks-forge/sdk/client/operations'
import { systemErrorCode, ForgeError } from '@broks-forge/sdk/errors'
import { withServer } from '../connect.ts'
import { waitAndReport, type OutputOptions } from '../follow-job.ts'
import { requireWritable } from '../output/report-files.ts'
import { printNote } from '../output/terminal.ts'
import { loadPinnedCode } from '../runner/pinned-code.ts'
import { withPinnedRunner, type SuiteSource } from '../runner/pinned-runner.ts'
import type { Runner } from '../runner/runner.ts'

/** Resumes the job if it has stopped. `follow` gets the runner that it needs, which comes from `source`. */
export async function resumeJob<Result>(
  client: ForgeClient,
  { id, maxCostUsd, source }: { id: string; maxCostUsd?: number | undefined; source: SuiteSource },
  follow: (runner?: Runner) => Promise<Result>,
) {
  const found = await loadPinnedCode(client, id)
  const pinned = found.status === 'COMPLETED' ? { ...found, runner: null } : found
  return withPinnedRunner(
    client,
    { pinned, callsAgent: pinned.runner?.callsAgent ?? false, source },
    async (runner) => {
      await client.query(RESUME, { id, maxCostUsd }).catch((error: unknown) => {
        // The job is complete, as it often is by the time that someone comes back for its verdict.
        if (!(error instanceof ForgeError && error.code === 'CONFLICT')) throw error
        printNote(error.message)
      })
      return follow(runner)
    },
  )
}

export function resumeCommand(
  id: string,
  source: string | undefined,
  options: OutputOptions & { maxCostUsd?: number },
) {
  requireWritable(options)
  return withServer(({ client, takeSignals }) => {
    const interrupted = takeSignals()
    return resumeJob(client, { id, source, maxCostUsd: options.maxCostUsd }, (runner) =>
      waitAndReport(client, id, interrupted, options, runner),
    )
  })
}

export const cancelCommand = (id: string) =>
  withServer(async ({ client }) => {
    const { status } = (await client.query(CANCEL, { id })).cancelEvaluation
    console.log(status === 'CANCELLED' ? 'Cancelled.' : `The job had already ended as ${status}.`)
  })

export const exportCommand = (id: string, { format }: { format?: string }) =>
  withServer(async ({ client }) => {
    const lines = await client.request(`/exports/${encodeURIComponent(id)}${format ? `?format=${format}` : ''}`)
    await pipeline(lines, process.stdout, { end: false }).catch((error: unknown) => {
      // The reader has what it wanted, as `head` does.
      if (systemErrorCode(error) !== 'EPIPE')
        throw new ForgeError(
          'UNAVAILABLE',
          'The export broke off and is incomplete, as it does if its reader pauses for 30 seconds. Run it again.',
        )
    })
  })
