import { execFileSync, spawnSync } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import { Spec, Validation } from '@cyclonedx/cyclonedx-library'
import { expect, test } from 'vitest'
import { findPostgres } from '../../src/app/embedded/programs.ts'
import { packageFile } from '../../src/platform/package-root.ts'
import { workspace } from '../support/cli.ts'
import { scratchFolder } from '../support/infrastructure.ts'

const SBOM = 'server/dist/sbom.cdx.json'
const read = (file) => fs.readFileSync(packageFile(file), 'utf8')

test('the SBOM is valid CycloneDX, and lists what the bundles inline and nothing that only builds or tests', async () => {
  expect(await new Validation.JsonStrictValidator(Spec.Version.v1dot6).validate(read(SBOM))).toBeNull()
  const listed = JSON.parse(read(SBOM)).components.map(({ purl }) => decodeURIComponent(purl.slice('pkg:npm/'.length)))
  const installed = (name) => `${name}@${JSON.parse(read(`node_modules/${name}/package.json`)).version}`
  const inlined = [
    'pg',
    'pg-protocol',
    '@prisma/client',
    'react-dom',
    'scheduler',
    'tailwindcss',
    '@fontsource-variable/inter',
  ]
  expect(listed).toEqual(expect.arrayContaining(inlined.map(installed)))
  for (const name of ['argon2', 'esbuild', 'vitest', 'playwright-core']) expect(listed).not.toContain(installed(name))
  const noticed = [...read('server/dist/THIRD_PARTY_NOTICES.txt').matchAll(/(?:^|-{80}\n\n)(\S+) (\S+) \(/g)]
  expect(noticed.length).toBeGreaterThan(100)
  expect(listed).toEqual(expect.arrayContaining(noticed.map(([, name, version]) => `${name}@${version}`)))
})

const VITEST_FILE = `import { assertPassed, evaluate } from 'broks-forge'
import { test } from 'vitest'

test('the bot is polite', async () => {
  const job = await evaluate({
    project: 'support',
    agent: { name: 'bot', run: (input) => input.replace('!', '.') },
    dataset: { name: 'cases', items: [{ input: 'Refund me!' }] },
    metrics: [{ type: 'CODE', label: 'polite', score: ({ output }) => !output.includes('!') }],
  })
  assertPassed(job)
}, 60_000)
`

/** What the compiler has against these files, with strict types and no others than the package's own. */
function checkTypes(folder, files, compilerOptions) {
  const config = { files, compilerOptions: { strict: true, noEmit: true, types: [], ...compilerOptions } }
  fs.writeFileSync(path.join(folder, 'tsconfig.json'), JSON.stringify(config))
  const tsc = packageFile('node_modules/@typescript/native/bin/tsc')
  const { status, stdout, stderr } = spawnSync(process.execPath, [tsc], { cwd: folder, encoding: 'utf8' })
  return { status, errors: stdout + stderr }
}

test(
  'the packed file installs elsewhere, evaluates the example, serves, and gives the SDK',
  { timeout: 240_000 },
  async () => {
    const folder = scratchFolder()
    const env = Object.fromEntries(
      Object.entries(process.env).filter(([name]) => !/^npm_(config_(workspace|local_prefix)|package)/i.test(name)),
    )
    const npm = (cwd, ...args) =>
      execFileSync('npm', [...args, '--loglevel=error'], { cwd, env, encoding: 'utf8', stdio: 'pipe' })
    npm(packageFile(), 'pack', '--ignore-scripts', '--pack-destination', folder)
    const [packed] = fs.readdirSync(folder)
    fs.writeFileSync(path.join(folder, 'package.json'), '{}')
    npm(folder, 'install', `./${packed}`, '--prefer-offline', '--no-audit')

    expect(fs.readFileSync(path.join(folder, 'node_modules', 'broks-forge', SBOM), 'utf8')).toBe(read(SBOM))

    // The set-up script may have put PostgreSQL inside this checkout, where an install elsewhere does not look.
    const PATH = [process.env.PATH, findPostgres()].join(path.delimiter)
    const { forge, node, serve } = workspace({ PATH }, path.join(folder, 'node_modules', '.bin', 'forge'))
    const { url } = await serve({ fromNothing: true })
    await forge(['init'])
    expect((await forge(['eval', '--json'])).json().summary.passed).toBe(36)
    expect(await (await fetch(`${url}/graphql`, { headers: { accept: 'text/html' } })).text()).toContain('GraphiQL')
    const script = await fetch(url + /\/assets\/[^"]+\.js/.exec(await (await fetch(url)).text())[0])
    expect([script.status, script.headers.get('content-type')]).toEqual([200, 'text/javascript'])

    const typed = ['types.ts', 'types.mts', 'types.cts']
    for (const name of typed) fs.copyFileSync(packageFile('server/test/support/sdk-types.ts'), path.join(folder, name))
    expect(checkTypes(folder, typed, { module: 'node16', skipLibCheck: false })).toEqual({ status: 0, errors: '' })
    fs.symlinkSync(packageFile('node_modules/vitest'), path.join(folder, 'node_modules/vitest'))
    fs.writeFileSync(path.join(folder, 'bot.test.ts'), VITEST_FILE)
    const bundler = { module: 'esnext', moduleResolution: 'bundler', skipLibCheck: true }
    expect(checkTypes(folder, ['types.ts', 'bot.test.ts'], bundler)).toEqual({ status: 0, errors: '' })
    const tested = await node([packageFile('node_modules/vitest/vitest.mjs'), 'run', '--root', folder], {
      NO_COLOR: '1',
    })
    expect(tested.stdout, tested.stderr).toContain('Tests  1 passed (1)')
    const required = await node([
      '-p',
      `Object.keys(require('node:module').createRequire('${folder}/')('broks-forge')).sort().join()`,
    ])
    expect(required.stdout).toBe('assertPassed,createClient,evaluate,graphql\n')
  },
)
