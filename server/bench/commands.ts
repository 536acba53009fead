// Every command that is a client, whole, on the large estate and on a project with one job.
import fs from 'node:fs'
import path from 'node:path'
import { buildEstate, ESTATE, type Sample } from './estate.ts'
import { median, rounds, seconds, withRig, type Rig, type Row } from './rig.ts'

const ROUNDS = 5

/** Each command with its arguments. `job` is a new one of 100 items, and `trouble` one from the project's past. */
const commandsFor = (job: string, trouble: string): Record<string, string[]> => ({
  '--version': [],
  query: ['{ viewer { name } }'],
  'key create': ['--project', 'bench'],
  eval: [],
  'eval --baseline active': ['--allow-missing-baseline', '--junit', 'junit.xml', '--markdown', 'summary.md'],
  compare: [job, job],
  export: [trouble, '--format', 'html'],
  rescore: [job],
  promote: [job],
  ask: ['What should I work on next?', '--project', 'bench'],
})

async function timesOn(rig: Rig, samples: Sample[]) {
  const { job } = await rig.evaluate(await rig.agent(), 100, 16)
  const times = new Map<string, number>()
  for (const [name, args] of Object.entries(commandsFor(job.id, samples[0]?.job ?? job.id))) {
    const runs = await rounds(ROUNDS, () => rig.forge([...name.split(' '), ...args], { mayFail: true }))
    times.set(name, median(runs.map((run) => run.seconds)))
  }
  return times
}

/** Without a server, a command starts PostgreSQL and a server of its own, and stops them. */
async function timesAlone(rig: Rig): Promise<Row[]> {
  const folder = fs.mkdtempSync(path.join(rig.folder, 'alone-'))
  fs.chmodSync(folder, 0o755)
  const forge = async (...args: string[]) =>
    (await rig.forge(args, { cwd: folder, env: { FORGE_DATA_DIR: path.join(folder, 'data') } })).seconds
  const times = {
    'forge init': await forge('init'),
    'forge query, with no server': median(await rounds(ROUNDS, () => forge('query', '{ viewer { name } }'))),
    'forge demo, with no server': await forge('demo'),
  }
  return Object.entries(times).map(([name, time]) => [name, seconds(time), '', ''])
}

export async function commands(rig: Rig): Promise<Row[]> {
  const large = await timesOn(rig, (await buildEstate(rig, ESTATE)).samples)
  const small = await withRig((other) => timesOn(other, []))
  const floor = median((await rounds(ROUNDS, () => rig.node(['--eval', '0']))).map((run) => run.seconds))
  return [
    ['Node, doing nothing', '', seconds(floor), ''],
    ...[...large].map(([name, time]): Row => [
      `forge ${name}`,
      seconds(time),
      `${seconds(small.get(name) ?? 0)}, small project`,
      '',
    ]),
    ...(await timesAlone(rig)),
  ]
}
