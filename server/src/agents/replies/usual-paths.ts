// Where a reply in no known format usually has each thing.
import { getAtPath, parseJson, type Json } from '@broks-forge/sdk/json'
import { findTextPaths, type Location } from '../../platform/json-path.ts'
import { firstAt } from './parsed-reply.ts'

export type Locate = (document: Json) => Location[]

export const createLocator =
  (places: Location[]): Locate =>
  (document) => {
    const place = places.find((candidate) => getAtPath(document, candidate) != null)
    return place ? [place] : []
  }

export const OUTPUT_KEYS = ['output', 'response', 'content', 'text', 'completion', 'answer', 'result']
export const OUTPUT_PATHS: Location[] = [...OUTPUT_KEYS.map((key) => [key]), ['message', 'content'], ['message']]

export const locateToolCalls = createLocator([
  ['tool_calls'],
  ['toolCalls'],
  ['usedTools'],
  ['tools_called'],
  ['message', 'tool_calls'],
])

export const USAGE = firstAt(
  'totalUsage',
  'usage',
  'metadata.usage',
  'usage_metadata',
  'usageMetadata',
  'message.usage',
  'response.usage',
)

export const FINISH = firstAt(
  'finish_reason',
  'finishReason',
  'stop_reason',
  'delta.stop_reason',
  'done_reason',
  'stopReason',
  'incomplete_details.reason',
)

export const REASONING = firstAt('reasoning', 'message.thinking', 'delta.thinking')

const BOOKKEEPING =
  /(\.|_)(id|type|role|model|provider|object|event|status|state|timestamp|created|at|reason)(\[-?\d\])?$|[a-z](Id|At|Reason)$/
const SAYS_ANSWER = new RegExp(`[._](${[...OUTPUT_KEYS, 'message', 'reply'].join('|')})$`)

/** The paths that could be the answer's, likeliest first. */
export function suggestOutputPaths(document: Json) {
  const paths = findTextPaths(document).filter((path) => !BOOKKEEPING.test(path))
  return paths.toSorted((a, b) => Number(SAYS_ANSWER.test(b)) - Number(SAYS_ANSWER.test(a)))
}

/** One match as it is and several as a list. With the document's `text`, a value's numbers keep their digits. */
export function valueAt(locations: Location[], document: Json, text?: string): Json | undefined {
  if (locations.length === 0) return undefined
  const pick = (from: Json) => locations.map((location) => getAtPath(from, location) ?? null)
  let values = pick(document)
  if (text && values.some((value) => value !== null && typeof value !== 'string')) {
    try {
      values = pick(parseJson(text))
    } catch {
      // It refuses a repeated key, which the quick parse has settled.
    }
  }
  return values.length > 1 ? values : (values[0] ?? undefined)
}
