import { setTimeout as sleep } from 'node:timers/promises'
import { ForgeError } from '@broks-forge/sdk/errors'
import { createSetUpLink } from '../../access/accounts/accounts.ts'
import { registerLocalServer } from '../../app/local-servers.ts'
import { startServer } from '../../app/server.ts'
import { openStack } from '../../app/stack.ts'
import { serveWorkerHealth } from '../../app/http/worker-health.ts'
import { readConfig } from '../../platform/config.ts'
import { createInterruptSignal, whenAborted } from '../signals.ts'
import { printNote } from '../output/terminal.ts'

const STOP_MS = 20_000

/** A database that hangs must not keep the process from exiting. */
async function stopWithTimeout(stopping: Promise<void>) {
  if (await Promise.race([stopping, sleep(STOP_MS, true, { ref: false })]))
    throw new ForgeError(
      'UNAVAILABLE',
      'Stopped without waiting any longer for the database. Jobs go on at the next start.',
    )
}

export async function serveCommand({ port, host, worker }: { port: number; host: string; worker: boolean }) {
  const config = readConfig(process.env)
  const interrupted = createInterruptSignal()
  const server = await startServer(config, { port, host, worker: worker ? 'shared' : 'none' })
  let withdraw = () => {}
  try {
    withdraw = registerLocalServer(config, { url: server.url, token: server.token, instance: server.instance })
  } catch (err) {
    server.services.log.warn({ err }, 'the data folder is not writable, so local commands will not join this server')
  }
  const link = await createSetUpLink(server.services, config.publicUrl ?? server.url)
  server.accept()
  const invitation = link ? `\nOpen this link to make the first account: ${link}` : ''
  printNote(`Brok's Forge is ready at ${server.url}${invitation}`)
  if (!config.databaseUrl) printNote(`Its data is in ${config.dataDir}`)
  await whenAborted(interrupted)
  withdraw()
  await stopWithTimeout(server.close())
}

export async function workerCommand() {
  const interrupted = createInterruptSignal()
  const config = readConfig(process.env)
  const stack = await openStack(config, { worker: 'shared' })
  try {
    const { workerHealthAddress: address } = config
    const stopServing = address && (await serveWorkerHealth(stack.services, address))
    printNote('The worker is ready.')
    await whenAborted(interrupted)
    stopServing?.()
  } finally {
    await stopWithTimeout(stack.close())
  }
}
