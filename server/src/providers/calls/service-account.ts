// Google's OAuth exchange for a service account. Its own library would bypass the outbound guard.
import { createPrivateKey } from 'node:crypto'
import { tryParseJson } from '@broks-forge/sdk/json'
import { httpUrl } from '@broks-forge/sdk/schema/validation'
import { SignJWT } from 'jose'
import * as z from 'zod'
import { sha256 } from '../../platform/fingerprint.ts'
import { JSON_REQUEST, replyText } from '../../platform/network/outbound.ts'
import { createRedactor } from '../../platform/secrets/redact.ts'
import { CallFailed, UnreadableReply, type Send } from '../../platform/network/send.ts'

function isRsaKey(pem: string) {
  try {
    return (createPrivateKey(pem).asymmetricKeyDetails?.modulusLength ?? 0) >= 2048
  } catch {
    return false
  }
}

const keyFile = z.object({
  client_email: z.string(),
  private_key: z.string(),
  private_key_id: z.string().optional(),
  token_uri: httpUrl.default('https://oauth2.googleapis.com/token'),
})

export const parseServiceAccount = (text: string) => keyFile.parse(tryParseJson(text))

export function isServiceAccount(text: string) {
  const { data } = keyFile.safeParse(tryParseJson(text))
  return data !== undefined && isRsaKey(data.private_key)
}

const grant = z.object({ access_token: z.string().regex(/^[!-~]+$/), expires_in: z.coerce.number().catch(0) })

/** A token must outlast the retries of the call that carries it. */
const MARGIN_SECONDS = 600

// Only finished exchanges are shared. One in flight belongs to its run's `send`, and would fail others with it.
const tokens = new Map<string, { token: string; usableUntil: number }>()

export async function fetchAccessToken(serviceAccount: string, send: Send) {
  for (const [key, { usableUntil }] of tokens) if (usableUntil <= Date.now()) tokens.delete(key)
  const kept = tokens.get(sha256(serviceAccount))
  if (kept) return kept.token

  const account = parseServiceAccount(serviceAccount)
  const assertion = await new SignJWT({ scope: 'https://www.googleapis.com/auth/cloud-platform' })
    .setProtectedHeader({ alg: 'RS256', typ: 'JWT', kid: account.private_key_id })
    .setIssuer(account.client_email)
    .setAudience(account.token_uri)
    .setIssuedAt()
    .setExpirationTime('1h')
    .sign(createPrivateKey(account.private_key))
  const sendRedacted = withTokenRedacted(assertion, send)
  const reply = await sendRedacted({
    url: new URL(account.token_uri),
    headers: { ...JSON_REQUEST, 'content-type': 'application/x-www-form-urlencoded' },
    body: String(new URLSearchParams({ grant_type: 'urn:ietf:params:oauth:grant-type:jwt-bearer', assertion })),
  })
  const { data } = grant.safeParse(tryParseJson(replyText(reply)))
  if (!data) throw new UnreadableReply("The service account's token_uri gave no access token. Check its key file.")
  const usableUntil = Date.now() + (data.expires_in - MARGIN_SECONDS) * 1000
  tokens.set(sha256(serviceAccount), { token: data.access_token, usableUntil })
  return data.access_token
}

/** Redacts a token from replies and errors. It was made here, so the caller's redactor does not know it. */
export function withTokenRedacted(token: string, send: Send): Send {
  const redact = createRedactor([['token', token]])
  return (call) =>
    send(call).then(
      (reply) => ({ ...reply, chunks: [{ bytes: Buffer.from(redact(replyText(reply))), atMs: reply.latencyMs }] }),
      (error: unknown) => {
        if (error instanceof CallFailed) error.message = error.failure.message = redact(error.message)
        throw error
      },
    )
}
