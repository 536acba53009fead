// The whole `forge eval`, beside a bare HTTP loop and beside promptfoo.
import path from 'node:path'
import { formatCount } from '@broks-forge/sdk/format'
import { limiter, MANNERS } from './agents.ts'
import { openPromptfoo, type Task } from './promptfoo.ts'
import { median, ratio, rounds, seconds, type Rig, type Row } from './rig.ts'

export async function bareLoop(rig: Rig, url: string, calls: number, concurrency: number) {
  const program = path.join(import.meta.dirname, 'bare-loop.mjs')
  return (await rig.node([program, url, String(calls), String(concurrency)])).seconds
}

type Job = Pick<Task, 'manner' | 'items' | 'concurrency'>

async function besideBareLoop(rig: Rig, { manner, items, concurrency }: Job) {
  const url = await rig.agent(MANNERS[manner])
  const results = await rounds(5, async () => ({
    floor: await bareLoop(rig, url, items, concurrency),
    ...(await rig.evaluate(url, items, concurrency)),
  }))
  const of = (pick: (result: (typeof results)[number]) => number) => median(results.map(pick))
  const took = of((result) => result.seconds)
  return {
    took,
    times: [seconds(took), `${seconds(of((result) => result.floor))}, bare loop`] as const,
    ratio: of((result) => result.seconds / result.floor),
    p50: of((result) => result.job.summary.latencyMs.p50),
  }
}

/** No row where promptfoo is not installed. */
async function besidePromptfoo(rig: Rig, job: Job, took: number): Promise<Row[]> {
  const promptfoo = openPromptfoo(rig.folder)
  if (!promptfoo) return []
  // Its first run makes its database, which Forge's server has also done before it is timed.
  await promptfoo({ ...job, items: 1 })
  const theirs = await promptfoo(job)
  const said = `${formatCount(theirs.passed)} passed, median latency ${theirs.latencyMs} ms`
  const gain = `${(theirs.seconds / took).toFixed(1)}× as fast`
  return [['The same in promptfoo', seconds(took), `${seconds(theirs.seconds)}, ${said}`, gain]]
}

export async function instant(rig: Rig): Promise<Row[]> {
  const job: Job = { manner: 'instant', items: 10_000, concurrency: 64 }
  const result = await besideBareLoop(rig, job)
  return [['10,000 items, instant agent, concurrency 64', ...result.times, ratio(result.ratio, 5)]]
}

export async function slow(rig: Rig): Promise<Row[]> {
  const job: Job = { manner: 'slow', items: 2000, concurrency: 256 }
  const result = await besideBareLoop(rig, job)
  return [
    ['2,000 items, 200 ms agent, concurrency 256', ...result.times, ratio(result.ratio, 1.5)],
    ...(await besidePromptfoo(rig, job, result.took)),
    ['Median latency reported in that job', `${result.p50} ms`, '200 ms', ratio(result.p50 / 200, 1.1)],
  ]
}

export async function limited(rig: Rig): Promise<Row[]> {
  const job: Job = { manner: 'limited', items: 1000, concurrency: 16 }
  let refused = 0
  const { seconds: took } = await rig.evaluate(await rig.agent(limiter(() => refused++)), job.items, job.concurrency)
  return [
    ['1,000 items, agent allows 50 a second', `${seconds(took)}, ${refused} refused`, '20 s', ratio(took / 20, 1.25)],
    ...(await besidePromptfoo(rig, job, took)),
  ]
}

const memoryAt =
  (items: number) =>
  async (rig: Rig): Promise<Row[]> => {
    const url = await rig.agent()
    let took = 0
    const peak = await rig.peakMegabytes(async () => (took = (await rig.evaluate(url, items, 64)).seconds))
    return [
      [
        `${formatCount(items)} items: peak memory of server and worker`,
        `${peak} MB, ${seconds(took)}`,
        '',
        'target under 400 MB',
      ],
    ]
  }

export const large = memoryAt(100_000)
export const huge = memoryAt(1_000_000)
