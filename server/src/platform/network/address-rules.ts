// Which addresses the server may call. Pure: `outbound.ts` applies it to each connection.
import { parseIpRange, type IpRange } from '@broks-forge/sdk/network/ip-range'
import ipaddr from 'ipaddr.js'

type Address = ipaddr.IPv4 | ipaddr.IPv6

export type AllowedTarget = { origin: string } | { range: IpRange }

/** PRIVATE can be lifted by an operator or an administrator. FORBIDDEN cannot. */
export type AddressVerdict = 'ALLOWED' | 'PRIVATE' | 'FORBIDDEN'

const ranges = (...cidrs: string[]) => cidrs.map((cidr) => ipaddr.parseCIDR(cidr))

// Link-local, then the metadata services that sit outside it: AWS and Google on IPv6, Alibaba, Azure, Oracle.
const NEVER = ranges(
  '169.254.0.0/16',
  'fe80::/10',
  'fd00:ec2::/32',
  'fd20:ce::254/128',
  '100.100.100.200/32',
  '168.63.129.16/32',
  '192.0.0.192/32',
)

// IPv6 ranges whose last 32 bits, or for 6to4 the 32 after the prefix, are the IPv4 address that is really reached.
const IPV4_AT_END = ranges('::ffff:0:0/96', '::ffff:0:0:0/96', '64:ff9b::/96', '64:ff9b:1::/96', '::/96')
const SIX_TO_FOUR = ranges('2002::/16')

export const isInRanges = (address: Address, list: IpRange[]) =>
  list.some(([network, bits]) => address.kind() === network.kind() && address.match(network, bits))

function unwrap(address: Address): Address {
  if (address.range() === 'loopback' || address.range() === 'unspecified') return address
  if (isInRanges(address, IPV4_AT_END)) return ipaddr.fromByteArray(address.toByteArray().slice(12))
  if (isInRanges(address, SIX_TO_FOUR)) return ipaddr.fromByteArray(address.toByteArray().slice(2, 6))
  return address
}

export function judgeAddress(ip: string, origin: string, allowed: readonly AllowedTarget[]): AddressVerdict {
  const address = unwrap(ipaddr.parse(ip))
  if (isInRanges(address, NEVER)) return 'FORBIDDEN'
  if (address.range() === 'unicast') return 'ALLOWED'
  const permits = (target: AllowedTarget) =>
    'origin' in target ? target.origin === origin : isInRanges(address, [target.range])
  return allowed.some(permits) ? 'ALLOWED' : 'PRIVATE'
}

export function parseAllowedTarget(entry: string): AllowedTarget | null {
  if (/^https?:\/\//i.test(entry)) return URL.canParse(entry) ? { origin: new URL(entry).origin } : null
  const range = parseIpRange(entry)
  return range && { range }
}
