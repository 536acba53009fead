// Decides which server a command talks to.
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises'
import { ForgeClient } from '@broks-forge/sdk/client/client'
import { sendRequest } from '@broks-forge/sdk/client/http'
import { badInput } from '@broks-forge/sdk/errors'
import { listLocalServers, INSTANCE_HEADER } from '../app/local-servers.ts'
import { readConfig, type Config } from '../platform/config.ts'
import type { Runner } from './runner/runner.ts'
import { createInterruptSignal, orphaning, whenAborted } from './signals.ts'
import { EXIT } from './output/terminal.ts'

/** How long a process whose parent has gone may take to cancel its job. */
const CANCEL_MS = 10_000

async function findLocalServer(config: Config) {
  for (const server of listLocalServers(config)) {
    const response = await sendRequest({ url: server.url }, '/healthz', { idleMs: 5000 }).catch(() => null)
    if (response?.resume().headers[INSTANCE_HEADER] === server.instance) return server
  }
  return undefined
}

export interface ServerConnection {
  client: ForgeClient
  /** Whether the server ends with this command. */
  isTemporary: boolean
  /** The jobs that this command's own temporary worker has taken on. */
  ownJobs: ReadonlySet<string>
  close(): Promise<void>
}

async function connect(config: Config, expectsJob: boolean): Promise<ServerConnection> {
  const joined = { isTemporary: false, ownJobs: new Set<string>(), close: async () => {} }
  if (config.url) {
    if (!config.apiKey)
      throw badInput('FORGE_URL needs FORGE_API_KEY too. Make one on the server with `forge key create`.')
    return { ...joined, client: new ForgeClient({ url: config.url, token: config.apiKey, proxy: config.proxy }) }
  }
  // A key is honoured locally too, so that setting one never gives more rights than it has.
  const as = ({ url, token }: { url: string; token: string }) => ({ url, token: config.apiKey ?? token })
  const running = await findLocalServer(config)
  if (running) {
    const findAgain = () => findLocalServer(config).then((server) => server && as(server))
    return { ...joined, client: new ForgeClient(as(running), findAgain) }
  }
  const { startTemporaryServer } = await import('../app/temporary-server.ts')
  const server = await startTemporaryServer(config, expectsJob)
  server.accept()
  let closing: Promise<void> | undefined
  const close = () => (closing ??= server.close())
  return { client: new ForgeClient(as(server)), isTemporary: true, ownJobs: server.ownJobs, close }
}

export interface CommandContext extends ServerConnection {
  interrupted: AbortSignal
  /** Until this is called, an interruption ends the command. After it, the command handles one, by cancelling its job. */
  takeSignals(): AbortSignal
}

/** Runs `work` against the server named in the environment, the one on the data folder, or a temporary one. */
export async function withServer(
  work: (session: CommandContext) => Promise<number | void>,
  { expectsJob = false } = {},
) {
  const interrupted = createInterruptSignal()
  const connection = await connect(readConfig(process.env), expectsJob)
  // Its job is left as that of a killed command is, to be resumed. A Ctrl-C that ended the parent cancels it instead.
  void whenAborted(orphaning.signal).then(async () => {
    await nextTurn()
    if (interrupted.aborted) await sleep(CANCEL_MS)
    await connection.close()
    process.exit(EXIT.UNDECIDED)
  })
  let isTaken = false
  function takeSignals() {
    interrupted.throwIfAborted()
    isTaken = true
    return interrupted
  }
  try {
    const working = work({ ...connection, interrupted, takeSignals })
    return await Promise.race([working, whenAborted(interrupted).then(() => (isTaken ? working : EXIT.UNDECIDED))])
  } catch (error) {
    await connection.client.deleteUploads()
    throw error
  } finally {
    await connection.close()
  }
}

/** As `withServer`, for a command that starts jobs. The runner's code loads while the server is found or started. */
export async function withRunner(runner: Runner, work: (session: CommandContext) => Promise<number | void>) {
  const starting = runner.start()
  starting.catch(() => {})
  let closing: Promise<void> | undefined
  const close = () => (closing ??= runner.close())
  try {
    return await withServer(
      async (session) => {
        await starting
        runner.register(session.client)
        // Its processes end while the server stops.
        return work(session).finally(() => void close().catch(() => {}))
      },
      { expectsJob: true },
    )
  } finally {
    await close()
  }
}
