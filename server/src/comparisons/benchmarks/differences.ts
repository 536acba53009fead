// In what a benchmark's entries differ, which names them and says whether the axis is all that varies.
import type { BenchmarkAxis } from '../../../generated/prisma/client.ts'
import { pinChanges, pinName, versionName, type Pin, type PinChange, type Setup } from '../../evaluations/setup.ts'
import { groupBy } from '../../platform/loaders.ts'

/** The first is the axis itself. An agent brings its own model. */
const EXPECTED: Record<BenchmarkAxis, [Pin, ...Pin[]]> = {
  AGENT: ['AGENT', 'MODEL'],
  VERSION: ['AGENT', 'MODEL'],
  PROMPT: ['PROMPT'],
  MODEL: ['MODEL'],
  DATASET: ['DATASET'],
  PROFILE: ['PROFILE'],
}

/** Agents that are no more than a provider and a model differ in these when their models do. */
const OF_A_PROVIDER = ['name', 'label', 'provider', 'url', 'gitCommit']

function isBesideAxis(axis: BenchmarkAxis, first: Setup, other: Setup, { pin, fields }: PinChange) {
  if (pin === 'AGENT' && axis === 'VERSION') return first.agent.name !== other.agent.name
  if (pin === 'AGENT' && axis === 'MODEL' && first.agent.settings.provider && other.agent.settings.provider)
    return fields.some(({ path }) => !OF_A_PROVIDER.includes(path))
  return !EXPECTED[axis].includes(pin)
}

/** An agent brings its own model only while each of its versions was run with one. */
const overridesModel = (setups: Setup[]) =>
  [...groupBy(setups, ({ agent }) => versionName(agent)).values()].some(
    (runs) => new Set(runs.map(({ model }) => model)).size > 1,
  )

const nameOf = (setup: Setup, pin: Pin) =>
  pin === 'TRIALS' ? `trials: ${setup.trials}` : (pinName(setup, pin) ?? `no ${pin.toLowerCase()}`)

/** Numbers the labels that occur more than once, as those of repeated jobs do. */
function toldApart(labels: string[]) {
  const among = (label: string, some: string[]) => some.filter((other) => other === label).length
  return labels.map((label, index) =>
    among(label, labels) > 1 ? `${label} · job ${among(label, labels.slice(0, index + 1))}` : label,
  )
}

export function differencesAmong(axis: BenchmarkAxis, setups: Setup[]) {
  const [first, ...others] = setups
  const beside = others.flatMap((other) =>
    pinChanges(first as Setup, other).filter((change) => isBesideAxis(axis, first as Setup, other, change)),
  )
  const pins = beside.map(({ pin }) => pin)
  if (EXPECTED[axis][0] === 'AGENT' && overridesModel(setups)) pins.push('MODEL')
  const alsoDiffersIn = [...new Set(pins)]
  const naming = [...new Set([EXPECTED[axis][0], ...alsoDiffersIn])]
  const labels = setups.map((setup) => naming.map((pin) => nameOf(setup, pin)).join(' · '))
  return { alsoDiffersIn, labels: toldApart(labels) }
}
