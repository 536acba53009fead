// Takes from a reply the values that an agent's `extract` and `session` name. What a path does not find is unknown.
import { errorMessage } from '@broks-forge/sdk/errors'
import {
  getAtPath,
  getMember,
  isJsonObject,
  stringifyJson,
  tryParseJson,
  tryParseJsonFast,
  type Json,
  type JsonObject,
} from '@broks-forge/sdk/json'
import type { AgentSettings } from '@broks-forge/sdk/schema/agent'
import { isTooDeep, MAX_DEPTH } from '../datasets/limits.ts'
import { compileJsonPath, parsePathSteps } from '../platform/json-path.ts'
import { replyText, type Reply } from '../platform/network/outbound.ts'
import { UnreadableReply } from '../platform/network/send.ts'
import { readDocuments, withoutRepeats } from './documents.ts'
import { readGraphRun } from './protocols/langgraph-run.ts'
import { namesRawAnswer, readRawMessage, readRawText, unwrapAnswer } from './raw-answer.ts'
import type { Answer } from './replies/answer.ts'
import { parseStreamEvents, type StreamEvent } from './replies/stream-events.ts'

const MAX_LENGTH = 2_000_000

/** A whole reply, or an event of a stream. A path is followed in `json`, and `exact` is the same with its numbers' digits. */
interface Piece {
  json: Json
  exact(): Json
}

function toPiece(text: string, json = tryParseJsonFast(text)): Piece | undefined {
  if (json === undefined) return undefined
  let exact: Json | undefined
  // The exact parser refuses a repeated key, which the quick one has settled.
  return { json, exact: () => (exact ??= tryParseJson(text) ?? json) }
}

const wrapPiece = ({ json, exact }: Piece, wrap: (value: Json) => Json): Piece => ({
  json: wrap(json),
  exact: () => wrap(exact()),
})

const isContainer = (value: Json | undefined) => Array.isArray(value) || isJsonObject(value)

/** A path that could match several values always gives a list, so that its shape does not depend on their number. */
function compileValuePath(path: string, field: string) {
  const locate = compileJsonPath(path, field)
  const steps = parsePathSteps(path)
  const prefixes = steps.map((step, count) => ({
    ...step,
    locateParent: compileJsonPath(['$', ...steps.slice(0, count).map(({ text }) => text)].join(''), field),
  }))
  const choosesEvents = steps[0]?.text.startsWith('[?') === true

  function find({ json, exact }: Piece, skippedSteps: number): Json | undefined {
    const values = locate(json).map((location) => {
      const value = getAtPath(json, location) ?? null
      return typeof value === 'string' ? value : (getAtPath(exact(), location) ?? null)
    })
    return values.length > 0 && steps.slice(skippedSteps).some(({ isSingular }) => !isSingular) ? values : values[0]
  }

  /** Whether the path ends at a list that is there, and has nothing for its wildcard or filter. A missing key is unknown. */
  function findsEmptyList({ json }: Piece) {
    const last = prefixes.findLast(({ locateParent }) => locateParent(json).length > 0)
    if (!last || last.isSingular || last.text.startsWith('..')) return false
    return last.locateParent(json).every((location) => isContainer(getAtPath(json, location)))
  }

  function findOrEmpty(piece: Piece | undefined, skippedSteps = 0) {
    if (!piece) return undefined
    const value = find(piece, skippedSteps)
    return value === undefined && findsEmptyList(piece) ? [] : value
  }

  /** A path that starts with a filter chooses events, by their keys or as `{ event, data }` by their names. */
  function findInEvent({ name, data, json }: StreamEvent) {
    const piece = toPiece(data, json)
    if (!choosesEvents || !piece) return findOrEmpty(piece)
    const forms = [(value: Json) => [value], (value: Json) => [{ event: name ?? null, data: value }]]
    const chosen = forms
      .map((form) => wrapPiece(piece, form))
      .find((each) => prefixes[1]?.locateParent(each.json).length ?? locate(each.json).length)
    return findOrEmpty(chosen, 1)
  }

  /** Gives the value of each event that has one, or of the whole reply. */
  return (reply: Piece | StreamEvent[] | undefined) => {
    let values: (Json | undefined)[]
    try {
      values = Array.isArray(reply) ? reply.map(findInEvent) : [findOrEmpty(reply)]
    } catch (error) {
      throw new UnreadableReply(`The path in ${field} could not be followed: ${errorMessage(error)}`)
    }
    const found = values.filter((value) => value !== undefined)
    if (found.some((value) => isTooDeep(value)))
      throw new UnreadableReply(`The value at ${field} is nested over ${MAX_DEPTH} deep.`)
    return found
  }
}

