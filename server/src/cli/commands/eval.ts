import { withServer } from '../connect.ts'
import { followJob } from '../follow.ts'
import { loadForgeFile } from '../load-file.ts'
import { EVALUATE } from '../operations.ts'
import { note } from '../terminal.ts'

export async function evalCommand(path: string | undefined, options: { json?: boolean }) {
  const file = await loadForgeFile(path)
  return withServer(async ({ client, takeSignals }) => {
    const input = file.toInput(await client.upload(file.datasetPath))
    const interrupted = takeSignals()
    interrupted.addEventListener('abort', () => note('\nCancelling…'))
    const { evaluate: job } = await client.query<{ evaluate: { id: string } }>(EVALUATE, { input })
    note(`Started ${job.id}`)
    return followJob(client, job.id, interrupted, options)
  })
}
