// Finds out at start how a database is to be reached, and refuses a pooler that Forge cannot work through.
import { setTimeout as sleep } from 'node:timers/promises'
import { systemErrorCode, ForgeError, errorMessage } from '@broks-forge/sdk/errors'
import { describeCertificateError } from '@broks-forge/sdk/network/certificates'
import pg from 'pg'
import { parseDatabaseUrl, type DatabaseUrl } from './database-url.ts'

/** A process keeps four connections for good, and does its work on the others. */
const MIN_POOLER_SESSIONS = 8
const POOLER_WAIT_MS = 10_000
const NO_TLS = /does not support SSL/

export interface Database {
  Client: new (config?: pg.ClientConfig) => pg.Client
  isBehindPooler: boolean
}

/** `pg` uses channel binding where it is offered, and has no way to insist on it. */
function requireChannelBinding({ connection }: pg.Client) {
  let isBound = false
  const refuse = () => connection.stream.destroy(new Error('channel_binding is required, and the server offers none'))
  connection
    .on('authenticationCleartextPassword', refuse)
    .on('authenticationMD5Password', refuse)
    .on('authenticationSASL', ({ mechanisms }) => mechanisms.includes('SCRAM-SHA-256-PLUS') || refuse())
    .on('authenticationSASLFinal', () => (isBound = true))
    .on('readyForQuery', () => isBound || connection.emit('error', refuse().errored))
}

function createClientClass(url: DatabaseUrl, usesTls: boolean): Database['Client'] {
  let ssl = usesTls && url.readTls()
  return class extends pg.Client {
    constructor({ application_name = url.config.application_name }: pg.ClientConfig = {}) {
      try {
        ssl &&= url.readTls()
      } catch {
        // A certificate that is being replaced: the one that was last read will do.
      }
      // The system's own delay is two hours, for which a connection to a host that has vanished would hang.
      super({ ...url.config, application_name, ssl, keepAlive: true, keepAliveInitialDelayMillis: 10_000 })
      // A lost connection fails its statement too. Unheard, this second report would end the process.
      this.on('error', () => {})
      if (url.config.enableChannelBinding) requireChannelBinding(this)
    }
  }
}

export function toConnectionError(error: unknown, { namesCa = false } = {}) {
  if (error instanceof ForgeError) return error
  const problem = describeCertificateError(
    error,
    namesCa
      ? 'the file that sslrootcert names does not hold that CA. Name the right PEM file'
      : 'name its PEM file as sslrootcert in FORGE_DATABASE_URL',
  )
  const advice = /unsupported startup parameter/.test(errorMessage(error))
    ? 'A pooler such as PgBouncer passes no options on: set them with ALTER ROLE, and not in FORGE_DATABASE_URL.'
    : 'Check FORGE_DATABASE_URL.'
  return new ForgeError(
    'UNAVAILABLE',
    problem ? `PostgreSQL ${problem}` : `Cannot connect to PostgreSQL: ${errorMessage(error)}. ${advice}`,
  )
}

async function connectFirst(url: DatabaseUrl) {
  const isSocket = new pg.Client({ ...url.config, ssl: true }).host.startsWith('/')
  let failure: unknown
  for (const usesTls of isSocket ? [false] : url.tlsAttempts) {
    const Client = createClientClass(url, usesTls)
    const client = new Client()
    try {
      await client.connect()
      return { Client, client }
    } catch (error) {
      void client.end()
      // Of two refusals, "not this way" says less than the other.
      if (!failure || NO_TLS.test(errorMessage(failure)) || systemErrorCode(failure) === '28000')
        failure = failure && NO_TLS.test(errorMessage(error)) ? failure : error
      if (/timeout expired/.test(errorMessage(error))) break
    }
  }
  throw toConnectionError(failure, url)
}

async function backendPid(client: pg.Client) {
  return (await client.query<{ pid: number }>('SELECT pg_backend_pid() AS pid')).rows[0]?.pid
}

/** In session mode each client has a backend to itself, and keeps it. */
async function checkPooler(first: pg.Client, Client: Database['Client'], waitMs: number) {
  const others = Array.from({ length: MIN_POOLER_SESSIONS - 1 }, () => new Client())
  const owners = new Map<number | undefined, pg.Client>()
  async function probe() {
    for (const [index, client] of [first, ...others].entries()) {
      if (client !== first) await client.connect()
      for (const asked of [client, client, first]) {
        const pid = await backendPid(asked)
        if (!owners.has(pid)) owners.set(pid, asked)
        if (owners.get(pid) !== asked || owners.size > index + 1)
          return 'is in transaction or statement mode, where notices and settings are lost. Set pool_mode = session'
      }
    }
    return null
  }
  const tooFew = `gave fewer than ${MIN_POOLER_SESSIONS} connections at once. Raise its pool_size`
  try {
    const problem = await Promise.race([probe(), sleep(waitMs, tooFew, { ref: false })])
    if (problem)
      throw new ForgeError(
        'UNAVAILABLE',
        `The pooler at FORGE_DATABASE_URL ${problem}, or connect to PostgreSQL directly.`,
      )
  } finally {
    for (const client of others) void client.end()
  }
}

export async function probeDatabase(databaseUrl: string, poolerWaitMs = POOLER_WAIT_MS): Promise<Database> {
  let first: pg.Client | undefined
  try {
    const { Client, client } = await connectFirst(parseDatabaseUrl(databaseUrl))
    first = client
    // A pooler makes up the process id that it announces.
    const isBehindPooler = (await backendPid(client)) !== (client as { processID?: number }).processID
    if (isBehindPooler) await checkPooler(client, Client, poolerWaitMs)
    return { Client, isBehindPooler }
  } catch (error) {
    throw toConnectionError(error)
  } finally {
    void first?.end()
  }
}
