import { randomUUID } from 'node:crypto'
import {
  DRY_RUN,
  DRY_RUN_MATRIX,
  EVALUATE,
  EVALUATE_MATRIX,
  type JobStartReply,
} from '@broks-forge/sdk/client/operations'
import type { PartOptions } from '@broks-forge/sdk/schema/part'
import { withRunner } from '../connect.ts'
import { waitAndReport, printReplacedSecrets, type OutputOptions } from '../follow-job.ts'
import { waitAndReportMatrix } from '../follow-matrix.ts'
import { prepareGate, type GateFlags } from '../forge-file/gate-flags.ts'
import { loadSuite, readSuite, type SuiteSource } from '../forge-file/load.ts'
import { retryWhileUnavailable } from '../retry.ts'
import { requireWritable } from '../output/report-files.ts'
import { printNote } from '../output/terminal.ts'
import { finishDryRun, type DryRunOptions } from '../dry-run.ts'

const noteCancelling = () => printNote('\nCancelling…')

/** At once, so that a job which would pay for more than was meant can be cancelled. */
function printReuse({ reuse }: Partial<JobStartReply>) {
  if (reuse) printNote(reuse.whyNone ?? `Reusing ${reuse.jobId}`)
}

export async function evalCommand(
  source: SuiteSource,
  options: OutputOptions & GateFlags & PartOptions & DryRunOptions & { reuse?: string | undefined },
) {
  const file = await loadSuite(readSuite(source))
  const gateFor = prepareGate(file.gate, file.folder, options)
  if (!options.dryRun) requireWritable(options)
  const { where, onlyFailed, limit, reuse } = options
  const part = (where ?? onlyFailed ?? limit) === undefined ? undefined : { where, onlyFailed, limit }
  const { runner, agents, prompts, matrix } = file
  return withRunner(runner, async ({ client, interrupted, takeSignals }) => {
    const gate = await retryWhileUnavailable(client, interrupted, () => gateFor(client))
    const idempotencyKey = randomUUID()
    async function upload() {
      const input = { ...(await file.toInput(client)), gate, part, reuse, idempotencyKey }
      const [agent] = agents
      const job = agent && !matrix && { input: { ...input, agent, prompt: prompts[0] } }
      return { job, all: { input: { ...input, ...matrix, agents, prompts } } }
    }
    if (options.dryRun) {
      const { estimate } = await retryWhileUnavailable(client, interrupted, async () => {
        const { job, all } = await upload()
        return job ? client.query(DRY_RUN, job) : client.query(DRY_RUN_MATRIX, all)
      })
      return finishDryRun(client, estimate, options)
    }
    const { started } = await retryWhileUnavailable(client, interrupted, async () => {
      // An attempt whose reply was lost has used up its upload. The key finds the job that it started.
      const { job, all } = await upload()
      takeSignals().addEventListener('abort', noteCancelling)
      return job ? client.query(EVALUATE, job) : client.query(EVALUATE_MATRIX, all)
    })
    printReplacedSecrets(started)
    printNote(`Started ${started.id}`)
    printReuse(started)
    return (matrix ? waitAndReportMatrix : waitAndReport)(client, started.id, interrupted, options, runner)
  })
}
