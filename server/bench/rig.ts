// A real `forge serve` on a scratch data folder, and the means to time commands against it.
import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { text } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import { listLocalServers } from '../src/app/local-servers.ts'
import { readConfig } from '../src/platform/config.ts'
import { packageFile } from '../src/platform/package-root.ts'
import { MANNERS, startAgent, type Manner } from './agents.ts'
import { apiAt } from './api.ts'

/** Another build can be measured beside this one. */
const FORGE = process.env.FORGE_BENCH_PROGRAM ?? packageFile('server', 'dist', 'forge.js')

export const median = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1] ?? Number.NaN

export async function rounds<T>(count: number, measure: () => Promise<T>) {
  const results: T[] = []
  while (results.length < count) results.push(await measure())
  return results
}

export async function timed(work: () => Promise<unknown>) {
  const began = performance.now()
  await work()
  return (performance.now() - began) / 1000
}

export const caseText = (index: number) => `case-${index}`

export interface Job {
  id: string
  agentVersion: { id: string }
  datasetVersion: { id: string }
  summary: { passed: number; latencyMs: { p50: number } }
}

interface How {
  keepOutput?: boolean
  /** Whether a gate that does not pass is fine. */
  mayFail?: boolean
  cwd?: string
  env?: Record<string, string>
}

async function startRig() {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'forge-bench-'))
  fs.chmodSync(folder, 0o755)
  const dataDir = path.join(folder, 'data')
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('FORGE_'))
  const options = { cwd: folder, env: { ...Object.fromEntries(inherited), FORGE_DATA_DIR: dataDir } }
  const agents: { close(): void }[] = []
  let datasets = 0

  const server = spawn(process.execPath, [FORGE, 'serve', '--port', '0'], {
    ...options,
    stdio: ['ignore', 'ignore', 'pipe'],
  })
  let greeting = ''
  server.stderr.on('data', (piece) => (greeting += piece))
  while (!greeting.includes('set-up#')) {
    if (server.exitCode !== null) throw new Error(greeting)
    await sleep(20)
  }

  /** Runs a Node program to its end. */
  async function node(args: string[], { keepOutput = true, mayFail = false, cwd = folder, env = {} }: How = {}) {
    const began = performance.now()
    const child = spawn(process.execPath, args, {
      cwd,
      env: { ...options.env, ...env },
      stdio: ['ignore', keepOutput ? 'pipe' : 'ignore', 'pipe'],
    })
    const [stdout, stderr, [code]] = await Promise.all([
      child.stdout && text(child.stdout),
      child.stderr && text(child.stderr),
      once(child, 'close'),
    ])
    if (code === 2 || (code !== 0 && !mayFail))
      throw new Error(`${args.join(' ')} exited with ${code}: ${stderr}${stdout}`)
    return { stdout: stdout ?? '', seconds: (performance.now() - began) / 1000 }
  }

  function writeItems(count: number) {
    const name = `cases-${++datasets}`
    const lines = Array.from({ length: count }, (_, i) => `{"input":"${caseText(i)}","expected":"${caseText(i)}"}\n`)
    fs.writeFileSync(path.join(folder, `${name}.jsonl`), lines.join(''))
    return { name, file: `${name}.jsonl` }
  }

  const setUpLink = /\S+set-up#\S+/.exec(greeting)?.[0] ?? ''

  return {
    setUpLink,
    folder,
    dataDir,
    node,
    writeItems,
    forge: (args: string[], how?: How) => node([FORGE, ...args], how),

    /** With a new key of a project that a job has made. */
    async api(project = 'bench') {
      const { stdout } = await node([FORGE, 'key', 'create', '--project', project])
      return apiAt(new URL(setUpLink).origin, stdout.trim())
    },

    /** As the machine's owner, as a local command is. */
    asOwner() {
      const [local] = listLocalServers(readConfig(options.env))
      return apiAt(new URL(setUpLink).origin, local?.token ?? '')
    },

    async agent(manner: Manner = MANNERS.instant) {
      const agent = await startAgent(manner)
      agents.push(agent)
      return agent.url
    },

    /** A whole `forge eval` with three metrics. The dataset is new each time, so its import is included. */
    async evaluate(agentUrl: string, items: number, concurrency: number, settings: object = {}, how?: How) {
      const metrics = [
        { type: 'EXACT_MATCH' },
        { type: 'CONTAINS', value: 'case' },
        { type: 'REGEX_MATCH', pattern: '^case-\\d+$' },
      ]
      const file = {
        project: 'bench',
        agent: { name: 'echo', url: agentUrl },
        dataset: writeItems(items),
        metrics,
        concurrency,
        ...settings,
      }
      fs.writeFileSync(path.join(folder, 'forge.yaml'), JSON.stringify(file))
      const { stdout, seconds } = await node([FORGE, 'eval', '--json'], how)
      const job = JSON.parse(stdout) as Job
      if (job.summary.passed < items) throw new Error(`Only ${job.summary.passed} of ${items} items passed`)
      return { job, seconds }
    },

    /** The most that the server, with its worker, held while `work` ran. */
    async peakMegabytes(work: () => Promise<unknown>) {
      let peak = 0
      const sample = () =>
        (peak = Math.max(peak, Number(execFileSync('ps', ['-o', 'rss=', '-p', String(server.pid)])) / 1000))
      const timer = setInterval(sample, 250)
      await work().finally(() => clearInterval(timer))
      return Math.round(sample())
    },

    async close() {
      for (const agent of agents) agent.close()
      server.kill('SIGTERM')
      await once(server, 'exit')
      fs.rmSync(folder, { recursive: true, force: true })
    },
  }
}

export type Rig = Awaited<ReturnType<typeof startRig>>

export async function withRig<T>(work: (rig: Rig) => Promise<T>) {
  const rig = await startRig()
  return work(rig).finally(rig.close)
}

/** What was done, what it took, its floor, and how the two compare against the target. */
export type Row = [work: string, forge: string, floor: string, result: string]

export const seconds = (value: number) => (value < 0.1 ? `${(value * 1000).toFixed(1)} ms` : `${value.toFixed(2)} s`)
export const ratio = (value: number, target: number) => `${value.toFixed(2)}× (target ${target}×)`

/** The medians of some rounds. The result is the median of each round's ratio. */
export function beside(
  work: string,
  results: { forge: number; floor: number }[],
  floorName: string,
  target?: number,
): Row {
  const gap = median(results.map(({ forge, floor }) => forge / floor))
  return [
    work,
    seconds(median(results.map(({ forge }) => forge))),
    `${seconds(median(results.map(({ floor }) => floor)))}, ${floorName}`,
    target ? ratio(gap, target) : '',
  ]
}
