import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { gzipSync } from 'node:zlib'
import tailwindcss from '@tailwindcss/vite'
import react from '@vitejs/plugin-react'
import { defineConfig, type Plugin } from 'vite'

/** The server sends these in place of the plain files. */
const precompress: Plugin = {
  name: 'precompress',
  writeBundle({ dir }) {
    for (const name of readdirSync(`${dir}/assets`).filter((file) => /\.(js|css)$/.test(file))) {
      writeFileSync(`${dir}/assets/${name}.gz`, gzipSync(readFileSync(`${dir}/assets/${name}`), { level: 9 }))
    }
  },
}

export default defineConfig({
  plugins: [react(), tailwindcss(), precompress],
  // The page's content security policy allows no font in a data: URL.
  build: { assetsInlineLimit: 0, license: { fileName: 'THIRD_PARTY_NOTICES.md' } },
  server: { proxy: { '^/(graphql|uploads|exports)': 'http://127.0.0.1:4000' } },
})
