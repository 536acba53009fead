// One chat message, a list of them or a list of content blocks, as LangChain and other frameworks return them.
import { getMember } from '@broks-forge/sdk/json'
import { isBlockList, listsCalls, readBlocks, readMessage, messageRole, unwrapMessage } from '../blocks.ts'
import { firstAt, stringOrNull, typeField, type ReplyFormat } from '../parsed-reply.ts'
import { readUsage } from '../usage.ts'

export const MESSAGE_USAGE = firstAt('usage_metadata', 'response_metadata.token_usage', 'response_metadata.usage')
export const MESSAGE_FINISH = firstAt('response_metadata.finish_reason', 'response_metadata.stop_reason')

export const chatMessage: ReplyFormat = {
  name: 'Chat message',

  readDocument(given) {
    const document = Array.isArray(given) ? given.map(unwrapMessage) : unwrapMessage(given)
    if (isBlockList(document)) {
      // A list of messages with text alone may have been cut down to that.
      const showsTools = document.some((entry) => typeField(entry) || listsCalls(entry))
      const usage = readUsage(document.map((entry) => MESSAGE_USAGE(entry) ?? null))
      return {
        parts: readBlocks(document),
        showsTools,
        usage,
        finishReason: stringOrNull(MESSAGE_FINISH(document.at(-1))),
      }
    }
    if (messageRole(document) !== 'agent') return null
    return {
      parts: readMessage(document),
      showsTools: listsCalls(document) || Array.isArray(getMember(document, 'content') ?? getMember(document, 'parts')),
      usage: readUsage(MESSAGE_USAGE(document)),
      finishReason: stringOrNull(MESSAGE_FINISH(document)),
    }
  },
}
