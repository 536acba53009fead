import ipaddr from 'ipaddr.js'

export type IpRange = [network: ipaddr.IPv4 | ipaddr.IPv6, bits: number]

/** Reads CIDR notation, or a single address. */
export function parseIpRange(entry: string): IpRange | null {
  const [ip = '', bits] = entry.split('/')
  if (!ipaddr.IPv4.isValidFourPartDecimal(ip) && !ipaddr.IPv6.isValid(ip)) return null
  const cidr = bits === undefined ? `${ip}/${ip.includes(':') ? 128 : 32}` : entry
  return ipaddr.isValidCIDR(cidr) ? ipaddr.parseCIDR(cidr) : null
}
