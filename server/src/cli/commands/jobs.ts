import { pipeline } from 'node:stream/promises'
import type { ForgeClient } from '@broks-forge/sdk/client/client'
import { CANCEL, RESUME } from '@broks-forge/sdk/client/operations'
import { systemErrorCode, ForgeError } from '@broks-forge/sdk/errors'
import { pluralize } from '@broks-forge/sdk/format'
import { withServer } from '../connect.ts'
import { waitAndReport, type OutputOptions } from '../follow-job.ts'
import { cancelBenchmark, isBenchmarkId, loadBenchmarkJobs, waitAndReportMatrix } from '../follow-matrix.ts'
import type { SuiteSource } from '../forge-file/load.ts'
import { requireWritable } from '../output/report-files.ts'
import { printNote } from '../output/terminal.ts'
import { loadPinnedCode } from '../runner/pinned-code.ts'
import { withPinnedRunner } from '../runner/pinned-runner.ts'
import type { Runner } from '../runner/runner.ts'

/** One that is refused does not hold back the others. */
async function resumeEach(client: ForgeClient, ids: string[], maxCostUsd: number | undefined) {
  const refusals = new Map<string, ForgeError>()
  for (const id of ids) {
    await client.query(RESUME, { id, maxCostUsd }).catch((error: unknown) => {
      if (!(error instanceof ForgeError) || error.code === 'UNAVAILABLE') throw error
      refusals.set(id, error)
    })
  }
  const [first] = refusals.values()
  // A conflict is mostly a job that is complete, as it often is by the time that someone comes back for its verdict.
  if (first && first.code !== 'CONFLICT' && refusals.size === ids.length) throw first
  for (const [id, { message }] of refusals) printNote(ids.length > 1 ? `${id} was not resumed. ${message}` : message)
}

/** Resumes a job, or a benchmark's, if stopped. `follow` gets the runner that they need, which comes from `source`. */
export async function resumeJob<Result>(
  client: ForgeClient,
  { id, maxCostUsd, source }: { id: string; maxCostUsd?: number | undefined; source: SuiteSource },
  follow: (runner?: Runner) => Promise<Result>,
) {
  const ids = isBenchmarkId(id)
    ? (await loadBenchmarkJobs(client, id)).flatMap((job) => (job.status === 'COMPLETED' ? [] : job.id))
    : [id]
  const unfinished = (await Promise.all(ids.map((each) => loadPinnedCode(client, each))))
    .filter(({ status }) => status !== 'COMPLETED')
    .map((pinned) => ({ pinned, callsAgent: pinned.runner?.callsAgent ?? false }))
  return withPinnedRunner(client, unfinished, source, async (runner) => {
    await resumeEach(client, ids, maxCostUsd)
    return follow(runner)
  })
}

export function resumeCommand(id: string, source: SuiteSource, options: OutputOptions & { maxCostUsd?: number }) {
  requireWritable(options)
  return withServer(({ client, takeSignals }) => {
    const interrupted = takeSignals()
    return resumeJob(client, { id, source, maxCostUsd: options.maxCostUsd }, (runner) =>
      (isBenchmarkId(id) ? waitAndReportMatrix : waitAndReport)(client, id, interrupted, options, runner),
    )
  })
}

export const cancelCommand = (id: string) =>
  withServer(async ({ client }) => {
    if (isBenchmarkId(id)) {
      const cancelled = await cancelBenchmark(client, id)
      return console.log(cancelled > 0 ? `Cancelled ${pluralize(cancelled, 'job')}.` : 'Its jobs had already ended.')
    }
    const { status } = (await client.query(CANCEL, { id })).cancelEvaluation
    console.log(status === 'CANCELLED' ? 'Cancelled.' : `The job had already ended as ${status}.`)
  })

export const exportCommand = (id: string, { format, slice = [] }: { format?: string; slice?: string[] }) =>
  withServer(async ({ client }) => {
    const query = new URLSearchParams(format ? { format } : {})
    for (const column of slice) query.append('slice', column)
    const lines = await client.request(`/exports/${encodeURIComponent(id)}?${query}`)
    await pipeline(lines, process.stdout, { end: false }).catch((error: unknown) => {
      // The reader has what it wanted, as `head` does.
      if (systemErrorCode(error) !== 'EPIPE')
        throw new ForgeError(
          'UNAVAILABLE',
          'The export broke off and is incomplete, as it does if its reader pauses for 30 seconds. Run it again.',
        )
    })
  })
