// What a call through a proxy needs besides its connection: the guard's check, and in plain HTTP its whole URL.
import type { Proxy } from '@broks-forge/sdk/network/proxy-rules'
import type { Dispatcher } from 'undici'
import type { AllowedTarget } from './address-rules.ts'
import { checkedAuthority, knownAddresses } from './guard.ts'

/** Where public names do not resolve, each look-up can take seconds to fail. */
const LOOKUP_LIFE_MS = 30_000

/** Gives a function that checks a call, and rewrites it for the proxy. */
export function proxiedCalls(allowed: () => readonly AllowedTarget[]) {
  const lookups = new Map<string, { at: number; addresses: ReturnType<typeof knownAddresses> }>()
  function addressesOf(url: URL) {
    let found = lookups.get(url.hostname)
    if (!found || performance.now() - found.at > LOOKUP_LIFE_MS)
      lookups.set(url.hostname, (found = { at: performance.now(), addresses: knownAddresses(url) }))
    return found.addresses
  }
  return async (proxy: Proxy, url: URL, options: Dispatcher.DispatchOptions): Promise<Dispatcher.DispatchOptions> => {
    const authority = checkedAuthority(url, await addressesOf(url), allowed())
    if (url.protocol === 'https:') return options
    const own = Object.entries(options.headers ?? {}).filter(([name]) => !/^proxy-/i.test(name))
    return {
      ...options,
      path: `http://${authority}${options.path}`,
      headers: { ...Object.fromEntries(own), ...proxy.headers },
    }
  }
}
