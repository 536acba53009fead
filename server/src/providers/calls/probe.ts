// Testing a provider's connection and listing its models. Neither spends tokens.
import { badInput, ForgeError } from '@broks-forge/sdk/errors'
import { providerSchema } from '@broks-forge/sdk/schema/provider'
import { validate } from '@broks-forge/sdk/schema/validation'
import { toStorableText } from '@broks-forge/sdk/text'
import * as z from 'zod'
import { requirePrincipal } from '../../access/authorize.ts'
import { requireProject } from '../../access/organizations/projects.ts'
import { loadAllowedTargets } from '../../access/targets/targets.ts'
import type { Context, Services } from '../../platform/context.ts'
import { newUuid } from '../../platform/ids.ts'
import { createRedactor, type Redact } from '../../platform/secrets/redact.ts'
import {
  CallFailed,
  describeCallError,
  UnreadableReply,
  withSingleCalls,
  type Send,
} from '../../platform/network/send.ts'
import { modelListEndpoint, listModels, fetchModelPage } from './model-list.ts'
import { providerAllowedTargets, toProviderPin, type ProviderPin } from '../pin.ts'
import { createProviderDraft, requireProviderById, requireReachableProvider } from '../providers.ts'
import { CREDENTIALS, openProviderSecrets, providerSecretValues, type ProviderSecrets } from '../secrets.ts'
import { claudeRoot, isVertexClaude, vertexRoot } from '../backends/vertex.ts'
import { parseProviderReply, providerBaseUrl, createProviderTransport, type ProviderTransport } from './transport.ts'

const TIMEOUT_MS = 15_000

export const KEY_CHECKS = {
  ACCEPTED: 'The provider answered with the key, and refused the same request without it.',
  UNCHECKED: 'The request failed, or the provider did not refuse it without the key. The key may be wrong.',
  NO_KEY: 'There is no key, and no header or secret in the URL that could be one.',
}

export interface ProviderProbeResult {
  ok: boolean
  keyCheck: keyof typeof KEY_CHECKS
  /** The last request that was made, such as `GET https://host/v1/models`. */
  probed: string
  httpStatus: number | null
  latencyMs: number | null
  error: string | null
}

interface ProbeTarget {
  organizationId: string
  pin: ProviderPin
  secrets: ProviderSecrets
}

async function withProviderCalls<T>(
  services: Services & { signal?: AbortSignal },
  { organizationId, pin, secrets }: ProbeTarget,
  work: (send: Send, redact: Redact) => Promise<T>,
) {
  const allowed = [...(await loadAllowedTargets(services, organizationId)), ...providerAllowedTargets(pin)]
  const redact = createRedactor(providerSecretValues(secrets))
  const options = { allowed, proxy: services.config.proxy, redact, timeoutMs: TIMEOUT_MS, signal: services.signal }
  return withSingleCalls(options, (send) => work(send, redact))
}

function explainProbeError(error: unknown, redact: Redact) {
  if (error instanceof UnreadableReply) return toStorableText(describeCallError(error, redact))
  if (!(error instanceof CallFailed)) throw error
  // The usual advice for these is about an agent's settings.
  const status = error.reply?.status
  if ((status === 404 || status === 405) && error.failure.errorClass !== 'UNKNOWN_MODEL')
    return `HTTP ${status}. Check that the URL is the base of the API, which often ends in /v1. A server that lists no models may still answer chats.`
  if (error.failure.errorClass === 'TIMEOUT' && !status) return `No complete reply within ${TIMEOUT_MS / 1000} seconds.`
  return toStorableText(error.message.replace('Check the key in its headers.', 'Check its key.'))
}

async function countTokens(pin: ProviderPin, model: string, wire: ProviderTransport) {
  if (isVertexClaude(pin, model)) {
    const body = JSON.stringify({ model, messages: [{ role: 'user', content: 'ping' }] })
    const text = await wire(`${claudeRoot(pin)}/count-tokens:rawPredict`, body)
    return parseProviderReply(z.object({ input_tokens: z.number() }), text, 'token count')
  }
  const body = JSON.stringify({ contents: [{ role: 'user', parts: [{ text: 'ping' }] }] })
  const text = await wire(`${vertexRoot(pin)}/models/${encodeURIComponent(model)}:countTokens`, body)
  return parseProviderReply(z.object({ totalTokens: z.number() }), text, 'token count')
}

