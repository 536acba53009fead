// Where a request comes from, and its refresh cookie.
import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from 'node:http'
import { parseCookie, stringifySetCookie } from 'cookie'
import ipaddr from 'ipaddr.js'
import type { Config } from '../platform/config.ts'
import type { Visitor } from '../platform/context.ts'

const COOKIE = 'forge_refresh'

const entriesOf = (header: string | string[] = '') =>
  String(header)
    .split(',')
    .map((entry) => entry.trim())

/** Some proxies add the port. */
function parseAddress(written = '') {
  const bare = written.replace(/^\[(.*)\](:\d+)?$/, '$1').replace(/^([\d.]+):\d+$/, '$1')
  return ipaddr.isValid(bare) ? ipaddr.process(bare) : undefined
}

/** Each proxy appends the address that it saw, so the list is believed from its end, for as long as proxies wrote it. */
export function peerOf(
  socketAddress: string | undefined,
  headers: IncomingHttpHeaders,
  proxies: Config['trustedProxies'],
) {
  let address = parseAddress(socketAddress)
  const isProxy = () =>
    proxies.some(([network, bits]) => address?.kind() === network.kind() && address.match(network, bits))
  const isHttps = isProxy() && entriesOf(headers['x-forwarded-proto'])[0] === 'https'
  for (const entry of entriesOf(headers['x-forwarded-for']).reverse()) {
    const forwarded = parseAddress(entry)
    if (!forwarded || !isProxy()) break
    address = forwarded
  }
  return { address: address?.toString() ?? 'unknown', isHttps }
}

export function visitorOf(
  { headers }: IncomingMessage,
  response: ServerResponse,
  address: string,
  isSecure: boolean,
): Visitor {
  // No form can send this header, and no other origin's script is allowed to. Without it the cookie is neither read
  // nor set, so another site can neither use a sign-in nor plant its own.
  const isOurs = 'x-forge-client' in headers
  return {
    address,
    userAgent: headers['user-agent'],
    refreshToken: isOurs ? parseCookie(headers.cookie ?? '')[COOKIE] : undefined,
    keepRefreshToken(token) {
      if (!isOurs || response.headersSent) return
      const maxAge = token ? Math.round((token.expiresAt.getTime() - Date.now()) / 1000) : 0
      const rules = { httpOnly: true, sameSite: 'strict', secure: isSecure, path: '/graphql', maxAge } as const
      response.setHeader('set-cookie', stringifySetCookie(COOKIE, token?.value ?? '', rules))
    },
  }
}
