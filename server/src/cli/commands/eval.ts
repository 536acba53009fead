import { randomUUID } from 'node:crypto'
import { EVALUATE } from '@broks-forge/sdk/client/operations'
import { withServer } from '../connect.ts'
import { followJob, noteReplacedSecrets, type Output } from '../follow.ts'
import { prepareGate, type GateFlags } from '../gate-flags.ts'
import { loadForgeFile } from '../load-file.ts'
import { patiently } from '../patience.ts'
import { requireWritable } from '../report-files.ts'
import { note } from '../terminal.ts'

const noteCancelling = () => note('\nCancelling…')

export async function evalCommand(path: string | undefined, options: Output & GateFlags) {
  const file = await loadForgeFile(path)
  const gateFor = prepareGate(file.gate, file.folder, options)
  requireWritable(options)
  return withServer(async ({ client, interrupted, takeSignals }) => {
    const gate = await patiently(client, interrupted, () => gateFor(client))
    const idempotencyKey = randomUUID()
    const { evaluate: job } = await patiently(client, interrupted, async () => {
      // An attempt whose reply was lost has used up its upload. The key finds the job that it started.
      const input = { ...file.toInput(await client.upload(file.datasetPath)), gate, idempotencyKey }
      takeSignals().addEventListener('abort', noteCancelling)
      return client.query(EVALUATE, { input })
    })
    noteReplacedSecrets(job)
    note(`Started ${job.id}`)
    return followJob(client, job.id, interrupted, options)
  })
}
