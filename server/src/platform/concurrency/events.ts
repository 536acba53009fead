// Tells every process that something changed. A notice may be lost, so listeners also look again on a timer.
import { EventEmitter } from 'node:events'
import { ForgeError, errorMessage } from '@broks-forge/sdk/errors'
import { describeCertificateError } from '@broks-forge/sdk/network/certificates'
import type pg from 'pg'
import type { Logger } from 'pino'
import { retryStrategy, type Backend } from './queue.ts'
import type { Database } from '../database/probe-database.ts'

const CHANNEL = 'forge_events'
const RECONNECT_MS = 1000

interface Transport {
  send(topic: string): Promise<unknown>
  /** Rejects if notices cannot be sent and received now. */
  ping(): Promise<unknown>
  close(): Promise<void>
}

async function openPostgresTransport({ Client }: Database, deliver: (topic: string) => void): Promise<Transport> {
  let client: pg.Client | undefined
  let retry: NodeJS.Timeout | undefined
  let closed = false
  // One connection runs one statement at a time, and the next takes all the topics that have come meanwhile.
  let last: Promise<unknown> = Promise.resolve()
  const unsent: string[] = []

  function notify() {
    const values = [CHANNEL, unsent.splice(0)]
    return client?.query({ name: 'notify', text: 'SELECT pg_notify($1, unnest($2::text[]))', values })
  }

  async function connect() {
    const next = new Client()
    next.on('error', () => void next.end())
    next.on('notification', ({ payload }) => deliver(payload ?? ''))
    next.on('end', () => {
      client = undefined
      if (!closed) retry = setTimeout(() => connect().catch(() => {}), RECONNECT_MS).unref()
    })
    await next.connect()
    await next.query(`LISTEN ${CHANNEL}; SET synchronous_commit = off; SET idle_session_timeout = 0`)
    if (closed) await next.end()
    else client = next
  }

  await connect()
  return {
    send(topic) {
      if (unsent.push(topic) === 1) last = last.then(notify, notify)
      return last
    },
    async ping() {
      if (!client) throw new Error('Not listening.')
    },
    async close() {
      closed = true
      clearTimeout(retry)
      await last.catch(() => {})
      await client?.end()
    },
  }
}

function describeRedisError(error: unknown) {
  const said = errorMessage(error)
  const advice = 'Point FORGE_REDIS_URL at a single primary, or unset it to queue in PostgreSQL.'
  if (/^(CROSSSLOT|CLUSTERDOWN|MOVED)|cluster mode/.test(said))
    return `Redis is in cluster mode, which Forge does not support. ${advice}`
  if (said.startsWith('READONLY')) return `Redis is a read-only replica. ${advice}`
  const problem = describeCertificateError(error)
  return problem ? `Redis ${problem}` : `Cannot reach Redis: ${said}. Check FORGE_REDIS_URL.`
}

async function openRedisTransport(url: string, deliver: (topic: string) => void): Promise<Transport> {
  const { Redis } = (await import('ioredis')).default
  const sender = new Redis(url, { lazyConnect: true, enableOfflineQueue: false, retryStrategy })
  const listener = sender.duplicate({ enableOfflineQueue: true })
  const close = async () => [sender, listener].forEach((redis) => redis.disconnect())
  let cause: unknown
  for (const redis of [sender, listener]) redis.on('error', (error) => (cause = error))
  listener.on('message', (_channel, topic) => deliver(topic))
  try {
    await sender.connect()
    // The queue writes to several keys at once. These two do not exist, and a cluster has them in different slots.
    await sender.del('bull:probe-1', 'bull:probe-2')
    await listener.subscribe(CHANNEL)
  } catch (error) {
    await close()
    throw new ForgeError('UNAVAILABLE', describeRedisError(cause ?? error))
  }
  return { send: (topic) => sender.publish(CHANNEL, topic), ping: () => sender.ping(), close }
}

export async function openEvents({ database, redisUrl }: Backend, log: Logger) {
  const emitter = new EventEmitter().setMaxListeners(0)
  const deliver = (topic: string) => void emitter.emit(`topic ${topic}`)
  const transport = await (redisUrl ? openRedisTransport(redisUrl, deliver) : openPostgresTransport(database, deliver))
  return {
    publish(topic: string) {
      transport.send(topic).catch((err: unknown) => log.debug({ err }, 'could not publish an event'))
    },
    /** Returns the function that stops listening. */
    listen(topic: string, listener: () => void) {
      emitter.on(`topic ${topic}`, listener)
      return () => void emitter.off(`topic ${topic}`, listener)
    },
    ping: transport.ping,
    close: transport.close,
  }
}

export type Events = Awaited<ReturnType<typeof openEvents>>
