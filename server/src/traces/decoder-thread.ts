// The entry point of a thread that decodes one large batch of spans at a time.
import { parentPort, type MessagePort } from 'node:worker_threads'
import { connectThread } from '../platform/concurrency/threads.ts'
import { JSON_ENCODING, PROTOBUF_ENCODING } from './otlp-encodings.ts'
import { parseExportRequest } from './otlp-spans.ts'
import { packGroups } from './span-groups.ts'

let groups = packGroups([])

const decoder = {
  decode(type: string, { buffer, byteOffset, length }: Uint8Array) {
    const { decode } = type === PROTOBUF_ENCODING.type ? PROTOBUF_ENCODING : JSON_ENCODING
    groups = packGroups(parseExportRequest(decode(Buffer.from(buffer, byteOffset, length))))
  },
  nextGroup: () => groups.next().value ?? null,
}

export type DecoderThread = typeof decoder

connectThread(parentPort as MessagePort, decoder)
