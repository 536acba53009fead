// The built program, run as a user runs it.
import { execFileSync, spawn } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import fs from 'node:fs'
import path from 'node:path'
import { expect, inject, onTestFinished } from 'vitest'
import { readOrCreateSecrets, writeSecrets } from '../../src/app/embedded/data-folder.ts'
import { stopCluster } from '../../src/app/embedded/postgres.ts'
import { registerLocalServer } from '../../src/app/local-servers.ts'
import { readConfig } from '../../src/platform/config.ts'
import { packageFile } from '../../src/platform/package-root.ts'
import { createInstall, freePort, scratchFolder } from './infrastructure.ts'
import { echoItems, jsonl } from './mock-agent.ts'

/** How many of these a command prints depends on the machine's speed, so only its live `output` has them. */
const PROGRESS_LINES = /^[\d,]+\/[\d,]+ {2}.*\n/gm

function copyBlankFolder(dataDir) {
  execFileSync('cp', ['-Rp', inject('blankFolder'), dataDir])
  const [jwtSecret, encryptionKey] = [32, 32].map((bytes) => randomBytes(bytes).toString('base64'))
  writeSecrets(dataDir, { ...readOrCreateSecrets(dataDir), jwtSecret, encryptionKey })
}

/** A folder to work in, with a data folder of its own. What is started here ends with the test. */
export function workspace(settings = {}, program = packageFile('server', 'dist', 'forge.js')) {
  const folder = scratchFolder()
  const dataDir = path.join(folder, 'data')
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('FORGE_'))
  const env = { ...Object.fromEntries(inherited), FORGE_DATA_DIR: dataDir, ...settings }
  const children = []
  let hosted

  onTestFinished(async () => {
    const living = children.filter((child) => child.exitCode === null && child.signalCode === null)
    await Promise.all(living.map((child) => (child.kill('SIGKILL'), once(child, 'exit'))))
    await Promise.all([stopCluster(dataDir), hosted?.close()])
  })

  function node(args, extraEnv = {}) {
    const child = spawn(process.execPath, args, { cwd: folder, env: { ...env, ...extraEnv } })
    children.push(child)
    const output = { stdout: '', stderr: '' }
    for (const name of ['stdout', 'stderr'])
      child[name].setEncoding('utf8').on('data', (text) => (output[name] += text))
    const done = once(child, 'close').then(([code]) => ({
      code,
      stdout: output.stdout,
      stderr: output.stderr.replace(PROGRESS_LINES, ''),
      json: () => JSON.parse(output.stdout),
    }))
    return Object.assign(done, { child, output })
  }

  const forge = (args, extraEnv = {}) => node([program, ...args], extraEnv)

  async function startAndAwait(args, extraEnv) {
    const running = forge(args, extraEnv)
    await expect.poll(() => running.output.stderr, { timeout: 50_000 }).toMatch(/is ready/)
    return { child: running.child, output: running.output, exited: running.then((result) => result) }
  }

  function write(name, content) {
    fs.mkdirSync(path.dirname(path.join(folder, name)), { recursive: true })
    fs.writeFileSync(path.join(folder, name), content)
    return name
  }

  return {
    folder,
    dataDir,
    forge,
    node,
    write,
    /** Writes a forge.yaml and its dataset. */
    describe({ url, agent, items = echoItems(5), ...rest }, name = 'forge.yaml') {
      const dataset = { name: 'cases', file: write(`${name}.jsonl`, jsonl(items)) }
      return write(
        name,
        JSON.stringify({ project: 'support', agent: { name: 'bot', url, ...agent }, dataset, ...rest }),
      )
    },
    /** With `fromNothing`, the server makes its own cluster, as at a user's first start. */
    async serve({ port, args = [], env: extraEnv = {}, fromNothing = false } = {}) {
      if (!fromNothing && !env.FORGE_DATABASE_URL && !fs.existsSync(dataDir)) copyBlankFolder(dataDir)
      port ??= await freePort()
      const running = await startAndAwait(['serve', '--port', String(port), ...args], extraEnv)
      return { ...running, port, url: `http://127.0.0.1:${port}` }
    },
    /** As `serve`, for a test that is about the commands. A server in this process is warm, and needs no cluster. */
    async host() {
      // The browser's tests never load the server.
      const { startServer } = await import('../../src/app/server.ts')
      Object.assign(env, (await createInstall('postgres', { migrated: true })).env)
      const config = readConfig(env)
      const tuning = { drainMs: 200, minPauseMs: Infinity }
      hosted = await startServer(config, { port: 0, host: '127.0.0.1', worker: 'shared', tuning })
      const { url, token, instance } = hosted
      registerLocalServer(config, { url, token, instance })
      hosted.accept()
      return { url }
    },
    worker: () => startAndAwait(['worker'], {}),
    query: async (document, variables = {}) =>
      (await forge(['query', document, '--variables', JSON.stringify(variables)])).json(),
  }
}

/** A workspace that is past its first start, for a test that runs commands with no server and is about something else. */
export function usedWorkspace(settings = {}) {
  const space = workspace(settings)
  copyBlankFolder(space.dataDir)
  return space
}
