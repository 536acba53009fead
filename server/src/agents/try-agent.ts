// One call with settings that need not be saved, showing each step. Nothing is stored and nothing is tried twice.
import * as z from 'zod'
import { requireProject } from '../access/projects.ts'
import { allowedTargets, requireCallable } from '../access/targets.ts'
import type { Context } from '../platform/context.ts'
import { badInput, messageOf } from '../platform/errors.ts'
import { failureOfError, failureOfStatus } from '../platform/failures.ts'
import { headerNamesOf } from '../platform/header-schema.ts'
import { createOutbound, JSON_REQUEST, replyText, type Reply } from '../platform/outbound.ts'
import { createRedactor } from '../platform/redact.ts'
import { clip } from '../platform/text.ts'
import { text, validate } from '../platform/validation.ts'
import { requireArtifact } from '../versions/artifacts.ts'
import { openHeaders } from '../versions/secret-headers.ts'
import { agentVersionSchema } from './agent-schema.ts'
import { jsonReplyReader } from './json-protocol.ts'
import { compileBody } from './request-body.ts'

const TIMEOUT_MS = 60_000
const SHOWN_LENGTH = 20_000

const trySchema = z.object({
  project: z.string(),
  agentId: z.string().optional(),
  version: agentVersionSchema,
  input: text(100_000),
})

export interface Attempt {
  request: string
  httpStatus?: number
  latencyMs?: number
  reply?: string
  output?: string
  error?: string
}

async function headersFor(ctx: Context, { agentId, version: { url, headers = {} } }: z.output<typeof trySchema>) {
  const agent = agentId === undefined ? null : await requireArtifact(ctx, agentId, 'MEMBER', 'AGENT')
  const stored = agent ? await openHeaders(ctx, { artifactId: agent.id, url, headerNames: headerNamesOf(headers) }) : {}
  return Object.entries(headers).map(([written, given]) => {
    const value = given ?? stored[written.toLowerCase()]
    if (value === undefined)
      throw badInput(`The header ${written} needs a value: none is stored for this origin.`, 'headers')
    return [written.toLowerCase(), value] as const
  })
}

export async function tryAgent(ctx: Context, given: { project: string }): Promise<Attempt> {
  const { organizationId } = await requireProject(ctx, given.project, 'MEMBER')
  const settings = validate(trySchema, given)
  const { version, input } = settings
  const readReply = jsonReplyReader(version)
  // There is no item here, so a column is shown as its own placeholder.
  const request = compileBody(version).fill((name) => (name === 'input' ? input : `{{${name}}}`))
  const secrets = await headersFor(ctx, settings)
  await requireCallable(ctx, organizationId, version.url)

  const url = new URL(version.url)
  const allowed = await allowedTargets(ctx, organizationId)
  const outbound = createOutbound(() => allowed)
  const redact = createRedactor(secrets)
  let reply: Reply
  try {
    const headers = { ...JSON_REQUEST, ...Object.fromEntries(secrets) }
    reply = await outbound.send({ url, headers, body: request, timeoutMs: TIMEOUT_MS, signal: ctx.signal })
  } catch (error) {
    return { request, error: redact(failureOfError(error, url.origin, TIMEOUT_MS).message) }
  } finally {
    await outbound.close()
  }

  const shown = (body: string) => clip(redact(body), SHOWN_LENGTH)
  const attempt = { request, httpStatus: reply.status, latencyMs: reply.latencyMs, reply: shown(replyText(reply)) }
  if (reply.status >= 300) return { ...attempt, error: failureOfStatus(reply.status, reply.headers, '').message }
  try {
    return { ...attempt, output: shown(readReply(reply).output) }
  } catch (error) {
    return { ...attempt, error: redact(messageOf(error)) }
  }
}
