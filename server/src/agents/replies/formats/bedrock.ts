// Amazon Bedrock's Converse API. Its stream is binary, and is not read.
import { dig, member } from '@broks-forge/sdk/json'
import { readBlocks } from '../blocks.ts'
import { stringOr, type Format } from '../reading.ts'
import { readUsage } from '../usage.ts'

export const bedrock: Format = {
  name: 'Bedrock Converse',

  readDocument(document) {
    const content = dig(document, 'output', 'message', 'content')
    if (!Array.isArray(content)) return null
    return {
      parts: readBlocks(content),
      showsTools: true,
      usage: readUsage(member(document, 'usage'), document),
      finishReason: stringOr(member(document, 'stopReason')),
    }
  },
}
