import { withServer } from '../connect.ts'
import { followJob, type Output } from '../follow.ts'
import { prepareGate, type GateFlags } from '../gate-flags.ts'
import { loadForgeFile } from '../load-file.ts'
import { EVALUATE } from '../operations.ts'
import { requireWritable } from '../report-files.ts'
import { note } from '../terminal.ts'

export async function evalCommand(path: string | undefined, options: Output & GateFlags) {
  const file = await loadForgeFile(path)
  const gateFor = prepareGate(file.gate, file.folder, options)
  requireWritable(options)
  return withServer(async ({ client, takeSignals }) => {
    const [uploadId, gate] = await Promise.all([client.upload(file.datasetPath), gateFor(client)])
    const input = { ...file.toInput(uploadId), gate }
    const interrupted = takeSignals()
    interrupted.addEventListener('abort', () => note('\nCancelling…'))
    const { evaluate: job } = await client.query<{ evaluate: { id: string } }>(EVALUATE, { input })
    note(`Started ${job.id}`)
    return followJob(client, job.id, interrupted, options)
  })
}
