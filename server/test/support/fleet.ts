// The compose file's topology as plain processes. Commands and settings are its own; only addresses and folders differ.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import path from 'node:path'
import { afterAll, beforeAll, vi } from 'vitest'
import { findRunningCluster, startCluster, stopCluster } from '../../src/app/embedded/postgres.ts'
import { packageFile } from '../../src/platform/package-root.ts'
import { composeServices, imageSettings, newSecrets } from './compose.ts'
import { browserOf } from './cookie-client.ts'
import { apiClient, inProject, tokenIn } from './forge.ts'
import { freePort, scratchFolder, sql, startRedis } from './infrastructure.ts'
import { jsonl } from './mock-agent.ts'

export const OPERATOR = 'operator@example.com'

/** Gives the first value that is truthy. Unlike `expect.poll`, it also works in hooks and beside other tests. */
export const until = (condition) =>
  vi.waitFor(async () => (await condition()) || Promise.reject(new Error(`This never came true: ${condition}`)), {
    timeout: 45_000,
    interval: 50,
  })

/** Writes a forge.yaml and its dataset, and gives its path. */
export function forgeFile({ url, items, ...rest }) {
  const folder = scratchFolder()
  const file = { project: 'support', agent: { name: 'bot', url }, dataset: { name: 'cases', file: 'cases.jsonl' } }
  fs.writeFileSync(path.join(folder, 'cases.jsonl'), jsonl(items))
  fs.writeFileSync(path.join(folder, 'forge.yaml'), JSON.stringify({ ...file, ...rest }))
  return path.join(folder, 'forge.yaml')
}

function launch(args, env, cwd) {
  const child = spawn(process.execPath, args, { cwd, env: { PATH: process.env.PATH, ...env } })
  const running = {
    stdout: '',
    stderr: '',
    exited: once(child, 'close').then(([code]) => code),
    isAlive: () => child.exitCode === null && child.signalCode === null,
    signal: (name) => child.kill(name),
    logs: () =>
      running.stderr
        .split('\n')
        .slice(0, -1)
        .flatMap((line) => (line.startsWith('{') ? JSON.parse(line) : [])),
  }
  for (const name of ['stdout', 'stderr']) child[name].setEncoding('utf8').on('data', (text) => (running[name] += text))
  return running
}

async function ownPostgres({ POSTGRES_USER, POSTGRES_PASSWORD, POSTGRES_DB }) {
  const [folder, port] = [scratchFolder(), await freePort()]
  const server = `postgresql://${POSTGRES_USER}:${encodeURIComponent(POSTGRES_PASSWORD)}@127.0.0.1:${port}`
  return {
    port,
    url: `${server}/${POSTGRES_DB}`,
    createDatabase: () => sql(`${server}/postgres`, `CREATE DATABASE ${POSTGRES_DB}`),
    start: () => startCluster(folder, POSTGRES_PASSWORD, port),
    stop: () => stopCluster(folder),
    /** PostgreSQL's immediate shutdown, after which it recovers as from a crash. */
    async crash() {
      process.kill(findRunningCluster(folder).pid, 'SIGQUIT')
      await until(() => !findRunningCluster(folder))
    },
  }
}

async function ownRedis() {
  const port = await freePort()
  let running
  return { port, start: async () => (running = await startRedis(port)), stop: () => running?.stop() }
}

