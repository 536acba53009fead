// Seeded simulations of `trials: auto`: a team's baseline and then a build, each deciding its rounds by the product's own code.
import { formatCount, formatPercent } from '@broks-forge/sdk/format'
import { DEFAULT_MARGIN, DEFAULT_MAX_TRIALS, type ComparisonRules } from '@broks-forge/sdk/schema/job'
import type { PairedCell } from '../src/evaluations/pairing/cells.ts'
import { computeEffect, WHOLE_JOBS } from '../src/evaluations/pairing/verdict.ts'
import { estimateTrialNoise } from '../src/evaluations/rounds/trial-noise.ts'
import { isTooThinForBaseline, isVerdictUnsettled } from '../src/evaluations/rounds/unsettled.ts'
import { AGENTS, seeded, type Random } from './simulations.ts'

/** Each draws an item: its chance to pass in the baseline, and in a build whose pass rate is lower by `drop`. */
const KINDS = {
  'noisy, 70%': AGENTS.noisy,
  'noisy, 85%': (_random, drop) => [0.85, 0.85 - drop],
  mixed: AGENTS.mixed,
  steady: AGENTS.steady,
  'steady, then flaky': (random, drop) => (random() < 0.8 ? [0.99, 0.99 - drop / 0.8] : [0.01, 0.01]),
} satisfies Record<string, (random: Random, drop: number) => [number, number]>

export const AGENT_KINDS = Object.keys(KINDS) as (keyof typeof KINDS)[]

export interface RoundScenario {
  items: number
  agent: keyof typeof KINDS
  drop: number
  /** 1 runs both jobs with a single trial. */
  maxTrials?: number
  /** In place of as many as the baseline picks. */
  baselineTrials?: number
  rules?: ComparisonRules
}

function toCells(before: number[], baselineTrials: number, after: number[], trials: number) {
  const cells = new Map<number, PairedCell>()
  before.forEach((was, item) => {
    const is = after[item] as number
    const cell = cells.get(was * 101 + is)
    if (cell) cell.items++
    else
      cells.set(was * 101 + is, {
        before: { passed: was, failed: baselineTrials - was, unscored: 0 },
        after: { passed: is, failed: trials - is, unscored: 0 },
        items: 1,
      })
  })
  return [...cells.values()]
}

function runRounds(random: Random, chances: number[], goesOn: (passes: number[], trials: number) => boolean) {
  let [passes, trials] = [chances.map(() => 0), 0]
  do passes = passes.map((passed, item) => passed + Number(random() < (chances[item] as number)))
  while (goesOn(passes, ++trials))
  return { passes, trials }
}

function runBuild(random: Random, scenario: RoundScenario) {
  const { items, agent, drop, maxTrials = DEFAULT_MAX_TRIALS, baselineTrials, rules = {} } = scenario
  const chances = Array.from({ length: items }, () => KINDS[agent](random, drop))
  const [ofBaseline, ofBuild] = [0, 1].map((side) => chances.map((pair) => pair[side])) as [number[], number[]]
  const baseline = runRounds(random, ofBaseline, (passes, trials) => {
    const noise = estimateTrialNoise(passes.map((passed) => ({ passed, failed: trials - passed, items: 1 })))
    if (baselineTrials) return trials < baselineTrials
    return trials < maxTrials && isTooThinForBaseline(noise, { trials, maxTrials }, DEFAULT_MARGIN)
  })
  const pair = (passes: number[], trials: number) => toCells(baseline.passes, baseline.trials, passes, trials)
  const build = runRounds(
    random,
    ofBuild,
    (passes, trials) =>
      trials < maxTrials && isVerdictUnsettled({ cells: pair(passes, trials) }, { trials, maxTrials }, rules),
  )
  const rounds = { trials: build.trials, maxTrials }
  const effect = computeEffect(pair(build.passes, build.trials), { ...WHOLE_JOBS, margin: DEFAULT_MARGIN, rounds })
  return { ...effect, trials: build.trials, baselineTrials: baseline.trials }
}

/** Shares of the builds, and mean numbers of trials. Each build has a baseline and items of its own. */
export function simulateRounds(scenario: RoundScenario, repetitions: number) {
  const { items, agent, drop, rules } = scenario
  const random = seeded(items * 1e6 + AGENT_KINDS.indexOf(agent) * 1e4 + drop * 1000)
  const builds = Array.from({ length: repetitions }, () => runBuild(random, scenario))
  const mean = (value: (build: (typeof builds)[number]) => number | boolean) =>
    builds.reduce((sum, build) => sum + Number(value(build)), 0) / repetitions
  return {
    blocked: mean(({ verdict, possibleDrop }) =>
      verdict === 'NO_CHANGE_DETECTED'
        ? rules?.strict === true && (possibleDrop ?? 1) >= DEFAULT_MARGIN
        : verdict !== 'IMPROVED',
    ),
    regressed: mean(({ verdict }) => verdict === 'REGRESSED'),
    covered: mean(({ deltaInterval: found }) => found !== null && found.low <= -drop && -drop <= found.high),
    trials: mean(({ trials }) => trials),
    baselineTrials: mean(({ baselineTrials }) => baselineTrials),
  }
}

export function printRoundSimulations(print: (cells: string[]) => void, repetitions = 4000) {
  const head = ['Items', 'Agent', 'Blocked: 1 trial', 'auto', 'Finds 15 points: 1 trial', 'auto', 'Trials: unchanged']
  head.push('worse', 'baseline', 'False alarms', 'Coverage')
  console.log(`${formatCount(repetitions)} builds in each scenario\n`)
  print(head)
  print(head.map(() => '---'))
  for (const items of [20, 50, 200])
    for (const agent of AGENT_KINDS) {
      const run = (drop: number, maxTrials: number) => simulateRounds({ items, agent, drop, maxTrials }, repetitions)
      const [same, worse] = [run(0, DEFAULT_MAX_TRIALS), run(0.15, DEFAULT_MAX_TRIALS)]
      print([
        String(items),
        agent,
        ...[run(0, 1).blocked, same.blocked, run(0.15, 1).regressed, worse.regressed].map(formatPercent),
        ...[same.trials, worse.trials, same.baselineTrials].map((trials) => trials.toFixed(2)),
        ...[same.regressed, Math.min(same.covered, worse.covered)].map(formatPercent),
      ])
    }
  console.log()
}
