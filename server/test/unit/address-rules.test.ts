import { describe, expect, test } from 'vitest'
import { judgeAddress, parseAllowedTarget } from '../../src/platform/network/address-rules.ts'

const ORIGIN = 'http://agent.test:8000'
const judge = (ip: string, ...entries: string[]) =>
  judgeAddress(
    ip,
    ORIGIN,
    entries.flatMap((entry) => parseAllowedTarget(entry) ?? []),
  )

describe.each([
  ['ALLOWED', '8.8.8.8 172.32.0.1 2606:4700::1111 ::ffff:8.8.8.8 64:ff9b::808:808'],
  ['PRIVATE', '127.0.0.1 0.0.0.0 10.0.0.1 172.16.0.1 192.168.1.1 100.64.0.1 198.18.0.1 224.0.0.1 255.255.255.255'],
  ['PRIVATE', '::1 :: fd12::1 fec0::1 ff02::1 ::ffff:127.0.0.1 ::a00:1 64:ff9b::a00:1 2002:a00:1:: 2001::1'],
  ['PRIVATE', '64:ff9b:1:a00:0:100:808:808'],
  ['FORBIDDEN', '169.254.169.254 100.100.100.200 168.63.129.16 fd00:ec2::254 fe80::1%eth0'],
  ['FORBIDDEN', '::ffff:a9fe:a9fe 64:ff9b::a9fe:a9fe 64:ff9b:1::a9fe:a9fe 2002:a9fe:a9fe::'],
])('%s', (verdict, addresses) => {
  test.each(addresses.split(' '))('%s', (ip) => {
    expect(judge(ip)).toBe(verdict)
    expect(judge(ip, '0.0.0.0/0', '::/0', ORIGIN)).toBe(verdict === 'PRIVATE' ? 'ALLOWED' : verdict)
  })
})

test.each([
  ['10.0.0.0/8', 'ALLOWED'],
  ['10.1.2.3', 'ALLOWED'],
  ['10.1.2.4', 'PRIVATE'],
  ['::/0', 'PRIVATE'],
  ['HTTP://Agent.test:8000/chat', 'ALLOWED'],
  ['http://agent.test:8001', 'PRIVATE'],
])('allowing %s makes 10.1.2.3 %s', (entry, verdict) => {
  expect(judge('10.1.2.3', entry)).toBe(verdict)
})

test.each(['', 'agent.test', '10/8', '10.0.0.0/33', '10.0.0.0/', '0x7f.0.0.1', 'http://'])(
  '%j is no target',
  (entry) => {
    expect(parseAllowedTarget(entry)).toBeNull()
  },
)
