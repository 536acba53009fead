import { expect, test } from 'vitest'
import { resolveClientAddress } from '../../src/app/http/visitor.ts'
import { readConfig } from '../../src/platform/config.ts'

const { trustedProxies } = readConfig({ FORGE_TRUSTED_PROXIES: '10.0.0.0/8, ::1' })

test.each([
  ['203.0.113.1', '198.51.100.1', '203.0.113.1', false],
  ['10.0.0.1', undefined, '10.0.0.1', true],
  ['::ffff:10.0.0.1', '198.51.100.1', '198.51.100.1', true],
  ['::1', '192.0.2.1, 198.51.100.1, 10.0.0.2', '198.51.100.1', true],
  ['10.0.0.1', '198.51.100.1:5000', '198.51.100.1', true],
  ['10.0.0.1', '[2001:db8::1]:5000', '2001:db8::1', true],
  ['10.0.0.1', '198.51.100.1, nonsense', '10.0.0.1', true],
])('from %s, forwarded for %s, is %s', (socket, forwarded, address, isHttps) => {
  const headers = { 'x-forwarded-for': forwarded, 'x-forwarded-proto': 'https' }
  expect(resolveClientAddress(socket, headers, trustedProxies)).toEqual({ address, isHttps })
})

test('with no proxy declared, forwarded headers count for nothing', () => {
  const headers = { 'x-forwarded-for': '198.51.100.1', 'x-forwarded-proto': 'https' }
  expect(resolveClientAddress('127.0.0.1', headers, readConfig({}).trustedProxies)).toEqual({
    address: '127.0.0.1',
    isHttps: false,
  })
})
