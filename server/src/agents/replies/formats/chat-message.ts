// One chat message, a list of them or a list of content blocks, as LangChain and other frameworks return them.
import { isJsonObject, member, type Json } from '@broks-forge/sdk/json'
import { isBlockList, listsCalls, readBlocks, readMessage, speakerOf } from '../blocks.ts'
import { firstAt, listOr, stringOr, typeOf, type Format } from '../reading.ts'
import { readUsage } from '../usage.ts'

export const MESSAGE_USAGE = firstAt('usage_metadata', 'response_metadata.token_usage', 'response_metadata.usage')
export const MESSAGE_FINISH = firstAt('response_metadata.finish_reason', 'response_metadata.stop_reason')

/** LangChain serializes a message as its class and `kwargs`, and stores one as its type and `data`. */
function unwrapped(message: Json): Json {
  const className = member(message, 'lc') ? stringOr(listOr(member(message, 'id')).at(-1)) : null
  const type = className ? /^(\w+)Message(Chunk)?$/.exec(className)?.[1]?.toLowerCase() : typeOf(message)
  const fields = member(message, className ? 'kwargs' : 'data')
  const plain = type && isJsonObject(fields) ? { ...fields, type } : null
  return speakerOf(plain) ? plain : message
}

export const chatMessage: Format = {
  name: 'Chat message',

  readDocument(given) {
    const document = Array.isArray(given) ? given.map(unwrapped) : unwrapped(given)
    if (isBlockList(document)) {
      // A list of messages with text alone may have been cut down to that.
      const showsTools = document.some((entry) => typeOf(entry) || listsCalls(entry))
      const usage = readUsage(document.map((entry) => MESSAGE_USAGE(entry) ?? null))
      return { parts: readBlocks(document), showsTools, usage, finishReason: stringOr(MESSAGE_FINISH(document.at(-1))) }
    }
    if (speakerOf(document) !== 'agent') return null
    return {
      parts: readMessage(document),
      showsTools: listsCalls(document) || Array.isArray(member(document, 'content') ?? member(document, 'parts')),
      usage: readUsage(MESSAGE_USAGE(document)),
      finishReason: stringOr(MESSAGE_FINISH(document)),
    }
  },
}
