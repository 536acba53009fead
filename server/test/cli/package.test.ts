import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { findPostgres } from '../../src/app/embedded/programs.ts'
import { packageFile } from '../../src/platform/package-root.ts'
import { workspace } from '../support/cli.ts'
import { scratchFolder } from '../support/infrastructure.ts'

test('the packed file installs elsewhere, evaluates the example and serves', { timeout: 240_000 }, async () => {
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

  // The set-up script may have put PostgreSQL inside this checkout, where an install elsewhere does not look.
  const PATH = [process.env.PATH, findPostgres()].join(path.delimiter)
  const { forge, serve } = workspace({ PATH }, path.join(folder, 'node_modules', '.bin', 'forge'))
  const { url } = await serve({ fromNothing: true })
  await forge(['init'])
  expect((await forge(['eval', '--json'])).json().summary.passed).toBe(18)
  expect(await (await fetch(`${url}/graphql`, { headers: { accept: 'text/html' } })).text()).toContain('GraphiQL')
  const script = await fetch(url + /\/assets\/[^"]+\.js/.exec(await (await fetch(url)).text())[0])
  expect([script.status, script.headers.get('content-type')]).toEqual([200, 'text/javascript'])
})
