// The access token lives in memory only. The refresh token is in a cookie that scripts cannot read.

import { fetchServer } from './fetch-server.ts'

export const CLIENT_HEADERS = { 'x-forge-client': 'web' }

const RENEW_EARLY_MS = 60_000

let session: { accessToken: string; renewAt: number } | null | undefined
let renewing: Promise<void> | undefined

/** Tabs share the cookie. Each tells the others whose it is whenever it finds out: a user's id, or null. */
export const signInChannel = new BroadcastChannel('sign-in')

async function refreshAccessToken() {
  const response = await fetchServer('/graphql', {
    method: 'POST',
    headers: { ...CLIENT_HEADERS, 'content-type': 'application/json' },
    body: JSON.stringify({ query: 'mutation { refreshSession { accessToken expiresAt user { id } } }' }),
  })
  const { data, errors } = (await response.json()) as {
    data?: { refreshSession: { accessToken: string; expiresAt: string; user: { id: string } } | null }
    errors?: { message: string }[]
  }
  if (!data || errors) throw new Error(errors?.[0]?.message ?? 'The server did not answer.')
  const fresh = data.refreshSession
  // oxlint-disable-next-line unicorn/require-post-message-target-origin -- A channel has no target.
  signInChannel.postMessage(fresh?.user.id ?? null)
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

const NOTICE = 'notice'

/** Why the app was reloaded, if the person did not ask for that. */
export const reloadNotice = sessionStorage.getItem(NOTICE)
sessionStorage.removeItem(NOTICE)

/** Reloads the whole app, so that none of one user's data stays in the tab for the next. */
export function reloadAppAt(path = '/', notice?: string) {
  sessionStorage.clear()
  if (notice) sessionStorage.setItem(NOTICE, notice)
  const target = new URL(path, location.origin)
  location.assign(target.origin === location.origin ? target.href : '/')
}

const SIGNED_OUT =
  'You were signed out: from another tab or device, by a change of password, or after a long time away.'

export function redirectToSignIn(notice = SIGNED_OUT) {
  const here = location.pathname + location.search
  reloadAppAt(here === '/' ? '/sign-in' : `/sign-in?next=${encodeURIComponent(here)}`, notice)
}
