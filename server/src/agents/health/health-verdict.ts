// What the reply to a health probe says about an agent.
import { getMember, tryParseJsonFast } from '@broks-forge/sdk/json'
import type { HealthState } from '../../../generated/prisma/client.ts'
import { toExcerpt } from '../../platform/network/failures.ts'

/** `exact` must answer. `guess` may not exist on this server. `endpoint` need not take a GET. */
export type ProbeKind = 'exact' | 'guess' | 'endpoint'

export interface HealthVerdict {
  state: HealthState
  detail: string | null
}

interface ProbeReply {
  status: number
  /** Without secrets. */
  body: string
  latencyMs: number
}

const SLOW_MS = 3000

// Express and n8n answer 404 to a method that a route does not take, and Python's own server 501.
const REFUSES_GET = [400, 404, 405, 406, 411, 415, 422, 501]

const DOWN = /^(down|out_of_service|unhealthy|fail(ed|ing)?|error)$/i
const IMPAIRED = /^(degraded|warn(ing)?)$/i

const isRedirect = (status: number) => status >= 300 && status < 400

/** AWS API Gateway words an unknown route or method as a 403. */
const refusesGet = ({ status, body }: ProbeReply) =>
  REFUSES_GET.includes(status) || (status === 403 && body.includes('Missing Authentication Token'))

/** Null when a guessed address is not there, which says nothing about the agent. */
export function judgeProbeReply(kind: ProbeKind, heard: ProbeReply): HealthVerdict | null {
  const { status, body, latencyMs } = heard
  if (kind === 'guess' && (refusesGet(heard) || isRedirect(status))) return null
  const up = (detail: string | null): HealthVerdict =>
    latencyMs > SLOW_MS
      ? { state: 'DEGRADED', detail: `It took over ${SLOW_MS / 1000} s to answer.` }
      : { state: 'HEALTHY', detail }
  if (kind === 'endpoint' && refusesGet(heard))
    return up('The server is up, and takes no GET here. A health URL would tell more.')

  const said = body.trim() && ` It said: ${toExcerpt(body)}`
  if (status === 401 || status === 403)
    return { state: 'DEGRADED', detail: `It is up, but refused the credentials.${said}` }
  if (status === 429) return { state: 'DEGRADED', detail: `It is up, but is limiting requests.${said}` }
  if (isRedirect(status)) return { state: 'DEGRADED', detail: 'It redirects. Use the final URL.' }
  if (status >= 400) return { state: 'UNHEALTHY', detail: `HTTP ${status}.${said}` }

  // The endpoint's own `status` may only be its way of refusing a GET.
  const stated = kind === 'endpoint' ? undefined : getMember(tryParseJsonFast(body), 'status')
  if (typeof stated !== 'string' || !(DOWN.test(stated) || IMPAIRED.test(stated))) return up(null)
  return { state: DOWN.test(stated) ? 'UNHEALTHY' : 'DEGRADED', detail: `It reports the status "${stated}".` }
}
