// Takes a fresh clone to a built one: node bootstrap.mjs PROGRAM…
// It is plain JavaScript because it runs before anything is installed. `setup.ts` does the rest.
import { spawnSync } from 'node:child_process'
import { existsSync, lstatSync, readdirSync, renameSync, statSync, unlinkSync } from 'node:fs'
import path from 'node:path'
import { fileURLToPath } from 'node:url'

process.chdir(fileURLToPath(new URL('../..', import.meta.url)))

const [major = 0, minor = 0] = process.versions.node.split('.').map(Number)
if (major < 20 || (major === 20 && minor < 19)) {
  console.error(`Forge needs Node 20.19 or newer, and this is ${process.versions.node}.`)
  process.exit(2)
}

// When npm installs this package from git it runs this script, with settings that are meant for that install.
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^npm_config_(global|prefix|dry_run|omit|json)$/.test(name)),
)
const isPreparing = process.env.npm_lifecycle_event === 'prepare'

// For `npm install --global GIT_URL`, npm prepares its temporary clone with --global still set. That moves the install's
// folder aside for a link to the clone, which is about to be deleted. This puts the folder back.
if (isPreparing && process.env._PACOTE_NO_PREPARE_ && process.env.npm_config_global === 'true') {
  const modules = path.join(process.env.npm_config_global_prefix ?? '', 'lib', 'node_modules')
  const installed = path.join(modules, 'broks-forge')
  const isLink = lstatSync(installed, { throwIfNoEntry: false })?.isSymbolicLink()
  const aside = isLink && readdirSync(modules).find((name) => name.startsWith('.broks-forge-'))
  if (aside) {
    unlinkSync(installed)
    renameSync(path.join(modules, aside), installed)
  }
}

/** @param {string} program @param {string[]} args */
function run(program, ...args) {
  const { status } = spawnSync(program, args, { env, stdio: ['inherit', 2, 2] })
  if (status !== 0) process.exit(status ?? 2)
}

/** @param {string} file */
const changedAt = (file) => (existsSync(file) ? statSync(file).mtimeMs : 0)

const isOutOfDate = !isPreparing && changedAt('node_modules/.package-lock.json') < changedAt('package-lock.json')
if (isOutOfDate || !['tsx', 'turbo', 'vite'].every((name) => existsSync(`node_modules/.bin/${name}`))) {
  console.error('Installing packages…')
  // No package needs its install script, and Prisma's would download an engine that a firewall may keep out.
  run('npm', 'ci', '--include=dev', '--ignore-scripts', '--loglevel=error')
}
run('npm', 'run', '--silent', 'build')
if (process.argv.length > 2)
  run(process.execPath, '--import', 'tsx', 'server/scripts/setup.ts', ...process.argv.slice(2))
