import { visibleJobs } from '../evaluations/jobs.ts'
import type { Context } from '../platform/context.ts'
import { tenantKey } from '../platform/request-queues.ts'
import { threadPool } from '../platform/threads.ts'
import type { DecoderThread } from './decoder-thread.ts'
import { storeSpans } from './intake.ts'
import type { Encoding } from './otlp-encodings.ts'
import { spansOf } from './otlp-spans.ts'
import { unpackGroup } from './span-groups.ts'

/** An SDK's usual batch of 512 spans is well under this. */
const MAX_BYTES_WITHOUT_THREAD = 2_000_000

const withThread = threadPool<DecoderThread>('decoder-thread')

/** Gives OTLP's reply. A batch that breaks off part of the way is sent again, and no span is stored twice. */
export function receiveBatch(ctx: Context, { type, decode }: Encoding, body: Buffer) {
  const allowed = visibleJobs(ctx)
  if (body.length <= MAX_BYTES_WITHOUT_THREAD) return storeSpans(ctx, allowed, [spansOf(decode(body))])
  return ctx.queues.largeTraceBatches.run(tenantKey(ctx), ctx.signal, () =>
    withThread(ctx.signal, {}, async (thread) => {
      async function* groups() {
        for (let group = await thread.nextGroup(); group; group = await thread.nextGroup()) yield unpackGroup(group)
      }
      await thread.decode(type, body)
      return storeSpans(ctx, allowed, groups())
    }),
  )
}
