// Takes from a reply the values that an agent's `extract` and `session` name. What a path does not find is unknown.
import { getMember, tryParseJsonFast, jsonToText, type Json, type JsonObject } from '@broks-forge/sdk/json'
import type { AgentSettings } from '@broks-forge/sdk/schema/agent'
import { compileJsonPath } from '../platform/json-path.ts'
import { replyText, type Reply } from '../platform/network/outbound.ts'
import type { AnswerDocument } from './replies/answer.ts'
import { valueAt } from './replies/usual-paths.ts'
import { parseStreamEvents } from './replies/stream-events.ts'

function toDocuments(found: Json | undefined): AnswerDocument[] | null {
  if (found == null) return null
  return [found].flat().map((document) => {
    const text = getMember(document, 'text')
    return { id: jsonToText(getMember(document, 'id') ?? document), text: text == null ? null : jsonToText(text) }
  })
}

/** Null for an agent that names nothing. Throws for a path that is not valid. */
export function createExtractor({ extract = {}, session }: Pick<AgentSettings, 'extract' | 'session'>) {
  const paths = Object.entries(extract).map(([name, path]) => [name, compileJsonPath(path, `extract.${name}`)] as const)
  const sessionPath = session ? compileJsonPath(session, 'session') : undefined
  if (paths.length === 0 && !sessionPath) return null

  return (reply: Reply) => {
    const text = replyText(reply)
    const pieces = parseStreamEvents(reply) ?? [{ json: tryParseJsonFast(text), data: text }]
    /** In a stream, the last event that has the value counts. */
    function find(locate: ReturnType<typeof compileJsonPath>) {
      for (const { json, data } of pieces.toReversed()) {
        const value = json === undefined ? undefined : valueAt(locate(json), json, data)
        if (value !== undefined) return value
      }
      return undefined
    }
    const { documents, ...values }: JsonObject = Object.fromEntries(
      paths.map(([name, locate]) => [name, find(locate)]).filter(([, value]) => value !== undefined),
    )
    return {
      documents: toDocuments(documents),
      extracted: Object.keys(values).length > 0 ? values : null,
      session: sessionPath && find(sessionPath),
    }
  }
}
