import { existsSync } from 'node:fs'
import type { IncomingMessage, ServerResponse } from 'node:http'
import { ForgeError } from '@broks-forge/sdk/errors'
import sirv from 'sirv'
import { packageFile } from '../../platform/package-root.ts'

const FOR_GOOD = 'public, max-age=31536000, immutable'

let serve: ReturnType<typeof sirv> | undefined

/** Any path that is not a file gets the app, whose router takes it from there. */
export function serveWebApp(request: IncomingMessage, response: ServerResponse) {
  const folder = packageFile('web', 'dist')
  if (!serve && !existsSync(folder))
    throw new ForgeError('UNAVAILABLE', 'The web app is not built. Run `npm run build`.')
  serve ??= sirv(folder, {
    single: true,
    etag: true,
    gzip: true,
    // A script's name holds its hash. The page that names the scripts must be checked each time.
    setHeaders: (reply, path) => reply.setHeader('cache-control', path.startsWith('/assets/') ? FOR_GOOD : 'no-cache'),
  })
  serve(request, response)
}
