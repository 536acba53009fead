// What the Dockerfile and the compose file say, read without a Docker engine.
import { execFile } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import { promisify } from 'node:util'
import { parse } from 'yaml'
import { findCompose } from '../../scripts/test-programs.ts'
import { packageFile } from '../../src/platform/package-root.ts'
import { scratchFolder } from './infrastructure.ts'

export const newSecrets = () => ({
  FORGE_DATABASE_PASSWORD: `p@ss/w:rd #?%41+$HOME&${randomBytes(6).toString('hex')}`,
  FORGE_JWT_SECRET: randomBytes(32).toString('base64'),
  FORGE_ENCRYPTION_KEY: randomBytes(32).toString('base64'),
})

/** The compose file as Compose resolves it, with `settings` as its .env. */
export async function composeConfig(settings) {
  const [program, ...args] = findCompose()
  const envFile = path.join(scratchFolder(), '.env')
  const lines = Object.entries(settings).map(([name, value]) => `${name}='${value}'\n`)
  fs.writeFileSync(envFile, lines.join(''))
  const { stdout } = await promisify(execFile)(
    program,
    [...args, '--file', packageFile('docker-compose.yml'), '--env-file', envFile, 'config', '--format', 'json'],
    { env: { PATH: process.env.PATH, HOME: process.env.HOME } },
  )
  // It prints a compose file, in which a dollar sign is doubled.
  return JSON.parse(stdout.replaceAll('$$', '$'))
}

/** The services' settings without Compose, which a developer's machine may lack. A test holds the two together. */
export function composeServices(settings) {
  const fill = (text) =>
    text.replace(/\$\{(\w+):([-?+])((?:[^{}]|\{[^{}]*\})*)\}/g, (_, name, sign, other) =>
      sign === '+' ? (settings[name] ? other : '') : (settings[name] ?? fill(other)),
    )
  const { services } = parse(
    fs.readFileSync(packageFile('docker-compose.yml'), 'utf8'),
    (key, value) => (typeof value === 'string' ? fill(value) : (value ?? settings[key] ?? null)),
    { merge: true },
  )
  const { api, worker, postgres } = services
  const settingsOf = ({ command, environment }) => ({ command, environment })
  return { api: settingsOf(api), worker: settingsOf(worker), postgres: settingsOf(postgres) }
}

/** The last stage of the Dockerfile. */
export function imageSettings() {
  const stage = fs
    .readFileSync(packageFile('Dockerfile'), 'utf8')
    .replaceAll('\\\n', '')
    .split(/^FROM /m)
    .at(-1)
  const instruction = (name) => new RegExp(`^${name} (.*)`, 'm').exec(stage)[1]
  return {
    env: Object.fromEntries(
      instruction('ENV')
        .split(' ')
        .map((pair) => pair.split('=')),
    ),
    healthCheck: JSON.parse(instruction('HEALTHCHECK').split(' CMD ')[1]),
  }
}
