// In what a benchmark's entries differ, which names them and says whether the axis is all that varies.
import type { BenchmarkAxis } from '../../../generated/prisma/client.ts'
import { pinChanges, pinName, type Pin, type PinChange, type Setup } from '../../evaluations/setup.ts'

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

export function differencesAmong(axis: BenchmarkAxis, setups: Setup[]) {
  const [first, ...others] = setups
  const beside = others.flatMap((other) =>
    pinChanges(first as Setup, other).filter((change) => isBesideAxis(axis, first as Setup, other, change)),
  )
  const alsoDiffersIn = [...new Set(beside.map(({ pin }) => pin))]
  const naming = [...new Set([EXPECTED[axis][0], ...alsoDiffersIn])]
  const nameOf = (setup: Setup, pin: Pin) =>
    pin === 'TRIALS' ? `trials: ${setup.trials}` : (pinName(setup, pin) ?? `no ${pin.toLowerCase()}`)
  return { alsoDiffersIn, labels: setups.map((setup) => naming.map((pin) => nameOf(setup, pin)).join(' · ')) }
}
