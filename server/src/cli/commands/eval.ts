import { withServer } from '../connect.ts'
import { followJob } from '../follow.ts'
import { loadForgeFile } from '../load-file.ts'
import { EVALUATE } from '../operations.ts'
import { interruption } from '../signals.ts'
import { EXIT } from '../terminal.ts'

export async function evalCommand(path: string | undefined, options: { json?: boolean }) {
  const file = await loadForgeFile(path)
  const interrupted = interruption()
  return withServer(async ({ client }) => {
    const input = file.toInput(await client.upload(file.datasetPath))
    if (interrupted.aborted) return EXIT.UNDECIDED
    const { evaluate: job } = await client.query<{ evaluate: { id: string } }>(EVALUATE, { input })
    return followJob(client, job.id, interrupted, options)
  })
}
