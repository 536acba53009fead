// Bounds the bytes of files that a job holds. A call holds its files only while it is being written, not while it is answered.
import { createHash } from 'node:crypto'
import type { StoredFile } from '@broks-forge/sdk/attachments'
import type pg from 'pg'
import { loadStoredFiles, readContent } from '../../../datasets/attachments/content.ts'
import { CallFailed } from '../../../platform/network/send.ts'
import { fillBase64Slots, listBase64Slots, measureBody } from '../../../platform/network/streamed-body.ts'
import { RunAbandoned } from '../lanes/claimed-run.ts'

/** A call that needs more than this goes alone. */
const MAX_HELD_BYTES = 60_000_000
/** So that the lanes' own statements always find a connection. */
const MAX_READING = 2

export class RequestFiles {
  readonly #pool: pg.Pool
  readonly #projectId: string
  /** Calls that send the same file share it. */
  readonly #held = new Map<string, { content: Promise<Buffer>; calls: number }>()
  readonly #waiting: { files: StoredFile[]; admit(): void }[] = []
  readonly #readers: Promise<unknown>[] = Array.from({ length: MAX_READING }, () => Promise.resolve())
  #bytes = 0

  constructor(pool: pg.Pool, projectId: string) {
    this.#pool = pool
    this.#projectId = projectId
  }

  /** Takes its turn behind the reader that was used longest ago. */
  #queue<Result>(read: () => Promise<Result>) {
    // The database is Forge's own, so its failure is no verdict on the agent.
    const reading = (this.#readers.shift() as Promise<unknown>)
      .then(read)
      .catch(() => Promise.reject(new RunAbandoned()))
    this.#readers.push(reading.then(ignore, ignore))
    return reading
  }

  async #read(file: StoredFile) {
    const content = Buffer.allocUnsafe(file.bytes)
    let end = 0
    for await (const slice of readContent(this.#pool, this.#projectId, file)) end += slice.copy(content, end)
    return content
  }

  #admitWaiting() {
    for (let next = this.#waiting[0]; next; next = this.#waiting[0]) {
      const added = next.files.reduce((sum, { sha256, bytes }) => sum + (this.#held.has(sha256) ? 0 : bytes), 0)
      if (this.#bytes > 0 && this.#bytes + added > MAX_HELD_BYTES) return
      this.#bytes += added
      for (const file of next.files) {
        const held = this.#held.get(file.sha256) ?? { content: this.#queue(() => this.#read(file)), calls: 0 }
        this.#held.set(file.sha256, held)
        held.calls++
      }
      this.#waiting.shift()?.admit()
    }
  }

  /** Resolves once the files are in memory, with the function that lets them go. */
  async #hold(files: StoredFile[], signal: AbortSignal) {
    await new Promise<void>((admit) => {
      this.#waiting.push({ files, admit })
      this.#admitWaiting()
    })
    const contents = new Map<string, Buffer>()
    let isHeld = true
    const release = () => {
      if (!isHeld) return
      isHeld = false
      contents.clear()
      for (const { sha256, bytes } of files) {
        const held = this.#held.get(sha256)
        if (held && --held.calls === 0 && this.#held.delete(sha256)) this.#bytes -= bytes
      }
      this.#admitWaiting()
    }
    try {
      await Promise.all(
        files.map(async ({ sha256 }) =>
          contents.set(sha256, await (this.#held.get(sha256)?.content as Promise<Buffer>)),
        ),
      )
      signal.throwIfAborted()
    } catch (error) {
      release()
      throw error
    }
    return { contents, release }
  }

  /** Reads a body's files before its call begins, so that this is no part of the latency. Release it after the call. */
  async open(body: string, signal: AbortSignal) {
    const hashes = [...new Set(listBase64Slots(body))]
    const files = await this.#queue(() => loadStoredFiles(this.#pool, this.#projectId, hashes))
    if (files.length < hashes.length) {
      const message = 'The request refers to a file that the project does not have.'
      throw new CallFailed({ errorClass: 'UNREADABLE_REPLY', message, retryable: false })
    }
    const hold = () => this.#hold(files, signal)
    let held = await hold()
    return {
      length: measureBody(body, (hash) => files.find(({ sha256 }) => sha256 === hash)?.bytes ?? 0),
      hash() {
        const hash = createHash('sha256')
        for (const piece of fillBase64Slots(body, (sha256) => held.contents.get(sha256) as Buffer)) hash.update(piece)
        return hash.digest('hex')
      },
      async *read() {
        if (held.contents.size === 0) held = await hold()
        const { contents, release } = held
        try {
          yield* fillBase64Slots(body, (hash) => contents.get(hash) as Buffer)
        } finally {
          release()
        }
      },
      release: () => held.release(),
    }
  }
}

function ignore() {}
