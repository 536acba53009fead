// Amazon Bedrock's Converse API. Its stream is binary, and is not read.
import { dig, getMember } from '@broks-forge/sdk/json'
import { readBlocks } from '../blocks.ts'
import { stringOrNull, type ReplyFormat } from '../parsed-reply.ts'
import { readUsage } from '../usage.ts'

export const bedrock: ReplyFormat = {
  name: 'Bedrock Converse',

  readDocument(document) {
    const content = dig(document, 'output', 'message', 'content')
    if (!Array.isArray(content)) return null
    return {
      parts: readBlocks(content),
      showsTools: true,
      usage: readUsage(getMember(document, 'usage'), document),
      finishReason: stringOrNull(getMember(document, 'stopReason')),
    }
  },
}
