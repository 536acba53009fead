import { selectProxy } from '@broks-forge/sdk/network/proxy-rules'
import { expect, test } from 'vitest'
import { parseAllowedTarget } from '../../src/platform/network/address-rules.ts'
import { readConfig } from '../../src/platform/config.ts'
import { toProxyAuthority } from '../../src/platform/network/address-guard.ts'

const proxyOf = (FORGE_NO_PROXY, FORGE_PROXY_URL = 'http://proxy.example:3128') =>
  readConfig({ FORGE_PROXY_URL, FORGE_NO_PROXY }).proxy

test.each([
  ['', 'https://api.example.com', true],
  ['*', 'https://api.example.com', false],
  ['example.com', 'https://api.example.com', false],
  ['.Example.com', 'https://example.com.', false],
  ['other.org, *.example.com', 'https://a.b.example.com', false],
  ['example.com', 'https://badexample.com', true],
  ['example.com', 'https://example.com.other.org', true],
  ['example.com:443', 'https://example.com', false],
  ['example.com:443', 'http://example.com', true],
  ['10.0.0.0/8', 'http://10.1.2.3:8000', false],
  ['10.0.0.0/8', 'http://[::ffff:10.1.2.3]', false],
  ['10.0.0.0/8', 'http://[fd12::1]', true],
  ['10.0.0.0/8', 'http://agent', true],
  ['10.0.0.5:8000', 'http://10.0.0.5:8000', false],
  ['fd12::1', 'http://[fd12::1]', false],
  ['[fd12::1]:81', 'http://[fd12::1]:81', false],
  ['', 'http://localhost:11434', false],
  ['', 'http://127.0.0.2', false],
  ['', 'http://[::1]', false],
])('with FORGE_NO_PROXY=%s, %s goes through the proxy: %s', (exceptions, url, isProxied) => {
  expect(selectProxy(new URL(url), proxyOf(exceptions)) !== undefined).toBe(isProxied)
})

test.each(['proxy:3128', 'socks5://me:hunter2@proxy', 'http://me:hunter2#@proxy', 'http://hunter2:1/x@proxy'])(
  'the proxy %s is refused without being shown',
  (url) => {
    expect(() => proxyOf('', url)).toThrow(/^FORGE_PROXY_URL must be a URL(?!.*hunter2)/)
  },
)

test.each(['http://agent:8000', 'a b', '10.0.0.0/33', 'a*.com'])('the exception %s is refused', (entry) => {
  expect(() => proxyOf(entry)).toThrow(`FORGE_NO_PROXY has "${entry}"`)
})

test.each([
  ['http://agent.example:81', ['fd12::1', '10.0.0.5'], ['10.0.0.0/8', 'fd12::/16'], /^10\.0\.0\.5:81$/],
  ['http://agent.example', ['fd12::1'], ['fd12::/16'], /^\[fd12::1\]$/],
  ['http://agent.example:81', ['10.0.0.5'], ['http://agent.example:81'], /^agent\.example:81$/],
  ['http://agent.example:81', [], ['http://agent.example:81'], /^agent\.example:81$/],
  ['http://agent.example', ['10.0.0.5'], [], /is a private address/],
  ['http://agent.example', [], ['10.0.0.0/8'], /does not resolve on the server/],
  ['http://agent.example', ['169.254.0.1'], ['http://agent.example'], /never calls/],
])('%s at %j, with %j allowed, is asked of the proxy as %s', async (url, ips, allowed, outcome) => {
  const addresses = ips.map((address) => ({ address, family: address.includes(':') ? 6 : 4 }))
  const ask = async () => toProxyAuthority(new URL(url), addresses, allowed.map(parseAllowedTarget))
  expect(await ask().catch(String)).toMatch(outcome)
})