async function sendProbe({ pin, secrets }: ProbeTarget, wire: ProviderTransport) {
  // OpenRouter lists its models for anyone, which would prove nothing about the key.
  if (pin.type === 'OPENROUTER')
    return parseProviderReply(z.object({ data: z.object({}) }), await wire(`${providerBaseUrl(pin)}/key`), 'key')
  // Vertex lists its models only for a service account. Counting tokens is free.
  if (pin.type === 'GOOGLE_VERTEX' && secrets.apiKey && pin.model) return countTokens(pin, pin.model, wire)
  return fetchModelPage(modelListEndpoint(pin), wire)
}

/** Where there is no key, a header or the URL may hold one. Null if there is nothing to leave out. */
function withoutKey(secrets: ProviderSecrets): ProviderSecrets | null {
  const { headers, inUrl = [] } = secrets
  if (CREDENTIALS.some((name) => secrets[name])) return { headers, inUrl }
  return Object.keys(headers).length + inUrl.length > 0 ? { headers: {} } : null
}

/** Some servers list their models for anyone, so an answer proves a key only if there is none without it. */
const isRefused = (target: ProbeTarget, keyless: ProviderSecrets, send: Send) =>
  sendProbe(target, createProviderTransport(target.pin, keyless, send)).then(
    () => false,
    (error: unknown) => error instanceof CallFailed && [400, 401, 403].includes(error.reply?.status ?? 0),
  )

function probe(services: Services, target: ProbeTarget): Promise<ProviderProbeResult> {
  return withProviderCalls(services, target, async (send, redact) => {
    const keyless = withoutKey(target.secrets)
    const seen: ProviderProbeResult = {
      ok: false,
      keyCheck: keyless ? 'UNCHECKED' : 'NO_KEY',
      probed: `GET ${modelListEndpoint(target.pin).url}`,
      httpStatus: null,
      latencyMs: null,
      error: null,
    }
    const note = (reply?: { status: number; latencyMs: number }) =>
      Object.assign(seen, { httpStatus: reply?.status ?? null, latencyMs: reply?.latencyMs ?? null })
    const watched: Send = async (call) => {
      seen.probed = redact(`${call.method ?? 'POST'} ${call.url.origin}${call.url.pathname}`)
      const reply = await send(call)
      note(reply)
      return reply
    }
    try {
      await sendProbe(target, createProviderTransport(target.pin, target.secrets, watched))
      if (keyless && (await isRefused(target, keyless, send))) seen.keyCheck = 'ACCEPTED'
      return { ...seen, ok: true }
    } catch (error) {
      if (error instanceof CallFailed) note(error.reply)
      return { ...seen, error: explainProbeError(error, redact) }
    }
  })
}

/** A saved provider, unsaved settings in a project, or both: settings whose missing secrets are that provider's. */
export interface ProbeRequest {
  id?: string | null | undefined
  project?: string | null | undefined
  input?: unknown
}

async function chooseTarget(ctx: Context, { id, project, input }: ProbeRequest): Promise<ProbeTarget> {
  const provider = id == null ? null : await requireProviderById(ctx, id, input ? 'ADMIN' : 'MEMBER')
  if (provider && !input) {
    const pin = toProviderPin(provider)
    return { organizationId: provider.organizationId, pin, secrets: await openProviderSecrets(ctx, pin) }
  }
  const home = provider ?? (project == null ? null : await requireProject(ctx, project, 'ADMIN'))
  if (!home || !input) throw badInput('Give the id of a provider, or a project and an input.')
  const draft = await createProviderDraft(ctx, provider?.id ?? newUuid(), validate(providerSchema, input))
  return { organizationId: home.organizationId, ...draft }
}

async function requireTarget(ctx: Context, subject: ProbeRequest) {
  requirePrincipal(ctx)
  const target = await chooseTarget(ctx, subject)
  await requireReachableProvider(ctx, target.organizationId, target.pin)
  return target
}

export const testProvider = async (ctx: Context, subject: ProbeRequest) => probe(ctx, await requireTarget(ctx, subject))

export async function listProviderModels(ctx: Context, subject: ProbeRequest) {
  const target = await requireTarget(ctx, subject)
  return withProviderCalls(ctx, target, async (send, redact) => {
    const wire = createProviderTransport(target.pin, target.secrets, send)
    const models = await listModels(target.pin, wire).catch((error: unknown) => {
      const why = explainProbeError(error, redact)
      throw new ForgeError('UNAVAILABLE', `The models of "${target.pin.name}" could not be listed. ${why}`)
    })
    return models.map(redact)
  })
}
