// The programs that only the tests need.
import { spawnSync } from 'node:child_process'
import { existsSync } from 'node:fs'
import path from 'node:path'
import { findProgram, TOOLS_FOLDER } from '../src/app/embedded/programs.ts'

const MAC_BROWSERS = ['Chromium', 'Google Chrome'].map((name) => `/Applications/${name}.app/Contents/MacOS/${name}`)

export const findRedis = () => findProgram('redis-server', 'valkey-server')

/** Debian puts it in a folder that only root has on PATH. */
export const findPgBouncer = () => findProgram('pgbouncer') ?? ['/usr/sbin/pgbouncer'].find((file) => existsSync(file))

/** The command that runs Compose 2 or newer, as a program of its own or as Docker's plugin. It needs no engine. */
export function findCompose() {
  const commands: [string, ...string[]][] = [
    ['docker', 'compose'],
    ['docker-compose'],
    // An old one on PATH must not hide the one that was installed in its stead.
    [path.join(TOOLS_FOLDER, 'bin', 'docker-compose')],
  ]
  return commands.find(([program, ...args]) => {
    const { status, stdout } = spawnSync(program, [...args, 'version', '--short'], { encoding: 'utf8' })
    // conda-forge's build gives its version as "dev".
    return status === 0 && !stdout.startsWith('1.')
  })
}

/** The shell is the same engine without the browser's own window, and takes less CPU. */
export const findChromium = () =>
  findProgram('chromium-headless-shell', 'chromium', 'chromium-browser', 'google-chrome') ??
  MAC_BROWSERS.find((file) => existsSync(file))
