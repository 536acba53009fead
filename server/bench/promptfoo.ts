// The same jobs in promptfoo, where FORGE_BENCH_PROMPTFOO names its program.
import { execFile } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import { promisify } from 'node:util'
import type { MANNERS } from './agents.ts'

export interface Task {
  program: string
  /** Holds its database and caches, which a first run makes. */
  folder: string
  manner: keyof typeof MANNERS
  items: number
  concurrency: number
}

export interface Measured {
  seconds: number
  passed: number
  latencyMs: number
}

/** The program of another tool, where FORGE_BENCH_NAME gives its path. */
export function findPeer(name: 'PROMPTFOO' | 'EVALITE') {
  const given = process.env[`FORGE_BENCH_${name}`]
  return given ? path.resolve(process.env.INIT_CWD ?? '', given) : null
}

const ONLY_LOOPBACK = [
  '--map-root-user',
  '--net',
  'sh',
  '-c',
  'PATH="$PATH:/usr/sbin" ip link set lo up && exec "$@"',
  'sh',
]

/** promptfoo tries to reach its makers whatever its settings say, so peers get a network with only loopback. */
export const runIsolated = (
  nodeArgs: string[],
  options: { cwd?: string; env?: NodeJS.ProcessEnv; timeout?: number } = {},
) =>
  promisify(execFile)('unshare', [...ONLY_LOOPBACK, process.execPath, ...nodeArgs], {
    maxBuffer: Infinity,
    killSignal: 'SIGKILL',
    ...options,
  })

export const promptfooEnv = (folder: string) => ({
  PATH: process.env.PATH,
  HOME: folder,
  PROMPTFOO_CONFIG_DIR: folder,
  PROMPTFOO_DISABLE_TELEMETRY: '1',
  PROMPTFOO_DISABLE_UPDATE: '1',
})

/** Gives the function that times one whole command. Its first call is a first run ever. Null where there is no promptfoo. */
export function openPromptfoo(parent: string) {
  const program = findPeer('PROMPTFOO')
  if (!program) return null
  const folder = fs.mkdtempSync(path.join(parent, 'promptfoo-'))
  const script = path.join(import.meta.dirname, 'promptfoo-run.ts')
  return async (job: Omit<Task, 'program' | 'folder'>) => {
    const task: Task = { ...job, program, folder }
    return JSON.parse((await runIsolated([...process.execArgv, script, JSON.stringify(task)])).stdout) as Measured
  }
}
