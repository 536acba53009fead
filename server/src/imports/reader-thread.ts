// The entry point of a thread that reads one file at a time. The file's bytes come from the main thread.
import { buffer } from 'node:stream/consumers'
import { parentPort, type MessagePort } from 'node:worker_threads'
import { connectThread } from '../platform/concurrency/threads.ts'
import { createDatasetReader, type DatasetReader } from './reader.ts'

const PIECE_BYTES = 2_000_000

export interface ReaderHost {
  slice(start: number, end: number): Promise<Uint8Array>
}

export interface ReaderThread extends DatasetReader {
  open(name: string, size: number): void
  close(): void
}

/** Asks for the next piece while the one before is being read. */
async function* readRange(start: number, end: number) {
  let ahead: Promise<Uint8Array> | undefined
  for (let at = start; at < end; at += PIECE_BYTES) {
    const piece = ahead
    ahead = host.slice(at, Math.min(end, at + PIECE_BYTES))
    ahead.catch(() => {})
    if (piece) yield await piece
  }
  if (ahead) yield await ahead
}

let reader: DatasetReader | undefined
const opened = () => reader as DatasetReader

const host = connectThread<ReaderHost>(parentPort as MessagePort, {
  open(name, size) {
    const slice = (start: number, end: number) => buffer(readRange(start, Math.min(end, size)))
    reader = createDatasetReader({ name, size, bytes: () => readRange(0, size), slice })
  },
  close: () => (reader = undefined),
  columns: (options) => opened().columns(options),
  preview: (options) => opened().preview(options),
  listFiles: (options) => opened().listFiles(options),
  scan: (options) => opened().scan(options),
  nextBatch: () => opened().nextBatch(),
} satisfies ReaderThread)
