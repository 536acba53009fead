// Security headers, the content security policy and CORS.
import type { IncomingMessage, ServerResponse } from 'node:http'

const policy = (...sources: string[]) =>
  [
    "default-src 'self'",
    ...sources,
    "object-src 'none'",
    "base-uri 'none'",
    "form-action 'self'",
    "frame-ancestors 'none'",
  ].join('; ')

const STYLES = "style-src 'self' 'unsafe-inline'"
const IMAGES = "img-src 'self' data:"

/** The app fetches a dataset's files with its token, and shows them from memory. */
const APP_POLICY = policy(STYLES, `${IMAGES} blob:`, 'media-src blob:')

/** The playground is one page with its scripts, fonts and workers inside it. It still reaches no other origin. */
const PLAYGROUND_POLICY = policy(
  STYLES,
  IMAGES,
  "script-src 'unsafe-inline' blob:",
  'worker-src blob:',
  'font-src data:',
)

export function setSecurityHeaders(request: IncomingMessage, response: ServerResponse, url: URL, isSecure: boolean) {
  const isPlayground =
    url.pathname === '/graphql' && request.method === 'GET' && request.headers.accept?.includes('text/html')
  response
    .setHeader('content-security-policy', isPlayground ? PLAYGROUND_POLICY : APP_POLICY)
    .setHeader('x-frame-options', 'DENY')
    .setHeader('x-content-type-options', 'nosniff')
    .setHeader('referrer-policy', 'no-referrer')
    // The web app's static files override this.
    .setHeader('cache-control', 'no-store')
  if (isSecure) response.setHeader('strict-transport-security', 'max-age=31536000')
}

const ID_HEADERS = 'X-Request-Id, X-Correlation-Id'

/** Listed origins may call with a key or a token. None is ever allowed the cookie, or the header that unlocks it. */
export function allowCrossOrigin({ method, headers }: IncomingMessage, response: ServerResponse, origins: string[]) {
  const origin = origins.find((listed) => listed === headers.origin)
  if (origins.length > 0) response.setHeader('vary', 'Origin')
  if (origin)
    response.setHeader('access-control-allow-origin', origin).setHeader('access-control-expose-headers', ID_HEADERS)
  if (method !== 'OPTIONS') return 'continue'
  if (origin) {
    response
      .setHeader('access-control-allow-methods', 'GET, POST, DELETE')
      .setHeader('access-control-allow-headers', `Authorization, Content-Type, X-API-Key, ${ID_HEADERS}`)
      .setHeader('access-control-max-age', 600)
  }
  response.writeHead(204).end()
  return 'answered'
}
