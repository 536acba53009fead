// Bundles the program. One file loads several times faster than the thousands that its dependencies come in.
import fs from 'node:fs'
import { build } from 'esbuild'
import { formatNotices, recordPackages } from '../../sdk/scripts/bundled-packages.ts'

const root = JSON.parse(fs.readFileSync('../package.json', 'utf8')) as { dependencies: Record<string, string> }

fs.rmSync('dist', { recursive: true, force: true })
const { metafile } = await build({
  entryPoints: [
    'src/cli/forge.ts',
    'src/cli/code/javascript-host.ts',
    'src/cli/sdk/forge-sdk.ts',
    'src/imports/reader-thread.ts',
    'src/traces/decoder-thread.ts',
    'src/metrics/grading-thread.ts',
  ],
  entryNames: '[name]',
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

const inlined = Object.values(metafile.outputs).flatMap(({ inputs }) =>
  Object.entries(inputs).flatMap(([file, { bytesInOutput }]) => (bytesInOutput > 0 ? file : [])),
)
recordPackages([...inlined, ...inLibraries.flat()])
