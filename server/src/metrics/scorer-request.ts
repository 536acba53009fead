// What a user's own scorer is given, over HTTP or as a function's argument.
import { toReference } from '@broks-forge/sdk/attachments'
import type { JsonObject } from '@broks-forge/sdk/json'
import { toBase64 } from '../datasets/attachments/content-parts.ts'
import { parseItemColumns, parseItemExpected } from '../datasets/items/item.ts'
import { listMessages } from './messages.ts'
import { listSampleFiles } from './sample-files.ts'
import type { LocalSample } from './scorer.ts'

export function toScorerRequest({ item, transcript, reply }: LocalSample): JsonObject {
  const files = listSampleFiles({ item, transcript }).map((file) => ({ ...toReference(file), data: toBase64(file) }))
  return {
    input: transcript.input,
    output: transcript.output,
    expected: parseItemExpected(item),
    columns: parseItemColumns(item),
    toolCalls: transcript.toolCalls,
    documents: transcript.documents,
    extracted: transcript.extracted,
    messages: listMessages({ ...transcript, output: reply ?? transcript.output }),
    ...(files.length > 0 && { files }),
  }
}
