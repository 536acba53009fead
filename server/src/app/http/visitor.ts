// Where a request comes from, and its cookies.
import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from 'node:http'
import { parseCookie, stringifySetCookie } from 'cookie'
import ipaddr from 'ipaddr.js'
import type { Config } from '../../platform/config.ts'
import type { Visitor } from '../../platform/context.ts'
import { isInRanges } from '../../platform/network/address-rules.ts'

const REFRESH_COOKIE = 'forge_refresh'
const BROWSER_COOKIE = 'forge_browser'
/** The longest that browsers keep a cookie. */
const BROWSER_COOKIE_SECONDS = 400 * 86_400

const splitHeader = (header: string | string[] = '') =>
  String(header)
    .split(',')
    .map((entry) => entry.trim())

/** Some proxies add the port. */
function parseAddress(written = '') {
  const bare = written.replace(/^\[(.*)\](:\d+)?$/, '$1').replace(/^([\d.]+):\d+$/, '$1')
  return ipaddr.isValid(bare) ? ipaddr.process(bare) : undefined
}

/** Each proxy appends the address that it saw, so the list is read from its end, for as long as trusted proxies wrote it. */
export function resolveClientAddress(
  socketAddress: string | undefined,
  headers: IncomingHttpHeaders,
  proxies: Config['trustedProxies'],
) {
  let address = parseAddress(socketAddress)
  const isProxy = () => address !== undefined && isInRanges(address, proxies)
  const isHttps = isProxy() && splitHeader(headers['x-forwarded-proto'])[0] === 'https'
  for (const entry of splitHeader(headers['x-forwarded-for']).reverse()) {
    const forwarded = parseAddress(entry)
    if (!forwarded || !isProxy()) break
    address = forwarded
  }
  return { address: address?.toString() ?? 'unknown', isHttps }
}

export function createVisitor(
  { headers }: IncomingMessage,
  response: ServerResponse,
  address: string,
  isSecure: boolean,
): Visitor {
  // No form can send this header, and no other origin's script is allowed to. Without it no cookie is read
  // or set, so another site can neither use a sign-in nor plant its own.
  const isOurs = 'x-forge-client' in headers
  const cookies = parseCookie((isOurs && headers.cookie) || '')
  const changed = new Map<string, string>()
  function setCookie(name: string, value: string, maxAge: number) {
    if (!isOurs || response.headersSent) return
    const rules = { httpOnly: true, sameSite: 'strict', secure: isSecure, path: '/graphql', maxAge } as const
    response.setHeader('set-cookie', [...changed.set(name, stringifySetCookie(name, value, rules)).values()])
  }
  return {
    address,
    userAgent: headers['user-agent'],
    refreshToken: cookies[REFRESH_COOKIE],
    setRefreshToken(token) {
      const maxAge = token ? Math.round((token.expiresAt.getTime() - Date.now()) / 1000) : 0
      setCookie(REFRESH_COOKIE, token?.value ?? '', maxAge)
    },
    browserTokens: cookies[BROWSER_COOKIE]?.split('~').filter((token) => /^[\w.-]{1,100}$/.test(token)) ?? [],
    setBrowserTokens: (tokens) => setCookie(BROWSER_COOKIE, tokens.join('~'), BROWSER_COOKIE_SECONDS),
  }
}

export function readToken({ headers }: IncomingMessage) {
  return /^Bearer +(\S+)/i.exec(headers.authorization ?? '')?.[1] ?? (headers['x-api-key'] as string | undefined)
}
