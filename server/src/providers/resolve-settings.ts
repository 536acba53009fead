// Resolves a user's provider settings to a pin and secrets, or throws for what is missing.
import { listHeaderNames } from '@broks-forge/sdk/schema/headers'
import type { ProviderFields } from '@broks-forge/sdk/schema/provider'
import { validationError, withoutNulls } from '@broks-forge/sdk/schema/validation'
import { missingSecretError, slotKey, type SecretInput, type PlainSecret } from '../platform/secrets/inline-secrets.ts'
import { defaultProviderUrl } from './catalog.ts'
import { withBaseUrl } from './pasted-url.ts'
import type { ProviderPin } from './pin.ts'
import { CREDENTIALS, type ProviderSecrets } from './secrets.ts'
import { isServiceAccount } from './calls/service-account.ts'

const fieldError = (path: string, message: string) => validationError([{ path, message }])

const OWN_FIELDS = {
  AWS_BEDROCK: ['region', 'accessKeyId', 'secretAccessKey', 'sessionToken'],
  GOOGLE_VERTEX: ['cloudProject', 'location', 'serviceAccount'],
} as const

function refuseForeignFields(fields: Partial<ProviderFields>) {
  for (const [type, names] of Object.entries(OWN_FIELDS)) {
    const foreign = type !== fields.type && names.find((name) => fields[name] !== undefined)
    if (foreign) throw fieldError(foreign, `is only for another type of provider (\`${type}\`)`)
  }
}

export function resolveProviderPin(id: string, fields: ProviderFields): ProviderPin {
  const { name, type, region, cloudProject, location } = fields
  refuseForeignFields(fields)
  if (type === 'AWS_BEDROCK' && !region) throw fieldError('region', 'is required for AWS Bedrock, such as us-east-1')
  const url = fields.url ?? defaultProviderUrl(fields)
  if (!url) {
    const example = type === 'AZURE_OPENAI' ? 'https://RESOURCE.openai.azure.com' : 'http://127.0.0.1:8000/v1'
    throw fieldError('url', `is required for this type of provider (\`${type}\`), such as ${example}`)
  }
  return withBaseUrl({
    id,
    name,
    type,
    url,
    model: fields.model ?? null,
    prices: fields.prices ?? null,
    requestsPerMinute: fields.requestsPerMinute ?? null,
    headerNames: listHeaderNames(fields.headers),
    ...withoutNulls({ region, cloudProject, location }),
  })
}

function checkCredentials(pin: ProviderPin, secrets: ProviderSecrets) {
  const { apiKey, accessKeyId, secretAccessKey, sessionToken, serviceAccount } = secrets
  refuseForeignFields({ ...secrets, type: pin.type })
  if (apiKey && (accessKeyId || serviceAccount))
    throw fieldError('apiKey', `cannot go with ${accessKeyId ? 'accessKeyId' : 'serviceAccount'}. Give one of them`)
  if (accessKeyId && !secretAccessKey)
    throw fieldError('secretAccessKey', 'is required with an access key ID (`accessKeyId`)')
  if (!accessKeyId && (secretAccessKey || sessionToken))
    throw fieldError(
      'accessKeyId',
      'is required with a secret access key or a session token (`secretAccessKey`, `sessionToken`)',
    )
  if (serviceAccount && !isServiceAccount(serviceAccount))
    throw fieldError(
      'serviceAccount',
      "must be the text of a service account's JSON key file, with its client_email and private_key",
    )
  if (serviceAccount && !pin.cloudProject)
    throw fieldError('cloudProject', 'is required with a service account (`serviceAccount`)')
  // A proxy may need no key, and a header may carry it.
  const needsKey = pin.type !== 'OLLAMA' && pin.url === defaultProviderUrl(pin) && pin.headerNames.length === 0
  if (needsKey && !apiKey && !accessKeyId && !serviceAccount)
    throw fieldError('apiKey', `is required: none is stored for ${new URL(pin.url).origin}`)
}

/** The keys in a URL, where `[secret]` stands for a stored one. */
export function resolveUrlKeys(given: SecretInput[], { inUrl: kept = [] }: ProviderSecrets) {
  const inUrl = given.map(({ mayBeText: _, ...key }): PlainSecret => {
    const value = key.value ?? kept.find((other) => slotKey(other) === slotKey(key))?.value
    if (value === undefined) throw missingSecretError(key)
    return { ...key, value }
  })
  return inUrl.length > 0 ? { inUrl } : {}
}

/** `kept` are those stored for the pin's origin. Any credential that is given replaces all of them. */
export function resolveProviderSecrets(pin: ProviderPin, fields: ProviderFields, kept: ProviderSecrets) {
  const source = CREDENTIALS.some((name) => fields[name] !== undefined) ? fields : kept
  const keptHeaders = new Map(Object.entries(kept.headers))
  const headers = Object.entries(fields.headers ?? {}).map(([written, given]) => {
    const value = given ?? keptHeaders.get(written.toLowerCase())
    if (value === undefined)
      throw fieldError('headers', `needs a value for ${written}: none is stored for ${new URL(pin.url).origin}`)
    return [written.toLowerCase(), value] as const
  })
  const credentials = withoutNulls(Object.fromEntries(CREDENTIALS.map((name) => [name, source[name]])))
  const secrets: ProviderSecrets = { ...credentials, headers: Object.fromEntries(headers) }
  checkCredentials(pin, secrets)
  return secrets
}

/** The fields that would make this provider again. A default URL is left out, so that it follows a new region. */
export function toProviderFields(pin: ProviderPin) {
  const { id: _id, headerNames, url, ...fields } = pin
  const headers = Object.fromEntries(headerNames.map((name) => [name, null]))
  return { ...fields, headers, url: url === defaultProviderUrl(pin) ? null : url }
}
