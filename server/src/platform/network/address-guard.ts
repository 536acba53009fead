// Applies the address rules to a URL, and makes the connections that they allow.
import type { LookupAddress } from 'node:dns'
import { lookup } from 'node:dns/promises'
import { isIP, type Socket } from 'node:net'
import { ForgeError } from '@broks-forge/sdk/errors'
import { connectToProxy, openTunnel } from '@broks-forge/sdk/network/proxy'
import { urlHost, selectProxy, type ProxyConfig } from '@broks-forge/sdk/network/proxy-rules'
import { buildConnector } from 'undici'
import { judgeAddress, type AllowedTarget } from './address-rules.ts'
import { connectToExample, EXAMPLE_ORIGIN } from '../example-agent.ts'

type Allowed = readonly AllowedTarget[]

const ASK_FOR_APPROVAL =
  "A platform administrator must approve it, or allow it in the server's settings (`FORGE_ALLOW_TARGETS`). " +
  'An admin of your organization can ask for that in the web app, under Organization, Private addresses.'

/** Gives the addresses, if the server may call every one of them. */
function requireAllowed({ origin }: URL, addresses: LookupAddress[], allowed: Allowed) {
  const verdicts = addresses.map(({ address }) => judgeAddress(address, origin, allowed))
  if (verdicts.includes('FORBIDDEN')) {
    throw new ForgeError(
      'TARGET_BLOCKED',
      `${origin} is a link-local or cloud metadata address, which Forge never calls.`,
    )
  }
  if (verdicts.includes('PRIVATE'))
    throw new ForgeError('TARGET_BLOCKED', `${origin} is a private address. ${ASK_FOR_APPROVAL}`, { origin })
  return addresses
}

const resolveAllowed = async (url: URL, allowed: Allowed) =>
  requireAllowed(url, await lookup(urlHost(url), { all: true }), allowed)

/** None for a name that does not resolve here, as public names often do not behind a proxy. */
export const lookUpAddresses = (url: URL) => lookup(urlHost(url), { all: true }).catch(() => [])

/**
 * The host and port to ask a proxy for in plain HTTP. The proxy could resolve a name to another address than the one that
 * was checked, so it gets the name only if that is approved. With HTTPS, the certificate rules that out.
 */
export function toProxyAuthority(url: URL, addresses: LookupAddress[], allowed: Allowed) {
  const { origin, host, port } = url
  requireAllowed(url, addresses, allowed)
  if (allowed.some((target) => 'origin' in target && target.origin === origin)) return host
  const chosen = addresses.find(({ family }) => family === 4) ?? addresses[0]
  if (!chosen) {
    const problem = 'has a name that does not resolve on the server, so the proxy might find it at a private address.'
    throw new ForgeError('TARGET_BLOCKED', `${origin} ${problem} ${ASK_FOR_APPROVAL}`, { origin })
  }
  return (chosen.family === 4 ? chosen.address : `[${chosen.address}]`) + (port && `:${port}`)
}

export const findProxyForUrl = (url: URL, proxy?: ProxyConfig) =>
  url.origin === EXAMPLE_ORIGIN ? undefined : selectProxy(url, proxy)

/** An early refusal, for a better message. Without a proxy, a name that does not resolve is left for the call to report. */
export async function refuseBlockedTarget(target: string, allowed: Allowed, proxy?: ProxyConfig) {
  const url = new URL(target)
  if (url.origin === EXAMPLE_ORIGIN) return
  const check = selectProxy(url, proxy) ? toProxyAuthority : requireAllowed
  check(url, await lookUpAddresses(url), allowed)
}

const createConnector =
  (connect: () => Promise<Socket>): buildConnector.connector =>
  (_options, done) =>
    void connect().then(
      (socket) => done(null, socket),
      (error: Error) => done(error, null),
    )

/** Calls through a proxy are checked one by one, before they get a connection. */
export const createProxyConnector = (url: URL, proxy: ProxyConfig, signal: AbortSignal) =>
  createConnector(() =>
    url.protocol === 'https:' ? openTunnel(proxy, url, { signal }) : connectToProxy(proxy, { signal }),
  )

/** Sockets connect only to the addresses that were checked, so a name cannot resolve differently for the call. */
export function createGuardedConnector(url: URL, allowed: () => Allowed): buildConnector.connector {
  if (url.origin === EXAMPLE_ORIGIN) return createConnector(connectToExample)
  const connect = buildConnector({
    lookup: (_host, _options, done) => {
      resolveAllowed(url, allowed()).then(
        (addresses) => done(null, addresses),
        (error: Error) => done(error, []),
      )
    },
    autoSelectFamily: true,
  })
  if (!isIP(urlHost(url))) return connect
  // Node skips the lookup for a literal address.
  return (options, done) => {
    resolveAllowed(url, allowed()).then(
      () => connect(options, done),
      (error: Error) => done(error, null),
    )
  }
}
