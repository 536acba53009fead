// The requests that check an agent's health. No probe makes it generate anything.
import { errorMessage } from '@broks-forge/sdk/errors'
import type { AgentDetails, AgentSettings } from '@broks-forge/sdk/schema/agent'
import { toStorableText } from '@broks-forge/sdk/text'
import { maskSecrets } from '../../platform/secrets/inline-secrets.ts'
import { JSON_REQUEST, replyText } from '../../platform/network/outbound.ts'
import type { Failure } from '../../platform/network/failures.ts'
import type { Redact } from '../../platform/secrets/redact.ts'
import { CallFailed, withSingleCalls, type CallOptions, type Send } from '../../platform/network/send.ts'
import { langGraphUrls, openAiUrls } from '@broks-forge/sdk/agent-urls'
import { judgeProbeReply, type ProbeKind, type HealthVerdict } from './health-verdict.ts'
import { recordCalls, withSecretHeaders } from '../single-calls.ts'

const TIMEOUT_MS = 10_000

const { 'content-type': _json, ...GET_REQUEST } = JSON_REQUEST

export interface HealthProbe {
  kind: ProbeKind
  /** Its last reply is judged. If it rejects after a good one, the agent is DEGRADED. */
  run(send: Send): Promise<unknown>
}

export interface HealthResult extends HealthVerdict {
  probe: string
  httpStatus: number | null
  latencyMs: number | null
}

function usualUrls({ url, protocol }: AgentSettings, { framework }: AgentDetails) {
  const isNamed = framework && !['SPRING_AI', 'LANGGRAPH', 'OTHER'].includes(framework)
  return [
    framework === 'SPRING_AI' && new URL('/actuator/health', url),
    protocol === 'LANGGRAPH' ? langGraphUrls(url).ok : framework === 'LANGGRAPH' && new URL('/ok', url),
    protocol === 'OPENAI_CHAT' && openAiUrls(url).models,
    protocol === 'A2A' && new URL('/.well-known/agent-card.json', url),
    isNamed && new URL('/health', url),
  ].filter((usual) => usual instanceof URL)
}

/** In the order in which to try them. */
export function createHealthProbes(settings: AgentSettings, details: AgentDetails, secrets: Record<string, string>) {
  const get = (kind: ProbeKind, url: URL): HealthProbe => ({
    kind,
    run: (send) => withSecretHeaders(send, settings.url, secrets, GET_REQUEST)({ url, method: 'GET', headers: {} }),
  })
  if (details.healthUrl) return [get('exact', new URL(details.healthUrl))]
  return [...usualUrls(settings, details).map((url) => get('guess', url)), get('endpoint', new URL(settings.url))]
}

function verdictWithoutReply(error: unknown): HealthVerdict {
  const { errorClass, isProxyDown }: Partial<Failure> = error instanceof CallFailed ? error.failure : {}
  if (errorClass === 'TIMEOUT') return { state: 'UNHEALTHY', detail: `No reply within ${TIMEOUT_MS / 1000} s.` }
  const wasTried = errorClass && errorClass !== 'BLOCKED' && !isProxyDown
  return { state: wasTried ? 'UNHEALTHY' : 'UNKNOWN', detail: errorMessage(error) }
}

async function runProbe({ kind, run }: HealthProbe, send: Send, redact: Redact): Promise<HealthResult | null> {
  const { outcome, calls, reply } = await recordCalls(send, run)
  let verdict = reply
    ? judgeProbeReply(kind, { status: reply.status, body: redact(replyText(reply)), latencyMs: reply.latencyMs })
    : verdictWithoutReply(outcome)
  if (!verdict) return null
  if (reply && reply.status < 300 && outcome instanceof Error) verdict = { state: 'DEGRADED', detail: outcome.message }
  const call = calls.at(-1)
  return {
    state: verdict.state,
    detail: verdict.detail && toStorableText(redact(verdict.detail)),
    probe: call ? redact(`${call.method ?? 'POST'} ${maskSecrets({ url: call.url.href }).url}`) : 'No request',
    httpStatus: reply?.status ?? null,
    latencyMs: reply?.latencyMs ?? null,
  }
}

/** The result of the first probe that gives one. The last probe must not be of the kind `guess`. */
export function runHealthProbes(
  probes: HealthProbe[],
  options: Omit<CallOptions, 'timeoutMs'> & { signal: AbortSignal },
) {
  return withSingleCalls({ ...options, timeoutMs: TIMEOUT_MS }, async (send) => {
    for (const probe of probes) {
      const finding = await runProbe(probe, send, options.redact)
      // A check that was called off says nothing about the agent.
      options.signal.throwIfAborted()
      if (finding) return finding
    }
    throw new Error('Every health probe was a guess')
  })
}
