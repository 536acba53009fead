import { randomUUID } from 'node:crypto'
import { EVALUATE } from '@broks-forge/sdk/client/operations'
import { withRunner } from '../connect.ts'
import { waitAndReport, printReplacedSecrets, type OutputOptions } from '../follow-job.ts'
import { prepareGate, type GateFlags } from '../forge-file/gate-flags.ts'
import { loadSuite, readForgeFile } from '../forge-file/load.ts'
import { retryWhileUnavailable } from '../retry.ts'
import { requireWritable } from '../output/report-files.ts'
import { printNote } from '../output/terminal.ts'

const noteCancelling = () => printNote('\nCancelling…')

export async function evalCommand(path: string | undefined, options: OutputOptions & GateFlags) {
  const file = await loadSuite(readForgeFile(path))
  const gateFor = prepareGate(file.gate, file.folder, options)
  requireWritable(options)
  const { runner } = file
  return withRunner(runner, async ({ client, interrupted, takeSignals }) => {
    const gate = await retryWhileUnavailable(client, interrupted, () => gateFor(client))
    const idempotencyKey = randomUUID()
    const { evaluate: job } = await retryWhileUnavailable(client, interrupted, async () => {
      // An attempt whose reply was lost has used up its upload. The key finds the job that it started.
      const input = { ...(await file.toInput(client)), gate, idempotencyKey }
      takeSignals().addEventListener('abort', noteCancelling)
      return client.query(EVALUATE, { input })
    })
    printReplacedSecrets(job)
    printNote(`Started ${job.id}`)
    return waitAndReport(client, job.id, interrupted, options, runner)
  })
}
