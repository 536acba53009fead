// A key belongs in a header, which is a secret. One that was put elsewhere must still not leave in a file or a report.
import type { JsonObject } from '../platform/json.ts'
import { MARK } from '../platform/redact.ts'

const NAME = String.raw`[\w-]*(?:api[_-]?key|secret|password|(?:access|auth|api)[_-]?token)|token`
const IN_QUERY = new RegExp(`([?&](?:${NAME}|key|code|sig|signature)=)[^&#]+`, 'gi')
const IN_JSON = new RegExp(String.raw`("(?:${NAME})"\s*:\s*")(?:[^"\\]|\\.)+`, 'gi')

const masked = (json: string) => json.replace(IN_JSON, `$1${MARK}`)

/** An agent's settings, less the values that its URL, body or parameters hold under the usual names of a key. */
export function withoutKeys(settings: JsonObject): JsonObject {
  const { url, body, parameters } = settings
  return {
    ...settings,
    ...(typeof url === 'string' && { url: url.replace(IN_QUERY, `$1${MARK}`) }),
    ...(typeof body === 'string' && { body: masked(body) }),
    ...(parameters && {
      parameters: typeof parameters === 'string' ? masked(parameters) : JSON.parse(masked(JSON.stringify(parameters))),
    }),
  }
}
