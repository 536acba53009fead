// Puts a provider's credentials on a request, and hands it to `send`.
import { getMember, tryParseJsonFast } from '@broks-forge/sdk/json'
import type { ZodType } from 'zod'
import { fillSecrets } from '../../platform/secrets/inline-secrets.ts'
import { JSON_REQUEST, replyText } from '../../platform/network/outbound.ts'
import { SECRET_MASK } from '../../platform/secrets/redact.ts'
import { UnreadableReply, type Call, type Send } from '../../platform/network/send.ts'
import { hasBase64Slots } from '../../platform/network/streamed-body.ts'
import { PROVIDER_CATALOG } from '../catalog.ts'
import type { ProviderPin } from '../pin.ts'
import type { ProviderSecrets } from '../secrets.ts'
import { fetchAccessToken, withTokenRedacted } from './service-account.ts'

/** A POST if it has a body, else a GET. Gives the text of the reply. */
export type ProviderTransport = (url: string, body?: string, headers?: Record<string, string>) => Promise<string>

/** The URL to add paths to. Its query, such as a gateway's `api-version`, is put back on each request. */
export const providerBaseUrl = ({ url }: Pick<ProviderPin, 'url'>) => url.replace(/\?.*/, '')

async function signAwsRequest(call: Call, region: string | undefined, secrets: ProviderSecrets): Promise<Call> {
  const { AwsV4Signer } = await import('aws4fetch')
  const { accessKeyId = '', secretAccessKey = '', sessionToken } = secrets
  const keys = { accessKeyId, secretAccessKey, sessionToken }
  async function sign(headers: Call['headers']) {
    const signer = new AwsV4Signer({ ...call, ...keys, headers, url: call.url.href, service: 'bedrock', region })
    return Object.fromEntries((await signer.sign()).headers)
  }
  return hasBase64Slots(call.body)
    ? { ...call, sign: (sha256) => sign({ ...call.headers, 'x-amz-content-sha256': sha256 }) }
    : { ...call, headers: await sign(call.headers) }
}

export function createProviderTransport(pin: ProviderPin, secrets: ProviderSecrets, send: Send): ProviderTransport {
  const { keyHeader } = PROVIDER_CATALOG[pin.type]
  const { apiKey, serviceAccount } = secrets
  const base = fillSecrets({ url: pin.url }, secrets.inUrl ?? [])
  return async (address, body, given) => {
    const url = new URL(address.replace(providerBaseUrl(pin), () => providerBaseUrl(base)))
    // A job's pin may still have the place of a key that has since moved out of the URL.
    for (const [name, value] of new URL(base.url).searchParams)
      if (value !== SECRET_MASK) url.searchParams.set(name, value)
    const token = serviceAccount && (await fetchAccessToken(serviceAccount, send))
    const headers = {
      ...given,
      ...JSON_REQUEST,
      ...(apiKey && (keyHeader ? { [keyHeader]: apiKey } : { authorization: `Bearer ${apiKey}` })),
      ...(token && { authorization: `Bearer ${token}` }),
      ...secrets.headers,
    }
    const call: Call = body === undefined ? { url, method: 'GET', headers } : { url, method: 'POST', headers, body }
    const ready = secrets.accessKeyId ? await signAwsRequest(call, pin.region, secrets) : call
    return replyText(await (token ? withTokenRedacted(token, send) : send)(ready))
  }
}

/** Some providers report a failure inside a 200. */
export function parseProviderJson(text: string) {
  const document = tryParseJsonFast(text)
  if (document === undefined)
    throw new UnreadableReply("The provider's reply is not JSON. Check that its URL is the base of the API.", text)
  if (getMember(document, 'error')) throw new UnreadableReply('The provider sent an error in place of an answer.', text)
  return document
}

export function parseProviderReply<T>(shape: ZodType<T>, text: string, wanted: string) {
  const { success, data } = shape.safeParse(parseProviderJson(text))
  if (success) return data
  throw new UnreadableReply(`The provider's reply holds no ${wanted}. Check its type and URL.`, text)
}
