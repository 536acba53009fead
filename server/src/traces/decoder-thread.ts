// The entry point of a thread that decodes one large batch of spans at a time.
import { parentPort, type MessagePort } from 'node:worker_threads'
import { connectThread } from '../platform/threads.ts'
import { JSON_TEXT, PROTOBUF } from './otlp-encodings.ts'
import { spansOf } from './otlp-spans.ts'
import { packedGroups } from './span-groups.ts'

let groups = packedGroups([])

const decoder = {
  decode(type: string, { buffer, byteOffset, length }: Uint8Array) {
    const { decode } = type === PROTOBUF.type ? PROTOBUF : JSON_TEXT
    groups = packedGroups(spansOf(decode(Buffer.from(buffer, byteOffset, length))))
  },
  nextGroup: () => groups.next().value ?? null,
}

export type DecoderThread = typeof decoder

connectThread(parentPort as MessagePort, decoder)
