// Starts a server for one command. Its code loads while PostgreSQL starts and other threads compile Prisma's WebAssembly.
import { setTimeout as sleep } from 'node:timers/promises'
import type { Config } from '../platform/config.ts'
import { loadQueryCompiler } from '../platform/database/query-compiler.ts'
import { DEFAULT_PORT } from '../platform/port.ts'
import { joinCluster, launchCluster } from './embedded/cluster.ts'
import { findRunningCluster } from './embedded/postgres.ts'
import { createLog } from './log.ts'

/** Loading blocks the thread. Between its steps, the data folder's lock can be renewed. */
async function loadServer() {
  for (const load of [() => import('./stack.ts'), () => import('./schema.ts')]) {
    await load()
    await sleep(0)
  }
  return import('./server.ts')
}

export async function startTemporaryServer(config: Config, expectsJob: boolean) {
  const isEmbedded = !config.databaseUrl
  let loading: ReturnType<typeof loadServer> | undefined
  const load = () => (loading ??= loadServer())
  void loadQueryCompiler().catch(() => {})
  if (isEmbedded) await launchCluster(config.dataDir, () => void load().catch(() => {}))
  try {
    const { startServer } = await load()
    return await startServer(config, {
      ...(config.temporaryAddress ?? { port: 0, host: '127.0.0.1' }),
      setBy: { port: 'FORGE_TEMPORARY_ADDRESS', both: 'FORGE_TEMPORARY_ADDRESS' },
      // Links lead to where `forge serve` will show the job, since this server ends with the command.
      baseUrl: `http://127.0.0.1:${DEFAULT_PORT}`,
      worker: 'own',
      expectsJob,
      tuning: { drainMs: 0 },
    })
  } catch (error) {
    // The server may have failed before it joined the cluster. Leaving stops one that nobody else uses.
    if (isEmbedded && findRunningCluster(config.dataDir))
      await joinCluster(config.dataDir, createLog('silent')).then(
        ({ leave }) => leave(),
        () => {},
      )
    throw error
  }
}
