// Seeded simulations of the comparison: made-up agents whose true difference is known, judged by the product's own code.
import { formatCount, formatPercent } from '@broks-forge/sdk/format'
import { DEFAULT_MARGIN } from '@broks-forge/sdk/schema/job'
import { computeEffect } from '../src/evaluations/pairing/verdict.ts'
import type { PairedCell } from '../src/evaluations/pairing/cells.ts'
import { createDropDetector } from '../src/statistics/sequential-test.ts'

export type Random = () => number

/** Mulberry32. */
export function seeded(seed: number): Random {
  return () => {
    seed = (seed + 0x6d2b79f5) | 0
    let bits = Math.imul(seed ^ (seed >>> 15), seed | 1)
    bits ^= bits + Math.imul(bits ^ (bits >>> 7), bits | 61)
    return ((bits ^ (bits >>> 14)) >>> 0) / 2 ** 32
  }
}

/** Each draws an item: its chance to pass in the baseline, and in a candidate whose pass rate is lower by `drop`. */
export const AGENTS = {
  steady(random, drop) {
    const place = random()
    return [place < 0.8 ? 0.99 : 0.01, place < 0.8 - drop / 0.98 ? 0.99 : 0.01]
  },
  noisy: (_random, drop) => [0.7, 0.7 - drop],
  mixed(random, drop) {
    const chance = Math.sqrt(random())
    return [chance, chance * (1 - 1.5 * drop)]
  },
} satisfies Record<string, (random: Random, drop: number) => [number, number]>

export interface Scenario {
  items: number
  trials: number
  agent: keyof typeof AGENTS
  drop: number
}

const SIZES = [20, 50, 200, 1000].flatMap((items) => [1, 5].map((trials) => ({ items, trials })))

export const scenarios = (drops: number[]): Scenario[] =>
  SIZES.flatMap((size) =>
    (Object.keys(AGENTS) as Scenario['agent'][]).flatMap((agent) => drops.map((drop) => ({ ...size, agent, drop }))),
  )

/** The trials that an item passed in the baseline and in the candidate. */
type Pair = [number, number]

function judge(pairs: Pair[], trials: number, stoppedEarly: boolean) {
  const trialsOf = (passed: number) => ({ passed, failed: trials - passed, unscored: 0 })
  const cells = new Map<number, PairedCell>()
  for (const [before, after] of pairs) {
    const key = before * (trials + 1) + after
    const cell = cells.get(key)
    if (cell) cell.items++
    else cells.set(key, { before: trialsOf(before), after: trialsOf(after), items: 1 })
  }
  return computeEffect([...cells.values()], {
    margin: DEFAULT_MARGIN,
    isComparable: true,
    isFinished: true,
    stoppedEarly,
  })
}

/** The number of items after which a job that fails fast stops, or 0. */
function stopOf(pairs: Pair[], trials: number) {
  const showsDrop = createDropDetector()
  return pairs.findIndex(([before, after]) => showsDrop((after - before) / trials)) + 1
}

/** Shares of the jobs. Those under `failFast` count an early stop, and the final test where there was none. */
export function simulate(scenario: Scenario, repetitions: number) {
  const { items, trials, agent, drop } = scenario
  const random = seeded(items * 1e6 + trials * 1e5 + Object.keys(AGENTS).indexOf(agent) * 1e4 + drop * 1000)
  function passes(chance: number) {
    let passed = 0
    for (let trial = 0; trial < trials; trial++) if (random() < chance) passed++
    return passed
  }
  const [whole, failFast] = [
    { regressed: 0, covered: 0 },
    { regressed: 0, covered: 0 },
  ]
  function add(shares: typeof whole, { verdict, deltaInterval: interval }: ReturnType<typeof judge>) {
    if (verdict === 'REGRESSED') shares.regressed += 1 / repetitions
    if (interval && interval.low <= -drop && -drop <= interval.high) shares.covered += 1 / repetitions
  }
  for (let repetition = 0; repetition < repetitions; repetition++) {
    const pairs = Array.from({ length: items }, (): Pair => {
      const [before, after] = AGENTS[agent](random, drop)
      return [passes(before), passes(after)]
    })
    const [effect, stop] = [judge(pairs, trials, false), stopOf(pairs, trials)]
    add(whole, effect)
    add(failFast, stop > 0 ? judge(pairs.slice(0, stop), trials, true) : effect)
  }
  return { ...scenario, whole, failFast }
}

/** Over random orders of 1,319 items of which 360 got worse and 76 better, a drop of 21.5 points. */
export function itemsToStop(repetitions: number) {
  const random = seeded(1319)
  const pairs = Array.from({ length: 1319 }, (_, item): Pair => (item < 360 ? [1, 0] : item < 436 ? [0, 1] : [1, 1]))
  const stops = Array.from({ length: repetitions }, () => {
    const order = pairs.map((pair) => ({ pair, place: random() })).sort((a, b) => a.place - b.place)
    const shuffled = order.map(({ pair }) => pair)
    return stopOf(shuffled, 1) || pairs.length
  }).sort((a, b) => a - b)
  const at = (share: number) => stops[Math.floor(share * (repetitions - 1))] as number
  return { median: at(0.5), p90: at(0.9), most: at(1) }
}

export const mean = (values: number[]) => values.reduce((sum, value) => sum + value, 0) / values.length

export function printSimulations(print: (cells: string[]) => void, repetitions = 2000) {
  const drops = [0, 0.02, 0.05, 0.1, 0.2]
  const all = scenarios(drops).map((scenario) => simulate(scenario, repetitions))
  const range = (shares: number[]) => [Math.min(...shares), Math.max(...shares)].map((share) => Math.round(share * 100))
  const head = [
    'Items',
    'Trials',
    'False alarms',
    'Failing fast',
    'Finds 5 points',
    '10 points',
    '20 points',
    'Coverage',
  ]
  console.log(`${formatCount(repetitions)} pairs of jobs in each of ${all.length} scenarios\n`)
  print(head)
  print(head.map(() => '---'))
  for (const { items, trials } of SIZES) {
    const rows = all.filter((row) => row.items === items && row.trials === trials)
    const regressed = (drop: number, mode: 'whole' | 'failFast' = 'whole') =>
      rows.filter((row) => row.drop === drop).map((row) => row[mode].regressed)
    print([
      formatCount(items),
      String(trials),
      formatPercent(Math.max(...regressed(0))),
      formatPercent(Math.max(...regressed(0, 'failFast'))),
      ...drops.slice(2).map((drop) => `${[...new Set(range(regressed(drop)))].join('–')}%`),
      formatPercent(Math.min(...rows.map(({ whole }) => whole.covered))),
    ])
  }
  console.log()
  for (const mode of ['whole', 'failFast'] as const) {
    const covered = all.map((row) => row[mode].covered)
    console.log(
      `Coverage, ${mode}: ${formatPercent(mean(covered))} on average, ${formatPercent(Math.min(...covered))} at least`,
    )
  }
  const { median, p90, most } = itemsToStop(repetitions)
  console.log(`Items to stop on a drop of 21.5 points: median ${median}, 90th percentile ${p90}, most ${most}\n`)
}
