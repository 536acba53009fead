import path from 'node:path'
import { count } from '../src/platform/text.ts'
import { median, ratio, rounds, seconds, type Rig, type Row } from './rig.ts'

const BARE_LOOP = path.join(import.meta.dirname, 'bare-loop.mjs')

async function besideBareLoop(rig: Rig, url: string, items: number, concurrency: number) {
  const results = await rounds(3, async () => ({
    floor: (await rig.node([BARE_LOOP, url, String(items), String(concurrency)])).seconds,
    ...(await rig.evaluate(url, items, concurrency)),
  }))
  const of = (pick: (result: (typeof results)[number]) => number) => median(results.map(pick))
  return {
    times: [seconds(of((result) => result.seconds)), `${seconds(of((result) => result.floor))}, bare loop`] as const,
    ratio: of((result) => result.seconds / result.floor),
    p50: of((result) => result.job.summary.latencyMs.p50),
  }
}

export async function instant(rig: Rig): Promise<Row[]> {
  const result = await besideBareLoop(rig, await rig.agent(), 10_000, 64)
  return [['10,000 items, instant agent, concurrency 64', ...result.times, ratio(result.ratio, 5)]]
}

export async function slow(rig: Rig): Promise<Row[]> {
  const result = await besideBareLoop(rig, await rig.agent((respond) => setTimeout(respond, 200)), 2000, 256)
  return [
    ['2,000 items, 200 ms agent, concurrency 256', ...result.times, ratio(result.ratio, 1.5)],
    ['Median latency reported in that job', `${result.p50} ms`, '200 ms', ratio(result.p50 / 200, 1.1)],
  ]
}

export async function limited(rig: Rig): Promise<Row[]> {
  const window = { second: 0, calls: 0 }
  let refused = 0
  const url = await rig.agent((respond, response) => {
    const second = Math.floor(performance.now() / 1000)
    if (second !== window.second) Object.assign(window, { second, calls: 0 })
    if (++window.calls <= 50) return respond()
    refused++
    response.writeHead(429, { 'retry-after': '1' }).end()
  })
  const result = await rig.evaluate(url, 1000, 16)
  return [
    [
      '1,000 items, agent allows 50 a second',
      `${seconds(result.seconds)}, ${refused} refused`,
      '20 s',
      ratio(result.seconds / 20, 1.25),
    ],
  ]
}

export async function single(rig: Rig): Promise<Row[]> {
  const result = await besideBareLoop(rig, await rig.agent(), 1, 1)
  return [['One item, server running', ...result.times, '']]
}

const memoryAt =
  (items: number) =>
  async (rig: Rig): Promise<Row[]> => {
    const url = await rig.agent()
    let took = 0
    const peak = await rig.peakMegabytes(async () => (took = (await rig.evaluate(url, items, 64)).seconds))
    return [
      [
        `${count(items)} items: peak memory of server and worker`,
        `${peak} MB, ${seconds(took)}`,
        '',
        'target under 400 MB',
      ],
    ]
  }

export const large = memoryAt(100_000)
export const huge = memoryAt(1_000_000)
