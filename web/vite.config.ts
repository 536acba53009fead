import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { gzipSync } from 'node:zlib'
import tailwindcss from '@tailwindcss/vite'
import react from '@vitejs/plugin-react'
import { defineConfig, type Plugin } from 'vite'
import { recordPackages } from '../sdk/scripts/bundled-packages.ts'

/** The server sends these in place of the plain files. */
const precompress: Plugin = {
  name: 'precompress',
  writeBundle({ dir }) {
    for (const name of readdirSync(`${dir}/assets`).filter((file) => /\.(js|css)$/.test(file))) {
      writeFileSync(`${dir}/assets/${name}.gz`, gzipSync(readFileSync(`${dir}/assets/${name}`), { level: 9 }))
    }
  },
}

/** Their own code goes in by no module of theirs: Tailwind's base styles, and Vite's loader of chunks. */
const INLINED_TOOLS = ['tailwindcss', 'vite'].map((name) => fileURLToPath(import.meta.resolve(`${name}/package.json`)))

const listPackages: Plugin = {
  name: 'list-packages',
  writeBundle(_options, bundle) {
    const files = Object.values(bundle).flatMap((output) =>
      output.type === 'asset'
        ? output.originalFileNames
        : Object.entries(output.modules).flatMap(([file, { renderedLength }]) => (renderedLength > 0 ? file : [])),
    )
    recordPackages([...files, ...INLINED_TOOLS])
  },
}

export default defineConfig({
  plugins: [react(), tailwindcss(), precompress, listPackages],
  build: {
    // The page's content security policy allows no font in a data: URL.
    assetsInlineLimit: 0,
    // What many pages share compresses better as one file than as dozens.
    rolldownOptions: { output: { codeSplitting: { groups: [{ name: 'common', minShareCount: 12 }] } } },
  },
  server: { proxy: { '^/(graphql|uploads|exports|attachments)': 'http://127.0.0.1:4000' } },
})
