// The usual kinds of credentials. Each is only a way of writing one secret header.
import * as z from 'zod'
import { badInput } from '../errors.ts'
import { headersSchema } from './headers.ts'
import { text } from './validation.ts'

const secret = headersSchema.valueType.unwrap()

export const authSchema = z
  .strictObject({
    bearer: secret.optional().describe('Sent as Authorization: Bearer TOKEN.'),
    apiKey: secret.optional().describe('Sent as it is, in the header that `header` names.'),
    header: headersSchema.keyType.optional().describe('Where apiKey goes. Default: X-API-Key.'),
    username: text(1000)
      .regex(/^[^:]+$/, 'must not be empty or hold a colon')
      .optional()
      .describe('For basic authentication.'),
    password: text(1000).optional(),
  })
  .refine(
    ({ bearer, apiKey, username }) => [bearer, apiKey, username].filter((value) => value !== undefined).length === 1,
    'needs exactly one of bearer, apiKey and username. Put further secrets in headers',
  )
  .refine(({ header, apiKey }) => header === undefined || apiKey !== undefined, {
    path: ['header'],
    error: 'needs apiKey',
  })
  .refine(({ password, username }) => password === undefined || username !== undefined, {
    path: ['password'],
    error: 'needs username',
  })

type Auth = z.output<typeof authSchema>
type Headers = z.output<typeof headersSchema>

function toAuthHeader({ bearer, apiKey, header = 'X-API-Key', username, password = '' }: Auth): [string, string] {
  if (apiKey !== undefined) return [header, apiKey]
  if (bearer !== undefined) return ['Authorization', `Bearer ${bearer.replace(/^bearer +/i, '')}`]
  return ['Authorization', `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}`]
}

/** `auth` takes the place of a header that only asks to keep its stored value. */
export function addAuthHeader(headers: Headers = {}, auth?: Auth): Headers {
  if (!auth) return headers
  const [name, value] = toAuthHeader(auth)
  const written = Object.keys(headers).find((other) => other.toLowerCase() === name.toLowerCase()) ?? name
  if (Object.hasOwn(headers, written) && headers[written] !== null) {
    throw badInput(`auth and headers both set ${name}. Keep one of them.`, 'auth')
  }
  return { ...headers, [written]: value }
}
