// Installs the named programs if they are missing: setup.ts postgres redis pgbouncer openssl chromium curl jq python compose
import { spawnSync } from 'node:child_process'
import { existsSync } from 'node:fs'
import { createInterface } from 'node:readline/promises'
import { findPostgres, findProgram, TOOLS_FOLDER } from '../src/app/embedded/programs.ts'
import { findChromium, findCompose, findPgBouncer, findRedis } from './test-programs.ts'

interface Program {
  title: string
  isPresent(): unknown
  /** Absent where the system's package is too old. */
  debian: string | undefined
  homebrew: string[]
  conda?: string
}

/** Debian 12's package is Compose 1, and Ubuntu has the newer one under another name. */
const debianCompose = () =>
  ['docker-compose-plugin', 'docker-compose-v2', 'docker-compose'].find((name) => {
    const { stdout } = spawnSync('apt-cache', ['show', name], { encoding: 'utf8' })
    return Number(/^Version: (?:\d+:)?(\d+)/m.exec(stdout ?? '')?.[1]) >= 2
  })

const aptKnows = (name: string) => spawnSync('apt-cache', ['show', name]).status === 0

/** Ubuntu has no headless shell. Before its first update, apt knows neither. */
const debianChromium = () =>
  aptKnows('chromium') && !aptKnows('chromium-headless-shell') ? 'chromium' : 'chromium-headless-shell'

const PROGRAMS: Record<string, Program> = {
  postgres: {
    title: 'PostgreSQL',
    isPresent: findPostgres,
    debian: 'postgresql',
    homebrew: ['postgresql@17'],
    conda: 'postgresql',
  },
  redis: { title: 'Redis', isPresent: findRedis, debian: 'redis-server', homebrew: ['redis'], conda: 'redis-server' },
  pgbouncer: { title: 'PgBouncer', isPresent: findPgBouncer, debian: 'pgbouncer', homebrew: ['pgbouncer'] },
  openssl: {
    title: 'OpenSSL',
    isPresent: () => findProgram('openssl'),
    debian: 'openssl',
    homebrew: ['openssl'],
    conda: 'openssl',
  },
  chromium: {
    title: 'Chromium',
    isPresent: findChromium,
    get debian() {
      return debianChromium()
    },
    homebrew: ['--cask', 'chromium'],
  },
  curl: { title: 'curl', isPresent: () => findProgram('curl'), debian: 'curl', homebrew: ['curl'], conda: 'curl' },
  jq: { title: 'jq', isPresent: () => findProgram('jq'), debian: 'jq', homebrew: ['jq'], conda: 'jq' },
  python: {
    title: 'Python',
    isPresent: () => findProgram('python3'),
    debian: 'python3',
    homebrew: ['python'],
    conda: 'python',
  },
  compose: {
    title: 'Docker Compose 2 or newer',
    isPresent: findCompose,
    get debian() {
      return debianCompose()
    },
    homebrew: ['docker-compose'],
    conda: 'docker-compose',
  },
}

const isTerminal = process.stdin.isTTY && !process.env.CI

/** What goes before a command that needs root, or null if there is no way to be root. */
function asRoot() {
  if (process.getuid?.() === 0) return []
  if (!findProgram('sudo')) return null
  return isTerminal || spawnSync('sudo', ['-n', 'true']).status === 0 ? ['sudo'] : null
}

const condaVerb = () => (existsSync(TOOLS_FOLDER) ? 'install' : 'create')

/** The ways in which this machine could install a program, each a list of commands. */
function* plansFor({ debian, homebrew, conda }: Program) {
  const root = findProgram('apt-get') ? asRoot() : null
  if (root && debian) {
    const apt = [...root, 'env', 'DEBIAN_FRONTEND=noninteractive', 'apt-get', '-qq']
    yield [
      [...apt, 'update'],
      [...apt, 'install', '-y', '--no-install-recommends', debian],
    ]
  }
  if (findProgram('brew')) yield [['brew', 'install', ...homebrew]]
  const client = findProgram('micromamba', 'mamba', 'conda')
  if (client && conda) {
    yield [[client, condaVerb(), '-y', '-q', '-p', TOOLS_FOLDER, '--override-channels', '-c', 'conda-forge', conda]]
  }
}

async function agrees(question: string) {
  if (!isTerminal) return true
  const terminal = createInterface({ input: process.stdin, output: process.stderr })
  const answer = await terminal.question(`${question} [Y/n] `)
  terminal.close()
  return !/^\s*n/i.test(answer)
}

async function install(program: Program) {
  for (const plan of plansFor(program)) {
    console.error(
      `${program.title} is missing. This installs it:\n${plan.map((command) => `  ${command.join(' ')}`).join('\n')}`,
    )
    if (!(await agrees('Go ahead?'))) continue
    // One unreachable package source fails the update and need not fail the install.
    for (const [command = '', ...args] of plan) spawnSync(command, args, { stdio: ['inherit', 2, 2] })
    if (program.isPresent()) return true
  }
  return false
}

function commandFor({ debian, homebrew, conda }: Program) {
  if (process.platform === 'darwin') return `brew install ${homebrew.join(' ')}`
  if (debian) return `sudo apt-get install ${debian}`
  return `micromamba ${condaVerb()} -p ${TOOLS_FOLDER} -c conda-forge ${conda}`
}

const wanted = process.argv.slice(2)
const needsNoCluster = process.env.FORGE_DATABASE_URL && process.env.npm_lifecycle_event === 'prestart'
const missing: Program[] = []
for (const [name, program] of Object.entries(PROGRAMS)) {
  if (wanted.includes(name) && !needsNoCluster && !program.isPresent() && !(await install(program)))
    missing.push(program)
}
if (missing.length > 0) {
  const command = missing.map(commandFor).join(' && ')
  console.error(
    `Forge needs ${missing.map(({ title }) => title).join(' and ')}. Run this, then try again:\n  ${command}`,
  )
  process.exit(2)
}
