// The access token lives in memory only. The refresh token is in a cookie that scripts cannot read.

import { fetchServer } from './fetch-server.ts'

export const CLIENT_HEADERS = { 'x-forge-client': 'web' }

const RENEW_EARLY_MS = 60_000

let session: { accessToken: string; renewAt: number } | null | undefined
let renewing: Promise<void> | undefined

async function refreshAccessToken() {
  const response = await fetchServer('/graphql', {
    method: 'POST',
    headers: { ...CLIENT_HEADERS, 'content-type': 'application/json' },
    body: JSON.stringify({ query: 'mutation { refreshSession { accessToken expiresAt } }' }),
  })
  const { data, errors } = (await response.json()) as {
    data?: { refreshSession: { accessToken: string; expiresAt: string } | null }
    errors?: { message: string }[]
  }
  if (!data || errors) throw new Error(errors?.[0]?.message ?? 'The server did not answer.')
  const fresh = data.refreshSession
  // Measured against the server's clock, which the browser's may be far from.
  const serverNow = Date.parse(response.headers.get('date') ?? '') || Date.now()
  session = fresh && {
    accessToken: fresh.accessToken,
    renewAt: Date.now() + Date.parse(fresh.expiresAt) - serverNow - RENEW_EARLY_MS,
  }
}

/** Null when nobody is signed in. `refused` is a token that the server has just turned down. */
export async function getAccessToken(refused?: string) {
  if (session === undefined || (session && (session.accessToken === refused || Date.now() > session.renewAt))) {
    await (renewing ??= refreshAccessToken().finally(() => (renewing = undefined)))
  }
  return session?.accessToken ?? null
}

/** Reloads the whole app, so that none of one user's data stays in the tab for the next. */
export function reloadAppAt(path = '/') {
  sessionStorage.clear()
  const target = new URL(path, location.origin)
  location.assign(target.origin === location.origin ? target.href : '/')
}

export function redirectToSignIn() {
  const here = location.pathname + location.search
  reloadAppAt(here === '/' ? '/sign-in' : `/sign-in?next=${encodeURIComponent(here)}`)
}
