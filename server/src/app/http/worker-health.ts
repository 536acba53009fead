// A worker has no API, so this is all that it serves.
import http from 'node:http'
import type { Services } from '../../platform/context.ts'
import { listen } from './listen.ts'
import { checkReadiness } from './readiness.ts'
import { sendJson } from './routes.ts'

/** Returns the function that stops serving. */
export async function serveWorkerHealth(services: Services, { host, port }: { host: string; port: number }) {
  const server = http.createServer(async ({ url }, response) => {
    if (url === '/healthz') return sendJson(response, 200, { status: 'alive' })
    if (url !== '/readyz') return sendJson(response, 404, { status: 'A worker serves only /healthz and /readyz.' })
    const [status, body] = await checkReadiness(services)
    sendJson(response, status, body)
  })
  await listen(server, { host, port }, { port: 'FORGE_WORKER_HEALTH_ADDRESS', both: 'FORGE_WORKER_HEALTH_ADDRESS' })
  return () => server.close().closeAllConnections()
}
