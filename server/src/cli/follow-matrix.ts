// Follows a benchmark's jobs in the order in which they run, under one progress bar, and reports its leaderboard.
import type { ForgeClient } from '@broks-forge/sdk/client/client'
import {
  BENCHMARK_JOBS,
  BENCHMARK_REPORT,
  CANCEL,
  type JobReport,
  type JobUpdate,
  type MatrixReport,
} from '@broks-forge/sdk/client/operations'
import { notFound } from '@broks-forge/sdk/errors'
import { waitForJobs, type OutputOptions } from './follow-job.ts'
import { formatMatrixReport } from './output/leaderboard.ts'
import { createProgressBar, OUTCOMES } from './output/progress-bar.ts'
import { writeReports } from './output/report-files.ts'
import { createPainter, EXIT, printJson } from './output/terminal.ts'
import { retryWhileUnavailable } from './retry.ts'
import type { Runner } from './runner/runner.ts'

export const isBenchmarkId = (id: string) => id.startsWith('benchmark:')

export async function loadBenchmarkJobs(client: ForgeClient, id: string) {
  const { benchmark } = await client.query(BENCHMARK_JOBS, { id })
  if (!benchmark) throw notFound('benchmark', id)
  return benchmark.jobs
}

export async function loadBenchmark(client: ForgeClient, id: string) {
  const { benchmark } = await client.query(BENCHMARK_REPORT, { id })
  if (!benchmark) throw notFound('benchmark', id)
  return benchmark
}

/** Those that wait go first, or each would start when the one before it ends. Gives how many were under way or waiting. */
export async function cancelBenchmark(client: ForgeClient, id: string) {
  const jobs = await loadBenchmarkJobs(client, id)
  const groups = ['PENDING', 'RUNNING'].map((wanted) => jobs.filter(({ status }) => status === wanted))
  for (const group of groups) await Promise.all(group.map((job) => client.query(CANCEL, { id: job.id })))
  return groups.flat().length
}

function addProgress(current: JobUpdate['progress'], ended: JobReport[], planned: number) {
  const progress = { ...current, planned }
  for (const { summary } of ended) {
    progress.finished += summary.total
    for (const outcome of OUTCOMES) progress[outcome] += summary[outcome]
  }
  return progress
}

export async function waitForMatrix(
  client: ForgeClient,
  id: string,
  interrupted: AbortSignal,
  withFailures: boolean,
  runner?: Runner,
) {
  const jobs = await retryWhileUnavailable(client, interrupted, () => loadBenchmarkJobs(client, id))
  const planned = jobs.reduce((sum, { progress }) => sum + progress.planned, 0)
  const bar = createProgressBar()
  const show = ({ progress, statusReason }: JobUpdate, done: JobReport[]) =>
    bar.show(
      { progress: addProgress(progress, done, planned), statusReason },
      `job ${done.length + 1} of ${jobs.length}  `,
    )
  let cancelling: Promise<unknown> | undefined
  const cancel = () => (cancelling ??= cancelBenchmark(client, id))
  const whole = { id, jobIds: jobs.map((job) => job.id), bar: { ...bar, show }, cancel }
  const ended = await waitForJobs(client, whole, interrupted, withFailures, runner)

  const { leaderboard, ...benchmark } = await retryWhileUnavailable(client, interrupted, () =>
    loadBenchmark(client, id),
  )
  const entries = leaderboard.entries.flatMap((entry) => {
    const job = ended.find((each) => each.id === entry.job.id)
    return job ? { ...entry, job } : []
  })
  const spentUsd = ended.reduce((sum, job) => sum + job.spentUsd, 0)
  return { ...benchmark, spentUsd, leaderboard: { ...leaderboard, entries } } satisfies MatrixReport
}

export async function waitAndReportMatrix(
  client: ForgeClient,
  id: string,
  interrupted: AbortSignal,
  { json = false, takeReport, ...files }: OutputOptions,
  runner?: Runner,
) {
  const report = await waitForMatrix(client, id, interrupted, !json, runner)
  if (takeReport) takeReport(report)
  else if (json) printJson(report)
  else process.stdout.write(formatMatrixReport(report, createPainter(process.stdout), runner?.file))
  await writeReports(client, id, files)
  return EXIT[report.gate.outcome]
}
