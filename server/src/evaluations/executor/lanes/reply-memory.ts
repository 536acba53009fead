// Bounds the bytes of replies that a worker holds, from their arrival until their runs are written.
import type { ReplyMemory } from '../../../platform/network/outbound.ts'

/** A reply is copied about five times on its way to the database. */
const POOL_BYTES = 32_000_000
/** So much of each reply is not counted: a job's concurrency bounds it. */
export const FREE_BYTES = 64_000
/** A job's oldest large replies are read even when the pool is full, so that no job can starve itself or another. */
const ALWAYS_READ = 2

/** What the jobs of one worker share. */
export class MemoryPool {
  bytes = 0
  readonly waiting = new Map<Allocation, () => void>()

  get isFull() {
    return this.bytes > POOL_BYTES
  }
}

/** One job's use of the pool. */
export class JobMemory {
  readonly pool: MemoryPool
  /** Those that count, oldest first. */
  readonly large = new Set<Allocation>()

  constructor(pool: MemoryPool) {
    this.pool = pool
  }

  /** Whether another call would only make a reply that has to wait. */
  get isFull() {
    return this.large.size > ALWAYS_READ && this.pool.isFull
  }

  mayRead(allocation: Allocation) {
    if (!this.pool.isFull) return true
    let older = 0
    for (const other of this.large) if (other === allocation || ++older === ALWAYS_READ) break
    return older < ALWAYS_READ
  }
}

/** One run's, which is the size of the largest reply that it has had. */
export class Allocation implements ReplyMemory {
  readonly #job: JobMemory
  #bytes = 0

  constructor(job: JobMemory) {
    this.#job = job
  }

  reserve(bytes: number) {
    if (bytes <= Math.max(FREE_BYTES, this.#bytes)) return true
    this.#job.large.add(this)
    if (!this.#job.mayRead(this)) return false
    this.#job.pool.bytes += bytes - this.#bytes
    this.#bytes = bytes
    return true
  }

  reserveLater(bytes: number, then: () => void) {
    const { waiting } = this.#job.pool
    waiting.set(this, () => {
      if (this.reserve(bytes) && waiting.delete(this)) then()
    })
  }

  release() {
    const { pool, large } = this.#job
    if (!large.delete(this)) return
    pool.waiting.delete(this)
    pool.bytes -= this.#bytes
    this.#bytes = 0
    for (const retry of pool.waiting.values()) retry()
  }
}
