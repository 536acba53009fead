// Builds the package's main export and its types. They hold all that they use, since the package installs none of it.
import fs from 'node:fs'
import { build } from 'rolldown'
import { dts } from 'rolldown-plugin-dts'
import { recordPackages } from './bundled-packages.ts'

const entry = { input: 'src/library/index.ts', platform: 'node' } as const

const bundleCode = (format: 'esm' | 'cjs', file: string) =>
  build({
    ...entry,
    transform: { target: 'node20.19' },
    // Jest refuses `import()`.
    output: { format, file, codeSplitting: false, dynamicImportInCjs: false },
  })

async function bundleTypes() {
  const plugins = [dts({ emitDtsOnly: true, tsgo: { path: '../node_modules/@typescript/native/bin/tsc' } })]
  const { output } = await build({ ...entry, external: ['graphql'], plugins, write: false })
  // gql.tada takes the types of `graphql` where that is installed, and its own where they come to `any`.
  const code = output[0].code
    .replace(/^import \* as GraphQL from "graphql";\n/, '')
    .replace(/(typeof )?\bGraphQL\.[A-Z]\w*/g, 'any')
  const needed = /^(import |\/\/\/ <reference).*/m.exec(code)
  if (needed) throw new Error(`The types must need no other package, and have: ${needed[0]}`)
  fs.writeFileSync('dist/index.d.cts', code)
  fs.writeFileSync('dist/index.d.ts', `export * from './index.cjs'\n`)
  return output[0].moduleIds
}

fs.rmSync('dist', { recursive: true, force: true })
const { output } = await bundleCode('esm', 'dist/index.js')
await bundleCode('cjs', 'dist/index.cjs')
recordPackages([...output[0].moduleIds, ...(await bundleTypes())])
