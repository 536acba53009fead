// In what a benchmark's entries differ, which names them and says whether the axis is all that varies.
import type { BenchmarkAxis } from '../../../generated/prisma/client.ts'
import {
  diffPins,
  formatPin,
  formatSetupVersion,
  type Pin,
  type PinChange,
  type JobSetup,
} from '../../evaluations/baselines/job-setup.ts'
import { groupBy } from '../../platform/graphql/loaders.ts'

/** The first is the axis itself. An agent brings its own model. */
const PINS_BY_AXIS: Record<BenchmarkAxis, [Pin, ...Pin[]]> = {
  AGENT: ['AGENT', 'MODEL'],
  VERSION: ['AGENT', 'MODEL'],
  PROMPT: ['PROMPT'],
  MODEL: ['MODEL'],
  DATASET: ['DATASET'],
  PROFILE: ['PROFILE'],
}

/** Agents that are no more than a provider and a model differ in these when their models do. */
const PROVIDER_FIELDS = ['name', 'label', 'provider', 'url', 'gitCommit']

function isOffAxis(axis: BenchmarkAxis, first: JobSetup, other: JobSetup, { pin, fields }: PinChange) {
  if (pin === 'AGENT' && axis === 'VERSION') return first.agent.name !== other.agent.name
  if (pin === 'AGENT' && axis === 'MODEL' && first.agent.settings.provider && other.agent.settings.provider)
    return fields.some(({ path }) => !PROVIDER_FIELDS.includes(path))
  return !PINS_BY_AXIS[axis].includes(pin)
}

/** An agent brings its own model only while each of its versions was run with one. */
const overridesModel = (setups: JobSetup[]) =>
  [...groupBy(setups, ({ agent }) => formatSetupVersion(agent)).values()].some(
    (runs) => new Set(runs.map(({ model }) => model)).size > 1,
  )

function formatPinLabel(setup: JobSetup, pin: Pin, all: JobSetup[]) {
  if (pin === 'TRIALS') return `trials: ${formatPin(setup, pin)}`
  const name = formatPin(setup, pin) ?? `no ${pin.toLowerCase()}`
  const { provider } = setup.agent.settings
  const isServedTwice =
    pin === 'MODEL' && all.some(({ model, agent }) => model === setup.model && agent.settings.provider !== provider)
  return isServedTwice && typeof provider === 'string' ? `${name} (${provider})` : name
}

/** Numbers the labels that occur more than once, as those of repeated jobs do. */
function numberDuplicates(labels: string[]) {
  const among = (label: string, some: string[]) => some.filter((other) => other === label).length
  return labels.map((label, index) =>
    among(label, labels) > 1 ? `${label} · job ${among(label, labels.slice(0, index + 1))}` : label,
  )
}

export function findEntryDifferences(axis: BenchmarkAxis, setups: JobSetup[]) {
  const [first, ...others] = setups
  const beside = others.flatMap((other) =>
    diffPins(first as JobSetup, other).filter((change) => isOffAxis(axis, first as JobSetup, other, change)),
  )
  const pins = beside.map(({ pin }) => pin)
  if (PINS_BY_AXIS[axis][0] === 'AGENT' && overridesModel(setups)) pins.push('MODEL')
  const alsoDiffersIn = [...new Set(pins)]
  const naming = [...new Set([PINS_BY_AXIS[axis][0], ...alsoDiffersIn])]
  const labels = setups.map((setup) => naming.map((pin) => formatPinLabel(setup, pin, setups)).join(' · '))
  return { alsoDiffersIn, labels: numberDuplicates(labels) }
}
