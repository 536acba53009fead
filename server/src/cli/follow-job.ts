// Waits for a job to end, through a server restart if need be, and reports it.
import { setTimeout as sleep } from 'node:timers/promises'
import type { ForgeClient } from '@broks-forge/sdk/client/client'
import { throwErrors } from '@broks-forge/sdk/client/http'
import {
  CANCEL,
  REPORT,
  RESUME,
  WATCH,
  type JobReport,
  type MatrixReport,
  type JobUpdate,
  type JobStartReply,
} from '@broks-forge/sdk/client/operations'
import { ForgeError, errorMessage, notFound } from '@broks-forge/sdk/errors'
import { RESTART_MS, retryWhileUnavailable } from './retry.ts'
import type { Runner } from './runner/runner.ts'
import { createProgressBar } from './output/progress-bar.ts'
import { writeReports, type ReportFiles } from './output/report-files.ts'
import { formatReport } from './output/job.ts'
import { EXIT, printNote, createPainter, printJson } from './output/terminal.ts'

/** How long to keep retrying after each error code. */
const RETRY_WINDOW_MS: Record<string, number> = { UNAVAILABLE: RESTART_MS, DISK_FULL: RESTART_MS, INTERNAL: 60_000 }
const RETRY_MS = 250
const MAX_RESUMES = 5

async function watchOnce(
  client: ForgeClient,
  id: string,
  interrupted: AbortSignal,
  onUpdate: (job: JobUpdate) => void,
) {
  for await (const reply of client.subscribe(WATCH, { id }, interrupted)) {
    throwErrors(reply)
    const job = reply.data?.evaluationJob
    if (!job) continue
    if (job.status !== 'PENDING' && job.status !== 'RUNNING') return
    onUpdate(job)
  }
  throw new ForgeError('UNAVAILABLE', 'The server closed the connection.')
}

/** What a command follows: one job, or the jobs of a benchmark in the order in which they run. */
interface Followed {
  id: string
  jobIds: string[]
  /** `show` also gets the jobs that have ended. */
  bar: { show(job: JobUpdate, ended: JobReport[]): void; clear(): void }
  cancel(): Promise<unknown>
}

async function waitForEnd(
  client: ForgeClient,
  { id, whole, ended }: { id: string; whole: Followed; ended: JobReport[] },
  interrupted: AbortSignal,
  withFailures: boolean,
) {
  const { bar } = whole
  let lostAt: number | undefined
  let noted: string | undefined
  function onUpdate(job: JobUpdate) {
    lostAt = undefined
    bar.show(job, ended)
  }
  for (;;) {
    const isCancelling = interrupted.aborted
    try {
      if (lostAt !== undefined && !(await client.relocate()))
        throw new ForgeError('UNAVAILABLE', 'The server is not running.')
      await (isCancelling ? whole.cancel() : watchOnce(client, id, interrupted, onUpdate))
      const { evaluationJob } = await client.query(REPORT, { id, withFailures })
      if (!evaluationJob) throw notFound('job', id)
      return evaluationJob
    } catch (error) {
      const patienceMs = error instanceof ForgeError && RETRY_WINDOW_MS[error.code]
      if (!patienceMs) throw error
      if (interrupted.aborted && !isCancelling) continue
      if (isCancelling || performance.now() - (lostAt ?? Infinity) > patienceMs) {
        throw new ForgeError(
          'UNAVAILABLE',
          `${errorMessage(error)}\nThe job goes on when the server is back: \`forge resume ${whole.id}\` follows it, and \`forge cancel\` stops it.`,
        )
      }
      bar.clear()
      const news =
        error.code === 'DISK_FULL' ? `${error.message} Waiting…` : 'Lost the server. Waiting for it to come back…'
      if (lostAt === undefined || (news !== noted && error.code === 'DISK_FULL')) printNote((noted = news))
      lostAt ??= performance.now()
      await sleep(RETRY_MS)
    } finally {
      bar.clear()
    }
  }
}

/** An interruption cancels the jobs. `runner` makes their calls meanwhile, if it has any to make. */
export async function waitForJobs(
  client: ForgeClient,
  whole: Followed,
  interrupted: AbortSignal,
  withFailures: boolean,
  runner?: Runner,
) {
  const serving = new Map<string, (() => void) | null | undefined>()
  const ended: JobReport[] = []
  async function follow(id: string) {
    for (let resumes = 0; ; resumes++) {
      const report = await waitForEnd(client, { id, whole, ended }, interrupted, withFailures)
      // This runner is here, so it was only cut off, or it takes the place of one that died.
      if (!serving.get(id) || report.stopCause !== 'RUNNER_LOST' || interrupted.aborted || resumes === MAX_RESUMES)
        return report
      await retryWhileUnavailable(client, interrupted, () => client.query(RESUME, { id }))
    }
  }
  try {
    // All are served from the start, since several may run at once.
    for (const id of whole.jobIds)
      serving.set(id, runner && (await retryWhileUnavailable(client, interrupted, () => runner.serve(client, id))))
    for (const id of whole.jobIds) {
      ended.push(await follow(id))
      serving.get(id)?.()
    }
    return ended
  } finally {
    for (const stopServing of serving.values()) stopServing?.()
  }
}

export async function waitForJob(
  client: ForgeClient,
  id: string,
  interrupted: AbortSignal,
  withFailures: boolean,
  runner?: Runner,
) {
  const { show, clear } = createProgressBar()
  const bar = { show: (job: JobUpdate) => show(job), clear }
  const whole = { id, jobIds: [id], bar, cancel: () => client.query(CANCEL, { id }) }
  const [report] = await waitForJobs(client, whole, interrupted, withFailures, runner)
  return report as JobReport
}

export function printReplacedSecrets({ replacedSecrets }: Pick<JobStartReply, 'replacedSecrets'>) {
  for (const secret of replacedSecrets) printNote(`Replaced the secret: ${secret}. Jobs under way keep their value.`)
}

export interface OutputOptions extends ReportFiles {
  json?: boolean
  /** In place of printing it. */
  takeReport?: (report: JobReport | MatrixReport) => void
}

export async function waitAndReport(
  client: ForgeClient,
  id: string,
  interrupted: AbortSignal,
  { json = false, takeReport, ...files }: OutputOptions,
  runner?: Runner,
) {
  const report = await waitForJob(client, id, interrupted, !json, runner)
  if (takeReport) takeReport(report)
  else if (json) printJson(report)
  else process.stdout.write(formatReport(report, createPainter(process.stdout), runner?.file))
  await writeReports(client, id, files)
  return EXIT[report.gate.outcome]
}
