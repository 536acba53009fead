import type { Context } from '../platform/context.ts'
import { tenantKey } from '../platform/concurrency/request-queues.ts'
import { createThreadPool } from '../platform/concurrency/threads.ts'
import type { DecoderThread } from './decoder-thread.ts'
import type { OtlpEncoding } from './otlp-encodings.ts'
import { parseExportRequest, type ReportedSpan } from './otlp-spans.ts'
import { unpackGroup } from './span-groups.ts'

export type SpanGroups = Iterable<ReportedSpan[]> | AsyncIterable<ReportedSpan[]>

/** An SDK's usual batch of 512 spans is well under this. */
const MAX_BYTES_WITHOUT_THREAD = 2_000_000

const withThread = createThreadPool<DecoderThread>('decoder-thread')

/** Decodes an export request, on a thread if it is large, and gives its spans to `store`. */
export function decodeBatch<Reply>(
  ctx: Context,
  { type, decode }: OtlpEncoding,
  body: Buffer,
  store: (groups: SpanGroups) => Promise<Reply>,
) {
  if (body.length <= MAX_BYTES_WITHOUT_THREAD) return store([parseExportRequest(decode(body))])
  return ctx.queues.largeTraceBatches.run(tenantKey(ctx), ctx.signal, () =>
    withThread(ctx.signal, {}, async (thread) => {
      async function* groups() {
        for (let group = await thread.nextGroup(); group; group = await thread.nextGroup()) yield unpackGroup(group)
      }
      await thread.decode(type, body)
      return store(groups())
    }),
  )
}
