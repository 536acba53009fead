// Which calls go through the proxy. Pure.
import ipaddr from 'ipaddr.js'
import { parseIpRange, type IpRange } from './ip-range.ts'

/** A host stands for its subdomains too, and the empty host for every one. */
export type ProxyException = { host: string; port?: number } | { range: IpRange }

export interface ProxyConfig {
  /** Without the user name and the password, so that it can be shown. */
  origin: string
  headers: { 'proxy-authorization'?: string }
  exceptions: ProxyException[]
}

export const urlHost = (url: URL) => url.hostname.replace(/^\[|\]$/g, '')

export const urlPort = ({ port, protocol }: URL) => Number(port) || (protocol === 'https:' ? 443 : 80)

export function parseProxyUrl(text: string): Omit<ProxyConfig, 'exceptions'> | null {
  if (!/^https?:\/\//i.test(text) || !URL.canParse(text)) return null
  const { origin, username, password, pathname, search, hash } = new URL(text)
  // A password with one of these characters unescaped can leave a part of itself where the host belongs.
  if (pathname !== '/' || search || hash) return null
  const login = `${username}:${password}`.replace(/%([\da-f]{2})/gi, (_, hex) =>
    String.fromCharCode(Number.parseInt(hex, 16)),
  )
  return { origin, headers: login === ':' ? {} : { 'proxy-authorization': `Basic ${btoa(login)}` } }
}

export function parseProxyException(entry: string): ProxyException | null {
  if (entry === '*') return { host: '' }
  const range = parseIpRange(entry)
  if (range) return { range }
  const [, host, port] = /^(?:\*?\.)?([^\s:/@*?#]+|\[[\da-f:.]+\])(?::(\d+))?$/i.exec(entry) ?? []
  if (!host || !URL.canParse(`http://${host}`)) return null
  return { host: normalizeHost(new URL(`http://${host}`)), ...(port && { port: Number(port) }) }
}

const normalizeHost = (url: URL) => urlHost(url).replace(/\.$/, '')

const parseUrlAddress = (url: URL) => (ipaddr.isValid(urlHost(url)) ? ipaddr.process(urlHost(url)) : null)

const isLoopback = (url: URL) =>
  /(^|\.)localhost$/.test(normalizeHost(url)) ||
  ['loopback', 'unspecified'].includes(parseUrlAddress(url)?.range() ?? '')

function matchesException(exception: ProxyException, url: URL) {
  if ('range' in exception) {
    const address = parseUrlAddress(url)
    return address?.kind() === exception.range[0].kind() && address.match(exception.range)
  }
  const { host, port = urlPort(url) } = exception
  return port === urlPort(url) && (host === '' || `.${normalizeHost(url)}`.endsWith(`.${host}`))
}

/** The proxy to call `url` through, if any. One on another machine would take a loopback address for its own. */
export function selectProxy(url: URL, proxy: ProxyConfig | undefined) {
  if (!proxy || (isLoopback(url) && !isLoopback(new URL(proxy.origin)))) return undefined
  return proxy.exceptions.some((exception) => matchesException(exception, url)) ? undefined : proxy
}
