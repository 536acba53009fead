// Puts a provider's credentials on a request, and hands it to `send`.
import { member, quickParse } from '@broks-forge/sdk/json'
import type { ZodType } from 'zod'
import { fillSecrets } from '../platform/inline-secrets.ts'
import { JSON_REQUEST, replyText } from '../platform/outbound.ts'
import { MARK } from '../platform/redact.ts'
import { UnreadableReply, type Call, type Send } from '../platform/send.ts'
import { CATALOG } from './catalog.ts'
import type { ProviderPin } from './pin.ts'
import type { ProviderSecrets } from './secrets.ts'
import { accessToken, hiding } from './service-account.ts'

/** A POST if it has a body, else a GET. Gives the text of the reply. */
export type Wire = (url: string, body?: string, headers?: Record<string, string>) => Promise<string>

/** The URL to add paths to. Its query, such as a gateway's `api-version`, is put back on each request. */
export const rootOf = ({ url }: Pick<ProviderPin, 'url'>) => url.replace(/\?.*/, '')

async function signed(call: Call, region: string | undefined, secrets: ProviderSecrets): Promise<Call> {
  const { AwsV4Signer } = await import('aws4fetch')
  const { accessKeyId = '', secretAccessKey = '', sessionToken } = secrets
  const keys = { accessKeyId, secretAccessKey, sessionToken }
  const { headers } = await new AwsV4Signer({ ...call, ...keys, url: call.url.href, service: 'bedrock', region }).sign()
  return { ...call, headers: Object.fromEntries(headers) }
}

export function wireFor(pin: ProviderPin, secrets: ProviderSecrets, send: Send): Wire {
  const { keyHeader } = CATALOG[pin.type]
  const { apiKey, serviceAccount } = secrets
  const base = fillSecrets({ url: pin.url }, secrets.inUrl ?? [])
  return async (address, body, given) => {
    const url = new URL(address.replace(rootOf(pin), () => rootOf(base)))
    // A job's pin may still have the place of a key that has since moved out of the URL.
    for (const [name, value] of new URL(base.url).searchParams) if (value !== MARK) url.searchParams.set(name, value)
    const token = serviceAccount && (await accessToken(serviceAccount, send))
    const headers = {
      ...given,
      ...JSON_REQUEST,
      ...(apiKey && (keyHeader ? { [keyHeader]: apiKey } : { authorization: `Bearer ${apiKey}` })),
      ...(token && { authorization: `Bearer ${token}` }),
      ...secrets.headers,
    }
    const call: Call = body === undefined ? { url, method: 'GET', headers } : { url, method: 'POST', headers, body }
    const ready = secrets.accessKeyId ? await signed(call, pin.region, secrets) : call
    return replyText(await (token ? hiding(token, send) : send)(ready))
  }
}

/** Some providers report a failure inside a 200. */
export function documentOf(text: string) {
  const document = quickParse(text)
  if (document === undefined)
    throw new UnreadableReply("The provider's reply is not JSON. Check that its URL is the base of the API.", text)
  if (member(document, 'error')) throw new UnreadableReply('The provider sent an error in place of an answer.', text)
  return document
}

export function readReply<T>(shape: ZodType<T>, text: string, wanted: string) {
  const { success, data } = shape.safeParse(documentOf(text))
  if (success) return data
  throw new UnreadableReply(`The provider's reply holds no ${wanted}. Check its type and URL.`, text)
}