export function useFleet({ backend = 'redis', apis, workers }) {
  const image = imageSettings()
  const launched = []
  const fleet = { apis: [], workers: [], postgres: undefined, redis: undefined, team: undefined, key: undefined }

  function forge(args, env) {
    launched.push(launch([packageFile('server', 'dist', 'forge.js'), ...args], env, scratchFolder()))
    return launched.at(-1)
  }

  /** Stands for one container, which can be started again. */
  async function container({ command, environment }) {
    const port = await freePort()
    const local = (text) =>
      text
        .replace('postgres:5432', `127.0.0.1:${fleet.postgres.port}`)
        .replace('redis:6379', `127.0.0.1:${fleet.redis?.port}`)
        .replace('0.0.0.0', '127.0.0.1')
        .replace(/(?<=^|:)4000\b/, port)
    const given = Object.entries({ ...image.env, ...environment }).filter(([, value]) => value !== null)
    const env = {
      ...Object.fromEntries(given.map(([name, value]) => [name, local(value)])),
      FORGE_DATA_DIR: scratchFolder(),
      ...(!fleet.redis && { FORGE_REDIS_URL: '' }),
    }
    const self = {
      url: `http://127.0.0.1:${port}`,
      process: undefined,
      async start() {
        self.process = forge(command.map(local), env)
        await until(() => /is ready/.test(self.process.stderr) || !self.process.isAlive())
        if (!self.process.isAlive()) throw new Error(self.process.stderr)
      },
      status: async (route) => (await fetch(self.url + route, { method: 'HEAD' }).catch(() => null))?.status,
      /** The exit code of the image's health check. */
      healthCheck: () => launch(image.healthCheck.slice(1).map(local), env).exited,
      /** As `docker compose exec` would run it. Gives what it printed. */
      async exec(...args) {
        const running = forge(args, env)
        if ((await running.exited) !== 0) throw new Error(running.stderr)
        return running.stdout.trim()
      },
    }
    return self
  }

  const all = () => [...fleet.apis, ...fleet.workers]

  beforeAll(async () => {
    const services = composeServices({
      ...newSecrets(),
      FORGE_ALLOW_TARGETS: '127.0.0.1',
      FORGE_LOG_LEVEL: 'debug',
    })
    fleet.postgres = await ownPostgres(services.postgres.environment)
    fleet.redis = backend === 'redis' ? await ownRedis() : undefined
    await Promise.all([fleet.postgres.start().then(fleet.postgres.createDatabase), fleet.redis?.start()])
    const several = (length, service) => Promise.all(Array.from({ length }, () => container(service)))
    fleet.apis = await several(apis, services.api)
    fleet.workers = await several(workers, services.worker)
    await Promise.all(all().map((each) => each.start()))

    const [first, last] = [fleet.apis[0], fleet.apis.at(-1)]
    const token = tokenIn(/http\S+\/set-up\S+/.exec(first.process.stderr)[0])
    const { accessToken } = await browserOf(last).setUp({ token, email: OPERATOR })
    const operator = apiClient(first.url, accessToken)
    const { organizations } = (await operator.raw('{ organizations { nodes { id } } }')).data
    const { id } = await operator.run(
      'mutation ($input: CreateProjectInput!) { createProject(input: $input) { id } }',
      {
        input: { organizationId: organizations.nodes[0].id, name: 'Support' },
      },
    )
    fleet.team = inProject(operator, id)
    fleet.key = await first.exec('key', 'create', '--project', 'support')
  }, 120_000)

  afterAll(async () => {
    await Promise.all(launched.map((running) => (running.signal('SIGKILL'), running.exited)))
    await Promise.all([fleet.postgres?.stop(), fleet.redis?.stop()])
  })

  return Object.assign(fleet, {
    all,
    /** What the workers that are running have logged about a job's lanes, oldest first. */
    leases: (id, message) =>
      fleet.workers
        .flatMap((worker) => worker.process.logs().map((line) => ({ ...line, worker })))
        .filter(({ msg, jobId }) => msg === message && id.endsWith(jobId))
        .sort((a, b) => a.time - b.time),
    /** `forge eval --json` from another machine. Resolves once the job has started. */
    async evalCommand(settings) {
      const env = { FORGE_URL: fleet.apis[0].url, FORGE_API_KEY: fleet.key, FORGE_DATA_DIR: scratchFolder() }
      const command = forge(['eval', forgeFile(settings), '--json'], env)
      await until(() => /Started \S+\n/.test(command.stderr) || !command.isAlive())
      const id = /Started (\S+)/.exec(command.stderr)?.[1]
      if (!id) throw new Error(command.stderr)
      return { id, command }
    },
  })
}