/** Many streams have every key in every event, and null where it says nothing. */
const pickLast = (values: Json[]) => values.findLast((value) => value !== null) ?? values[0]

/** A stream may send its documents one by one, or all of them again and again. */
function gatherDocuments(values: Json[]) {
  const lists = values.filter((value) => value !== null).map(readDocuments)
  return lists.length > 1 ? withoutRepeats(lists.flat()) : (lists[0] ?? null)
}

function refuseTooLong(values: JsonObject) {
  const lengths = Object.entries(values).map(([name, value]) => ({ name, length: stringifyJson(value).length }))
  if (lengths.reduce((sum, { length }) => sum + length, 0) <= MAX_LENGTH) return
  const [longest] = lengths.sort((a, b) => b.length - a.length)
  throw new UnreadableReply(
    `The extracted values are over the limit of 2 MB a reply. Give "${longest?.name}" (\`extract.${longest?.name}\`) a narrower path.`,
  )
}

/** Undefined where it is unknown. */
export const findExtractedValue = ({ documents, extracted }: Pick<Answer, 'documents' | 'extracted'>, name: string) =>
  name === 'documents' ? (documents ?? undefined) : getMember(extracted, name)

type Source = Piece | StreamEvent[] | undefined

function compileValue(name: string, path: string, { protocol, output }: Pick<AgentSettings, 'protocol' | 'output'>) {
  if (!namesRawAnswer(path)) {
    const find = compileValuePath(path, `extract.${name}`)
    return (source: Source) => pickLast(find(source))
  }
  const findOutput = output ? compileValuePath(output, 'output') : undefined
  return (source: Source, answer: Answer) => {
    if (!source || Array.isArray(source)) return readRawText(answer, path)
    if (protocol === 'MODEL') return readRawMessage(source.json, answer, path)
    return unwrapAnswer(findOutput?.(source)[0]) ?? readRawText(answer, path)
  }
}

/** Null for an agent that names nothing. Throws for a path that is not valid. */
export function createExtractor({
  extract = {},
  session,
  ...settings
}: Pick<AgentSettings, 'extract' | 'session' | 'protocol' | 'output'>) {
  const { documents: documentsPath, ...others } = extract
  const findDocuments = documentsPath ? compileValuePath(documentsPath, 'extract.documents') : undefined
  const paths = Object.entries(others).map(([name, path]) => [name, compileValue(name, path, settings)] as const)
  const findSession = session ? compileValuePath(session, 'session') : undefined
  if (paths.length === 0 && !findDocuments && !findSession) return null

  return (reply: Reply, answer: Answer) => {
    const source =
      settings.protocol === 'LANGGRAPH'
        ? toPiece(readGraphRun(reply).text)
        : (parseStreamEvents(reply) ?? toPiece(replyText(reply)))
    const documents = findDocuments ? gatherDocuments(findDocuments(source)) : null
    const values: JsonObject = Object.fromEntries(
      paths.map(([name, find]) => [name, find(source, answer)]).filter(([, value]) => value !== undefined),
    )
    refuseTooLong({ ...values, documents })
    return {
      documents,
      extracted: Object.keys(values).length > 0 ? values : null,
      session:
        findSession?.(source)
          .flat()
          .findLast((id) => id !== null && id !== '') ?? undefined,
    }
  }
}
