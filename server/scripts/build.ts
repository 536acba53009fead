// Bundles the program. One file loads several times faster than the thousands that its dependencies come in.
import fs from 'node:fs'
import path from 'node:path'
import { build } from 'esbuild'

const root = JSON.parse(fs.readFileSync('../package.json', 'utf8')) as { dependencies: Record<string, string> }

fs.rmSync('dist', { recursive: true, force: true })
const { metafile } = await build({
  entryPoints: ['src/cli/forge.ts'],
  outdir: 'dist',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20.19',
  // What the root package installs stays outside the bundle. So do the optional drivers that Forge never loads.
  external: [...Object.keys(root.dependencies), 'pg-native', 'redis', 'bullmq-otel', 'msgpackr-extract'],
  banner: {
    js: [
      `import { createRequire as __createRequire } from 'node:module';`,
      'const require = __createRequire(import.meta.url), __filename = import.meta.filename, __dirname = import.meta.dirname;',
    ].join('\n'),
  },
  // Names stay, for readable stack traces.
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 200,
  legalComments: 'none',
  metafile: true,
  logLevel: 'warning',
})

function noticeOf(folder: string) {
  const { name, version, license } = JSON.parse(fs.readFileSync(path.join(folder, 'package.json'), 'utf8'))
  const files = fs.readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file))
  return [
    `${name} ${version} (${license})`,
    ...files.map((file) => fs.readFileSync(path.join(folder, file), 'utf8')),
  ].join('\n\n')
}

const packages = Object.keys(metafile.inputs).flatMap(
  (file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? [],
)
fs.writeFileSync(
  'dist/THIRD_PARTY_NOTICES.txt',
  [...new Set(packages)]
    .sort()
    .map(noticeOf)
    .join(`\n\n${'-'.repeat(80)}\n\n`),
)
