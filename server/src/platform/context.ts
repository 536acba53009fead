import type { ForgeError } from '@broks-forge/sdk/errors'
import type DataLoader from 'dataloader'
import type pg from 'pg'
import type { Logger } from 'pino'
import type { PrismaClient, Role } from '../../generated/prisma/client.ts'
import type { Cipher } from './secrets/cipher.ts'
import type { Config } from './config.ts'
import { inTransaction, type Db } from './database/database.ts'
import type { Events } from './concurrency/events.ts'
import type { Health } from './health.ts'
import type { Mailer } from './network/mail.ts'
import type { RequestQueues } from './concurrency/request-queues.ts'

/** Names a lane and the epoch in which it was queued. */
export interface LaneTicket {
  jobId: string
  number: number
  epoch: number
}

/** The connections and other resources that a process shares among its requests. */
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
  /** Signs access tokens. */
  signingKey: Buffer
  /** Null where mail is not set up. */
  mailer: Mailer | null
  events: Events
  queues: RequestQueues
  health: Health
  /** Whether only this process works on the jobs that it starts, as a command's temporary server does. */
  hasOneWorker: boolean
  queueLanes(tickets: LaneTicket[]): Promise<void>
}

export interface Principal {
  /** The public id of the user or API key. */
  actor: string
  userId: string | null
  /** The sign-in that an access token belongs to. */
  signInId: string | null
  isPlatformAdmin: boolean
  /** A local command, run by someone who can read the data folder. */
  isLocal: boolean
  /** The one project that an API key reaches. */
  projectId: string | null
  /** By organization. */
  roles: Map<string, Role>
}

/** The HTTP client that sent a request, before it is authenticated. */
export interface Visitor {
  address: string
  userAgent: string | undefined
  /** From the cookie, and only in a request that another site cannot have forged. */
  refreshToken: string | undefined
  /** Sets the cookie. Null clears it. */
  setRefreshToken(token: { value: string; expiresAt: Date } | null): void
  /** From a second cookie, on the same terms. They show which accounts this browser has signed in to. */
  browserTokens: string[]
  setBrowserTokens(tokens: string[]): void
}

/** One request. */
export interface Context extends Services {
  requestId: string
  correlationId: string
  /** The address that links are made from. */
  baseUrl: string
  visitor: Visitor
  /** The secret of a client that can run code, which ties it to the jobs that it starts or resumes. */
  runnerToken?: string | undefined
  /** Set by a read that will call no address, and so must neither look one up nor approve it. */
  skipsTargetChecks?: boolean
  principal: Principal | null
  /** Why the request's credentials were not accepted. It is raised by the first field that needs them. */
  refusal?: ForgeError
  /** Checks the request's credentials again, as a subscription does before each event. */
  reauthenticate(): Promise<Principal | null>
  /** Aborted when the client leaves or the server shuts down. */
  signal: AbortSignal
  loaders: Map<unknown, DataLoader<unknown, unknown>>
}

/** Defines a service whose whole work is one transaction, or a part of the one that its caller has open. */
export function defineTransaction<Args extends unknown[], T>(work: (ctx: Context, ...args: Args) => Promise<T>) {
  return (request: Context, ...args: Args) => inTransaction(request, (ctx) => work(ctx, ...args))
}
