// The derived reads through GraphQL, on an estate and on one a tenth its size.
import { buildEstate, ESTATE, TENTH, type Estate, type Sample } from './estate.ts'
import type { Shape } from './estate-rows.ts'
import { READS } from './record-reads.ts'
import { median, ratio, rounds, timed, withRig, type Rig, type Row } from './rig.ts'

/** As many as the smaller estate has agents, so that both give pages of one size. */
const PAGE = 20

const ms = (seconds: number) => `${Math.round(seconds * 1000)} ms`

const p95 = (values: number[]) => values.toSorted((a, b) => a - b)[Math.ceil(values.length * 0.95) - 1] ?? Number.NaN

export type Reads<Of = Sample> = Record<string, (sample: Of, first: number) => string>

function timerOf<Of>({ query, samples }: Estate<Of>, read: Reads<Of>[string]) {
  let round = 0
  return () => timed(() => query(read(samples[round++ % samples.length] as Of, PAGE)))
}

/** Each estate has a server and a database of its own, and they take turns. */
export const onBothEstates =
  <Of>(reads: Reads<Of>, times: number, build: (rig: Rig, shape: Shape) => Promise<Estate<Of>>) =>
  (rig: Rig) =>
    withRig(async (other) => {
      const [whole, tenth] = await Promise.all([build(rig, ESTATE), build(other, TENTH)])
      const rows: Row[] = []
      for (const [name, read] of Object.entries(reads)) {
        const [onWhole, onTenth] = [timerOf(whole, read), timerOf(tenth, read)]
        const pairs = (await rounds(times + 5, async () => [await onWhole(), await onTenth()] as const)).slice(5)
        const [large, small] = [pairs.map(([time]) => time), pairs.map(([, time]) => time)]
        rows.push([
          `${name}: p95; median`,
          `${ms(p95(large))}; ${ms(median(large))}`,
          `${ms(p95(small))}; ${ms(median(small))}`,
          ratio(p95(large) / p95(small), 2),
        ])
      }
      return rows
    })

export const record = onBothEstates(READS, 40, buildEstate)

const ONE_AGENT = { ...TENTH, agents: 1, prompts: 1, datasets: 1 }

const SHAPES: Record<string, (rig: Rig) => Promise<Estate>> = {
  'One dataset in all 10,000 jobs': (rig) => buildEstate(rig, { ...ESTATE, datasets: 1 }),
  'One agent with 5,000 versions and jobs': (rig) =>
    buildEstate(rig, { ...ONE_AGENT, agentVersions: 5000, jobs: 5000 }),
  'Tables never analyzed': (rig) => buildEstate(rig, ESTATE, { analyze: false }),
  '16 jobs of 100,000 runs': (rig) =>
    buildEstate(rig, { ...ONE_AGENT, agentVersions: 5, promptVersions: 2, jobs: 16, items: 100_000 }),
}

/** Lopsided estates. For each, the medians of its slowest reads. */
export async function recordShapes() {
  const rows: Row[] = []
  for (const [shape, build] of Object.entries(SHAPES))
    await withRig(async (rig) => {
      const estate = await build(rig)
      const times: [string, number][] = []
      for (const [name, read] of Object.entries(READS))
        times.push([name, median(await rounds(5, timerOf(estate, read)))])
      times.sort(([, a], [, b]) => b - a)
      for (const [name, time] of times.slice(0, 4)) rows.push([`${shape}. ${name}`, ms(time), '', ''])
      const quick = times.filter(([, time]) => time <= 0.1).length
      rows.push([`${shape}. Reads within 100 ms`, `${quick} of ${times.length}`, '', ''])
    })
  return rows
}
