// Testing a provider's connection and listing its models. Neither spends tokens.
import { badInput, ForgeError } from '@broks-forge/sdk/errors'
import { providerSchema } from '@broks-forge/sdk/schema/provider'
import { validate } from '@broks-forge/sdk/schema/validation'
import { storable } from '@broks-forge/sdk/text'
import * as z from 'zod'
import type { Provider } from '../../generated/prisma/client.ts'
import { signedIn } from '../access/authorize.ts'
import { requireProject } from '../access/projects.ts'
import { allowedTargets } from '../access/targets.ts'
import type { Context, Services } from '../platform/context.ts'
import { newUuid } from '../platform/ids.ts'
import { createRedactor, type Redact } from '../platform/redact.ts'
import { CallFailed, explainFault, UnreadableReply, withSingleCalls, type Send } from '../platform/send.ts'
import { listingOf, listModels, readPage } from './model-list.ts'
import { allowedFor, pinOf, type ProviderPin } from './pin.ts'
import { draftOf, requireProviderById, requireReachable } from './providers.ts'
import { openSecrets, secretValues, type ProviderSecrets } from './secrets.ts'
import { claudeRoot, isVertexClaude, vertexRoot } from './vertex.ts'
import { readReply, rootOf, wireFor, type Wire } from './wire.ts'

const TIMEOUT_MS = 15_000

export interface Probe {
  ok: boolean
  /** The last request that was made, such as `GET https://host/v1/models`. */
  probed: string
  httpStatus: number | null
  latencyMs: number | null
  error: string | null
}

interface Target {
  organizationId: string
  pin: ProviderPin
  secrets: ProviderSecrets
}

async function calling<T>(
  services: Services & { signal?: AbortSignal },
  { organizationId, pin, secrets }: Target,
  work: (send: Send, redact: Redact) => Promise<T>,
) {
  const allowed = [...(await allowedTargets(services, organizationId)), ...allowedFor(pin)]
  const redact = createRedactor(secretValues(secrets))
  const options = { allowed, proxy: services.config.proxy, redact, timeoutMs: TIMEOUT_MS, signal: services.signal }
  return withSingleCalls(options, (send) => work(send, redact))
}

function explain(error: unknown, redact: Redact) {
  if (error instanceof UnreadableReply) return storable(explainFault(error, redact))
  if (!(error instanceof CallFailed)) throw error
  // The usual advice for these is about an agent's settings.
  const status = error.reply?.status
  if ((status === 404 || status === 405) && error.failure.errorClass !== 'UNKNOWN_MODEL')
    return `HTTP ${status}. Check that the URL is the base of the API, which often ends in /v1. A server that lists no models may still answer chats.`
  if (error.failure.errorClass === 'TIMEOUT' && !status) return `No complete reply within ${TIMEOUT_MS / 1000} seconds.`
  return storable(error.message.replace('Check the key in its headers.', 'Check its key.'))
}

async function countTokens(pin: ProviderPin, model: string, wire: Wire) {
  if (isVertexClaude(pin, model)) {
    const body = JSON.stringify({ model, messages: [{ role: 'user', content: 'ping' }] })
    const text = await wire(`${claudeRoot(pin)}/count-tokens:rawPredict`, body)
    return readReply(z.object({ input_tokens: z.number() }), text, 'token count')
  }
  const body = JSON.stringify({ contents: [{ role: 'user', parts: [{ text: 'ping' }] }] })
  const text = await wire(`${vertexRoot(pin)}/models/${encodeURIComponent(model)}:countTokens`, body)
  return readReply(z.object({ totalTokens: z.number() }), text, 'token count')
}

async function ask({ pin, secrets }: Target, wire: Wire) {
  // OpenRouter lists its models for anyone, which would prove nothing about the key.
  if (pin.type === 'OPENROUTER')
    return readReply(z.object({ data: z.object({}) }), await wire(`${rootOf(pin)}/key`), 'key')
  // Vertex lists its models only for a service account. Counting tokens is free.
  if (pin.type === 'GOOGLE_VERTEX' && secrets.apiKey && pin.model) return countTokens(pin, pin.model, wire)
  return readPage(listingOf(pin), wire)
}

const unasked = (pin: ProviderPin): Probe => ({
  ok: false,
  probed: `GET ${listingOf(pin).url}`,
  httpStatus: null,
  latencyMs: null,
  error: null,
})

function probe(services: Services, target: Target): Promise<Probe> {
  return calling(services, target, async (send, redact) => {
    const seen = unasked(target.pin)
    const note = (reply?: { status: number; latencyMs: number }) =>
      Object.assign(seen, { httpStatus: reply?.status ?? null, latencyMs: reply?.latencyMs ?? null })
    const watched: Send = async (call) => {
      seen.probed = redact(`${call.method ?? 'POST'} ${call.url.origin}${call.url.pathname}`)
      const reply = await send(call)
      note(reply)
      return reply
    }
    try {
      await ask(target, wireFor(target.pin, target.secrets, watched))
      return { ...seen, ok: true }
    } catch (error) {
      if (error instanceof CallFailed) note(error.reply)
      return { ...seen, error: explain(error, redact) }
    }
  })
}

async function targetOf(services: Services, provider: Provider): Promise<Target> {
  const pin = pinOf(provider)
  return { organizationId: provider.organizationId, pin, secrets: await openSecrets(services, pin) }
}

/** A failure is an outcome here, a refusal by the guard and a secret that no longer opens included. */
export async function probeProvider(services: Services, provider: Provider): Promise<Probe> {
  try {
    return await probe(services, await targetOf(services, provider))
  } catch (error) {
    if (!(error instanceof ForgeError)) throw error
    return { ...unasked(pinOf(provider)), error: error.message }
  }
}

/** A saved provider, unsaved settings in a project, or both: settings whose missing secrets are that provider's. */
export interface Subject {
  id?: string | null | undefined
  project?: string | null | undefined
  input?: unknown
}

async function chooseTarget(ctx: Context, { id, project, input }: Subject): Promise<Target> {
  const provider = id == null ? null : await requireProviderById(ctx, id, input ? 'ADMIN' : 'MEMBER')
  if (provider && !input) return targetOf(ctx, provider)
  const home = provider ?? (project == null ? null : await requireProject(ctx, project, 'ADMIN'))
  if (!home || !input) throw badInput('Give the id of a provider, or a project and an input.')
  const draft = await draftOf(ctx, provider?.id ?? newUuid(), validate(providerSchema, input))
  return { organizationId: home.organizationId, ...draft }
}

async function requireTarget(ctx: Context, subject: Subject) {
  signedIn(ctx)
  const target = await chooseTarget(ctx, subject)
  await requireReachable(ctx, target.organizationId, target.pin)
  return target
}

export const testProvider = async (ctx: Context, subject: Subject) => probe(ctx, await requireTarget(ctx, subject))

export async function listProviderModels(ctx: Context, subject: Subject) {
  const target = await requireTarget(ctx, subject)
  return calling(ctx, target, async (send, redact) => {
    const models = await listModels(target.pin, wireFor(target.pin, target.secrets, send)).catch((error: unknown) => {
      throw new ForgeError(
        'UNAVAILABLE',
        `The models of "${target.pin.name}" could not be listed. ${explain(error, redact)}`,
      )
    })
    return models.map(redact)
  })
}
