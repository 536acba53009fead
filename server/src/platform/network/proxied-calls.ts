// What a call through a proxy needs besides its connection: the guard's check, and in plain HTTP its whole URL.
import type { ProxyConfig } from '@broks-forge/sdk/network/proxy-rules'
import type { Dispatcher } from 'undici'
import type { AllowedTarget } from './address-rules.ts'
import { toProxyAuthority, lookUpAddresses } from './address-guard.ts'

/** Where public names do not resolve, each look-up can take seconds to fail. */
const LOOKUP_TTL_MS = 30_000

/** Gives a function that checks a call, and rewrites it for the proxy. */
export function createProxyCallPreparer(allowed: () => readonly AllowedTarget[]) {
  const lookups = new Map<string, { at: number; addresses: ReturnType<typeof lookUpAddresses> }>()
  function resolveAddresses(url: URL) {
    let found = lookups.get(url.hostname)
    if (!found || performance.now() - found.at > LOOKUP_TTL_MS)
      lookups.set(url.hostname, (found = { at: performance.now(), addresses: lookUpAddresses(url) }))
    return found.addresses
  }
  return async (proxy: ProxyConfig, url: URL, options: Dispatcher.DispatchOptions) => {
    const authority = toProxyAuthority(url, await resolveAddresses(url), allowed())
    if (url.protocol === 'https:') return options
    const own = Object.entries(options.headers ?? {}).filter(([name]) => !/^proxy-/i.test(name))
    const headers = { ...Object.fromEntries(own), ...proxy.headers }
    return { ...options, path: `http://${authority}${options.path}`, headers }
  }
}
