// Distinguishes a database or queue that is unreachable, or cannot be written, from a bug in Forge.

/** Node's codes, then PostgreSQL's for a lost, refused or ended connection, then Prisma's. */
const CODES =
  /^(ECONN(REFUSED|RESET)|EPIPE|ETIMEDOUT|ENOTFOUND|EAI_AGAIN|E(HOST|NET)UNREACH|08...|57P0[1-3]|53300|25P03|P10(01|08|17)|P2037)$/

/** `pg` and `ioredis` give these no code. */
const MESSAGES =
  /^(Connection terminated|Client has encountered a connection error|timeout exceeded when trying to connect|Stream isn't writeable|Connection is closed)/

const KINDS = /^(DatabaseNotReachable|ConnectionClosed|SocketTimeout|TooManyConnections)$/

interface Layer {
  code?: unknown
  message?: unknown
  cause?: unknown
  /** The next three are how Prisma wraps what its driver threw. */
  originalCode?: unknown
  kind?: unknown
  meta?: { driverAdapterError?: unknown }
}

export function isOutage(error: unknown): boolean {
  if (typeof error !== 'object' || error === null) return false
  const { code, originalCode, kind, message, cause, meta } = error as Layer
  return (
    CODES.test(String(originalCode ?? code)) ||
    KINDS.test(String(kind)) ||
    MESSAGES.test(String(message)) ||
    isOutage(meta?.driverAdapterError ?? cause)
  )
}

export type StorageFault = 'DISK_FULL' | 'READ_ONLY'

const STORAGE_FAULTS: Record<string, StorageFault> = { '53100': 'DISK_FULL', '25006': 'READ_ONLY' }

/** Why a database that answers would not take a write. */
export function classifyStorageFault(error: unknown): StorageFault | undefined {
  if (typeof error !== 'object' || error === null) return undefined
  const { code, originalCode, message, cause, meta } = error as Layer
  // PostgreSQL gives a lack of shared memory the code of a full disk, and no code to this way of refusing a connection.
  if (/could not resize shared memory/.test(String(message))) return undefined
  if (/could not write init file/.test(String(message))) return 'DISK_FULL'
  return STORAGE_FAULTS[String(originalCode ?? code)] ?? classifyStorageFault(meta?.driverAdapterError ?? cause)
}
