// One question with settings that need not be saved, showing each step. Nothing is stored and nothing is tried twice.
import { badInput } from '@broks-forge/sdk/errors'
import { truncate } from '@broks-forge/sdk/format'
import { stringifyJson } from '@broks-forge/sdk/json'
import { agentVersionInputSchema } from '@broks-forge/sdk/schema/agent'
import { addAuthHeader } from '@broks-forge/sdk/schema/auth'
import { listHeaderNames } from '@broks-forge/sdk/schema/headers'
import { text, validate } from '@broks-forge/sdk/schema/validation'
import * as z from 'zod'
import { requireProject } from '../access/organizations/projects.ts'
import type { Context } from '../platform/context.ts'
import { newUuid } from '../platform/ids.ts'
import { fillSecrets, maskSecrets, parseSecrets } from '../platform/secrets/inline-secrets.ts'
import { JSON_REQUEST, replyText } from '../platform/network/outbound.ts'
import { createRedactor } from '../platform/secrets/redact.ts'
import { describeCallError, withSingleCalls } from '../platform/network/send.ts'
import { requireArtifact } from '../versions/artifacts.ts'
import { requireSecretSource } from '../versions/secret-versions.ts'
import { toHeaderSecrets, selectEndpointHeaders, loadCandidateSecrets, fillStoredSecrets } from '../versions/secrets.ts'
import { loadCallAccess, requireAgentTarget, resolveRunOn, withProvider } from './agent-target.ts'
import { createExtractor, findExtractedValue } from './extraction.ts'
import { toMessages } from './protocols/chat-messages.ts'
import { createProtocol, readFailedReplyUsage } from './protocols/protocols.ts'
import type { Usage } from './replies/usage.ts'
import { recordCalls, withSecretHeaders } from './single-calls.ts'

const TIMEOUT_MS = 60_000
const SHOWN_LENGTH = 20_000

const trySchema = z.object({
  project: z.string(),
  agentId: z.string().optional(),
  version: agentVersionInputSchema,
  input: text(100_000),
})

export interface TryAgentResult {
  url: string
  request: string
  calls: number
  httpStatus?: number | undefined
  latencyMs?: number | undefined
  reply?: string | undefined
  format?: string | undefined
  output?: string
  toolCalls?: { name: string; arguments: string; result: string | undefined }[] | undefined
  extracted?: { name: string; value: string | undefined }[]
  usage?: Usage | undefined
  finishReason?: string | null
  error?: string
}

async function loadStoredSecrets(ctx: Context, agentId: string | undefined, secretsFrom: string | undefined) {
  if (agentId === undefined) return []
  const agent = await requireArtifact(ctx, agentId, 'MEMBER', 'AGENT')
  const source = await requireSecretSource(ctx, agent, secretsFrom)
  return loadCandidateSecrets(ctx, agent.id, [source ?? [], agent.activeVersionId ?? []].flat())
}

export async function tryAgent(ctx: Context, given: { project: string }): Promise<TryAgentResult> {
  const { id: projectId, organizationId } = await requireProject(ctx, given.project, 'MEMBER')
  const { version, input, agentId } = validate(trySchema, given)
  const headers = addAuthHeader(version.headers, version.auth)
  if (resolveRunOn(version)) throw badInput('Only a runner can call this agent. Run `forge eval` where its code is.')
  const stored = { ...version, runOn: undefined, headerNames: listHeaderNames(headers) }
  const { settings: written, provider } = await requireAgentTarget(ctx, { organizationId, projectId }, stored)
  const { masked, secrets: keys } = parseSecrets({ ...stored, provider: written.provider })
  const kept = await loadStoredSecrets(ctx, agentId, version.secretsFrom)
  const secrets = fillStoredSecrets(ctx.cipher, [...toHeaderSecrets(written.url, headers), ...keys], kept)
  const settings = withProvider(fillSecrets(masked, secrets), provider)
  const protocol = createProtocol(settings)
  const { clientOn, ...access } = await loadCallAccess(ctx, organizationId, secrets, provider)

  // Nothing is graded here, so even a key that is a short word is redacted.
  const hideKeys = createRedactor(secrets.filter(({ place }) => place !== 'header').map(({ value }) => ['key', value]))
  const redact = (said: string) => hideKeys(access.redact(said))
  const shown = (body: string) => truncate(redact(body), SHOWN_LENGTH)
  const limits = { timeoutMs: TIMEOUT_MS, signal: ctx.signal }
  // There is no item here, so a column is shown as its own placeholder.
  const lookUp = (name: string) => (name === 'input' ? input : `{{${name}}}`)
  const { outcome, calls, reply, latencyMs } = await withSingleCalls({ ...access, ...limits }, (single) =>
    recordCalls(single, async (watched, getLastReply) => {
      const send = withSecretHeaders(watched, settings.url, selectEndpointHeaders(secrets, settings), JSON_REQUEST)
      const answer = await protocol.ask({
        lookUp,
        columns: () => ({}),
        messages: () => toMessages(input),
        newMessages: () => toMessages(input),
        send,
        provider: () => clientOn(watched),
        uuid: newUuid(),
        ...limits,
      })
      const last = getLastReply()
      return { ...answer, ...(last && createExtractor(settings)?.(last, answer)) }
    }),
  )

  // Signing in to a provider may come first, and that request is not for showing.
  const first = calls.find(({ url }) => url.origin === new URL(settings.url).origin && !url.pathname.endsWith('/token'))
  const sent = maskSecrets({ url: first?.url.href ?? settings.url, body: first?.body ?? '' })
  const attempt = {
    url: redact(sent.url),
    request: redact(sent.body),
    calls: calls.length,
    httpStatus: reply?.status,
    latencyMs,
    reply: reply && first && shown(replyText(reply)),
  }
  if (outcome instanceof Error) {
    return { ...attempt, error: describeCallError(outcome, redact), usage: readFailedReplyUsage(protocol, reply) }
  }
  return {
    ...attempt,
    format: outcome.format,
    output: shown(outcome.output),
    toolCalls: outcome.toolCalls?.map((call) => ({
      name: shown(call.name),
      arguments: shown(stringifyJson(call.arguments)),
      result: call.result === undefined ? undefined : shown(stringifyJson(call.result)),
    })),
    extracted: Object.keys(settings.extract ?? {}).map((name) => {
      const value = findExtractedValue(outcome, name)
      return { name, value: value === undefined ? undefined : shown(stringifyJson(value)) }
    }),
    usage: outcome,
    finishReason: outcome.finishReason && shown(outcome.finishReason),
  }
}
