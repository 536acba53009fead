// Bundles the program. A few files load several times faster than the thousands that its dependencies come in.
import fs from 'node:fs'
import path from 'node:path'
import { build, transform, type BuildOptions } from 'esbuild'
import { formatNotices, recordPackages } from '../../sdk/scripts/bundled-packages.ts'
import { lightenPackages } from './lighten-packages.ts'

const root = JSON.parse(fs.readFileSync('../package.json', 'utf8')) as { dependencies: Record<string, string> }

const ENTRY_POINTS = [
  'src/cli/forge.ts',
  'src/cli/sdk/forge-sdk.ts',
  'src/imports/reader-thread.ts',
  'src/traces/decoder-thread.ts',
  'src/metrics/grading-thread.ts',
]

const OUTPUT = {
  platform: 'node',
  target: 'node20.19',
  // Names stay, for readable stack traces.
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 200,
  legalComments: 'none',
  logLevel: 'warning',
} satisfies BuildOptions

const BUNDLE = {
  ...OUTPUT,
  bundle: true,
  metafile: true,
  // What the root package installs stays outside the bundle. So do the optional drivers that Forge never loads.
  external: [...Object.keys(root.dependencies), 'pg-native', 'redis', 'bullmq-otel', 'msgpackr-extract'],
} satisfies BuildOptions

/** esbuild splits only ES modules, and Node gives the bytecode only of scripts. `launch.ts` runs what this writes. */
async function writeChunk(file: string, esModule: string) {
  const { code } = await transform(esModule, { ...OUTPUT, format: 'cjs', supported: { 'dynamic-import': false } })
  fs.writeFileSync(file, `(function(module,require,__filename,__dirname,__fileUrl){"use strict";${code}})`)
}

async function buildProgram() {
  const { metafile, outputFiles } = await build({
    ...BUNDLE,
    entryPoints: ENTRY_POINTS,
    entryNames: '[name]-[hash]',
    outdir: 'dist',
    splitting: true,
    format: 'esm',
    define: { 'import.meta.dirname': '__dirname', 'import.meta.url': '__fileUrl' },
    plugins: [lightenPackages],
    write: false,
  })
  await Promise.all(outputFiles.map(({ path: file, text }) => writeChunk(file, text)))
  for (const [chunk, { entryPoint = '' }] of Object.entries(metafile.outputs)) {
    if (!ENTRY_POINTS.includes(entryPoint)) continue
    const program = `#!/usr/bin/env node\nrequire('./launch.js').launch(__dirname, '${path.basename(chunk)}')\n`
    fs.writeFileSync(`dist/${path.basename(entryPoint, '.ts')}.js`, program, { mode: 0o755 })
  }
  return metafile
}

const buildAlone = async (entryPoint: string, outfile: string, format: 'cjs' | 'esm') =>
  (await build({ ...BUNDLE, entryPoints: [entryPoint], outfile, format })).metafile

fs.rmSync('dist', { recursive: true, force: true })
fs.mkdirSync('dist')
fs.writeFileSync('dist/package.json', '{ "type": "commonjs" }\n')
const metafiles = await Promise.all([
  buildProgram(),
  buildAlone('src/platform/bundle/launch.ts', 'dist/launch.js', 'cjs'),
  buildAlone('src/cli/code/javascript-host.ts', 'dist/javascript-host.mjs', 'esm'),
])

fs.copyFileSync('src/cli/code/python-host.py', 'dist/python-host.py')

/** `forge import` copies these beside a suite, so each carries the notices of what it holds. */
async function buildSuiteLibrary(name: string, minify: boolean) {
  const outfile = `dist/promptfoo/${name}.cjs`
  const { metafile: built } = await build({
    entryPoints: [`src/cli/promptfoo/runtime/${name}.ts`],
    outfile,
    bundle: true,
    platform: 'node',
    target: 'node20.19',
    banner: { js: "// Written by `forge import`: promptfoo's assertions and providers, for the files beside it." },
    minify,
    charset: 'utf8',
    metafile: true,
    logLevel: 'warning',
  })
  const inputs = Object.keys(built.inputs)
  fs.appendFileSync(outfile, formatNotices(inputs).replace(/^(?=.)/gm, '// '))
  return inputs
}

const inLibraries = await Promise.all([
  buildSuiteLibrary('promptfoo', false),
  buildSuiteLibrary('promptfoo-formats', true),
])

// The files that `forge init` has written point editors to this path.
fs.copyFileSync('../sdk/forge.schema.json', 'forge.schema.json')

const inlined = metafiles
  .flatMap(({ outputs }) => Object.values(outputs))
  .flatMap(({ inputs }) =>
    Object.entries(inputs).flatMap(([file, { bytesInOutput }]) => (bytesInOutput > 0 ? file : [])),
  )
recordPackages([...inlined, ...inLibraries.flat()])
