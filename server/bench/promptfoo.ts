// The same jobs in promptfoo, where FORGE_BENCH_PROMPTFOO names its program.
import { execFile } from 'node:child_process'
import path from 'node:path'
import { promisify } from 'node:util'
import type { MANNERS } from './agents.ts'
import type { Rig } from './rig.ts'

export interface Task {
  program: string
  folder: string
  manner: keyof typeof MANNERS
  items: number
  concurrency: number
  rounds: number
}

export interface Measured {
  seconds: number
  passed: number
  latencyMs: number
}

const PROGRAM = process.env.FORGE_BENCH_PROMPTFOO

/** It tries to reach its makers whatever its settings say, so it and its agent get a network with only loopback. */
export async function inPromptfoo({ folder }: Rig, job: Omit<Task, 'program' | 'folder'>) {
  if (!PROGRAM) return null
  const task: Task = { ...job, program: path.resolve(process.env.INIT_CWD ?? '', PROGRAM), folder }
  const isolated = [
    '--map-root-user',
    '--net',
    'sh',
    '-c',
    'PATH="$PATH:/usr/sbin" ip link set lo up && exec "$@"',
    'sh',
  ]
  const run = [process.execPath, ...process.execArgv, path.join(import.meta.dirname, 'promptfoo-run.ts')]
  const { stdout } = await promisify(execFile)('unshare', [...isolated, ...run, JSON.stringify(task)])
  return JSON.parse(stdout) as Measured
}
