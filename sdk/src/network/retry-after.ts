import type { IncomingHttpHeaders } from 'node:http'

/** How long the target asked to wait before a retry: in milliseconds, in seconds, until a date, or in Google's error body. */
export function parseRetryAfterMs(headers: IncomingHttpHeaders, body: string, now: number) {
  const given = String(headers['retry-after'] ?? '').trim()
  const waits = [
    Number.parseFloat(String(headers['retry-after-ms'])),
    /^[\d.]+s?$/.test(given) ? Number.parseFloat(given) * 1000 : Date.parse(given) - now,
    Number(/"retryDelay":\s*"([\d.]+)s"/.exec(body)?.[1]) * 1000,
  ]
  const wait = waits.find(Number.isFinite)
  return wait === undefined ? null : Math.max(0, wait)
}
