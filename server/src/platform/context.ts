import type DataLoader from 'dataloader'
import type pg from 'pg'
import type { Logger } from 'pino'
import type { PrismaClient, Role } from '../../generated/prisma/client.ts'
import type { Cipher } from './cipher.ts'
import type { Config } from './config.ts'
import type { Db } from './database.ts'
import type { Events } from './events.ts'

/** Names a lane and the turn on which it was queued. */
export interface LaneTicket {
  jobId: string
  number: number
  turn: number
}

/** What one process holds open. */
export interface Services {
  config: Config
  log: Logger
  prisma: PrismaClient
  /** `prisma`, or the transaction that is open. */
  db: Db
  /** Prisma's connections, for the bulk reads on which its row mapping would cost most of the time. */
  pool: pg.Pool
  /** The executor's own connections, so that busy requests cannot starve a lease. */
  executorPool: pg.Pool
  cipher: Cipher
  events: Events
  queueLanes(tickets: LaneTicket[]): Promise<void>
}

export interface Principal {
  /** The public id of the user or API key. */
  actor: string
  userId: string | null
  isPlatformAdmin: boolean
  /** A local command, run by someone who can read the data folder. */
  isLocal: boolean
  /** The one project that an API key reaches. */
  projectId: string | null
  /** By organization. */
  roles: Map<string, Role>
}

/** One request. */
export interface Context extends Services {
  requestId: string
  correlationId: string
  /** The address that links are made from. */
  baseUrl: string
  principal: Principal | null
  /** Checks the request's credentials again, as a subscription does before each event. */
  reauthenticate(): Promise<Principal | null>
  /** Aborted when the client leaves or the server shuts down. */
  signal: AbortSignal
  loaders: Map<unknown, DataLoader<unknown, unknown>>
}
