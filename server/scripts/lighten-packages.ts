// Leaves out of the bundle some work that packages do as they load, and that every command would wait for.
import fs from 'node:fs'
import { pathToFileURL } from 'node:url'
import type { Plugin } from 'esbuild'

/** Its main file also loads fetch, WebSocket, caches and mocks. The build fails if Forge imports anything else. */
const UNDICI_PARTS = `
  export { default as buildConnector } from 'undici/lib/core/connect.js'
  export { default as Agent } from 'undici/lib/dispatcher/agent.js'
  export { default as Pool } from 'undici/lib/dispatcher/pool.js'`

export const lightenPackages: Plugin = {
  name: 'lighten-packages',
  setup(build) {
    build.onResolve({ filter: /^undici$/ }, ({ importer }) =>
      importer.includes('node_modules') ? undefined : { path: 'undici', namespace: 'parts' },
    )
    build.onLoad({ filter: /^undici$/, namespace: 'parts' }, () => ({ contents: UNDICI_PARTS, resolveDir: '.' }))

    // Prisma ships its query compiler as megabytes of Base64 in a script. `Buffer.from` takes the bytes just as well.
    build.onLoad({ filter: /query_compiler_.*\.wasm-base64\.mjs$/ }, async ({ path }) => {
      const { wasm } = (await import(pathToFileURL(path).href)) as { wasm: string }
      fs.writeFileSync('dist/query-compiler.wasm', Buffer.from(wasm, 'base64'))
      const contents = `import { readFileSync } from 'node:fs'
        export const wasm = readFileSync(import.meta.dirname + '/query-compiler.wasm')`
      return { contents }
    })

    // Yoga asks whether it uses Node's `Request`. It never does, and reading that global loads all of Node's fetch.
    build.onLoad({ filter: /@whatwg-node.server.esm.createServerAdapter\.js$/ }, ({ path }) => ({
      contents: fs.readFileSync(path, 'utf8').replace('fetchAPI.Request !== globalThis.Request', 'true'),
    }))
  },
}
