// A TypeScript function as the agent, and three as scorers.
import { once } from 'node:events'
import fs from 'node:fs'
import net, { type AddressInfo } from 'node:net'
import path from 'node:path'
import { formatCount } from '@broks-forge/sdk/format'
import { PEER_LIMIT_SECONDS, prepareEvalite, preparePromptfoo, SCORERS } from './code-peers.ts'
import { beside, median, rounds, seconds, type Job, type Rig, type Row } from './rig.ts'

const ROUNDS = 5
const CONCURRENCY = 16
const ONE_WAY_MS = 25
const AGENT_MS = 200

const RULES = [
  { type: 'EXACT_MATCH' },
  { type: 'CONTAINS', value: 'case' },
  { type: 'REGEX_MATCH', pattern: '^case-\\d+$' },
]
const CODE = Object.keys(SCORERS).map((name) => ({ type: 'CODE', module: `./score.ts#${name}` }))

/** Gives the function that times a whole `forge eval` of a new dataset. */
function prepareForge(rig: Rig, env: Record<string, string>) {
  const write = (name: string, text: string) => fs.writeFileSync(path.join(rig.folder, name), text)
  write(
    'agent.ts',
    `export default async (input: string) => input
    export const slow = (input: string) => new Promise((answer) => setTimeout(answer, ${AGENT_MS}, input))`,
  )
  const scorers = Object.entries(SCORERS).map(
    ([name, test]) => `export const ${name} = ({ output, expected }: Record<string, string>) => ${test}`,
  )
  write('score.ts', scorers.join('\n'))
  return async (items: number, agent: object, metrics: object[] = CODE) => {
    const file = { project: 'bench', agent: { name: 'echo', ...agent }, dataset: rig.writeItems(items), metrics }
    write('forge.yaml', JSON.stringify({ ...file, concurrency: CONCURRENCY }))
    const result = await rig.forge(['eval', '--json'], { env })
    if ((JSON.parse(result.stdout) as Job).summary.passed < items) throw new Error('Some items did not pass')
    return result.seconds
  }
}

/** With no server running. The tools take turns, after a first run each that makes its database. */
export async function* code(rig: Rig): AsyncIterable<Row> {
  const forge = prepareForge(rig, { FORGE_DATA_DIR: path.join(rig.folder, 'alone') })
  const [local, url] = [{ module: './agent.ts' }, await rig.agent()]
  const tools = Object.entries({
    Forge: (items: number) => forge(items, local),
    Evalite: prepareEvalite(rig.folder),
    promptfoo: preparePromptfoo(rig.folder),
    'Forge, agent over HTTP': (items: number) => forge(items, { url }),
    'Forge, agent over HTTP and built-in metrics': (items: number) => forge(items, { url }, RULES),
    'Forge, built-in metrics': (items: number) => forge(items, local, RULES),
  }).flatMap(([name, run]) => (run ? { name, run } : []))
  for (const { run } of tools) await run(1)

  for (const items of [100, 1000, 10_000]) {
    const times = tools.map((): number[] => [])
    for (let round = 0; round < ROUNDS; round++)
      for (const [index, { run }] of tools.entries())
        // A tool that takes long is timed once.
        if (!times[index]?.some((time) => time > 20)) times[index]?.push(await run(items))
    const [own = 0, ...others] = times.map(median)
    for (const [index, time] of others.entries()) {
      const took = Number.isFinite(time) ? seconds(time) : `Unfinished at ${PEER_LIMIT_SECONDS} s`
      const result = Number.isFinite(time) ? `${(own / time).toFixed(2)}× its time` : ''
      yield [`${formatCount(items)} items`, seconds(own), `${took}, ${tools[index + 1]?.name}`, result]
    }
  }
}

function forwardLate(from: net.Socket, to: net.Socket) {
  from.on('data', (bytes) => setTimeout(() => to.write(bytes), ONE_WAY_MS))
  from.on('close', () => setTimeout(() => to.destroy(), ONE_WAY_MS))
  from.on('error', () => {})
}

/** The server is 50 ms of round trip away. */
export async function remoteRunner(rig: Rig): Promise<Row[]> {
  const items = 2000
  const distance = net.createServer({ noDelay: true }, (client) => {
    const server = net.connect({ host: '127.0.0.1', port: Number(new URL(rig.setUpLink).port), noDelay: true })
    forwardLate(client, server)
    forwardLate(server, client)
  })
  await once(distance.listen(0, '127.0.0.1'), 'listening')
  await rig.evaluate(await rig.agent(), 1, 1)
  const forge = prepareForge(rig, {
    FORGE_URL: `http://127.0.0.1:${(distance.address() as AddressInfo).port}`,
    FORGE_API_KEY: (await rig.forge(['key', 'create', '--project', 'bench'])).stdout.trim(),
  })
  const loop = `let left = ${items}
    const work = async () => { while (left-- > 0) await new Promise((answer) => setTimeout(answer, ${AGENT_MS})) }
    for (let slot = 0; slot < ${CONCURRENCY}; slot++) work()`
  const results = await rounds(3, async () => ({
    forge: await forge(items, { module: './agent.ts#slow' }),
    floor: (await rig.node(['--eval', loop])).seconds,
  }))
  distance.close()
  return [beside(`${formatCount(items)} items of a ${AGENT_MS} ms function, 50 ms away`, results, 'a bare loop', 1.5)]
}
