// From metrics as they are written to metrics as they are stored.
import { badInput } from '@broks-forge/sdk/errors'
import { truncate } from '@broks-forge/sdk/format'
import { nameModule } from '@broks-forge/sdk/schema/code'
import { listHeaderNames } from '@broks-forge/sdk/schema/headers'
import type { Metric, MetricInput } from '@broks-forge/sdk/schema/metric'

const toValueLists = (when: NonNullable<MetricInput['when']>) =>
  Object.fromEntries(Object.entries(when).map(([column, values]) => [column, [...new Set([values].flat())].sort()]))

/** Leaves out its secrets, and each option that is off, so that a form and a file make the same version. */
export function pinMetric(input: MetricInput, label: string): Metric {
  if (input.onlyIfUsed && input.when)
    throw badInput(
      `The metric ${label} has both "Only for items with" (\`when\`) and "Only where a check uses it" (\`onlyIfUsed\`). Keep one of them.`,
      'metrics',
    )
  const shared = { label, when: input.when && toValueLists(input.when), onlyIfUsed: input.onlyIfUsed || undefined }
  if (input.type === 'CONTAINS')
    return { ...input, ...shared, all: input.all || undefined, verbatim: input.verbatim || undefined }
  if (input.type === 'EXACT_MATCH')
    return { ...input, ...shared, verbatim: input.verbatim || undefined, negate: input.negate || undefined }
  if (input.type === 'LLM_JUDGE' || input.type === 'SEMANTIC_SIMILARITY')
    return { ...input, ...shared, negate: input.negate || undefined }
  if (input.type === 'CODE') {
    const { codeHash } = input
    if (codeHash) return { ...input, ...shared, codeHash }
    throw badInput(`The metric ${label} needs its codeHash, which \`forge eval\` and the SDK send.`, 'metrics')
  }
  if (input.type !== 'CUSTOM') return { ...input, ...shared }
  const { headers, ...options } = input
  return { ...options, ...shared, headerNames: listHeaderNames(headers) }
}

/** A label for each: the one that it was `given`, or else its `fallback`, numbered where that is taken. */
export function assignLabels(entries: { given: string | undefined; fallback: string }[], noun: string) {
  const labels = entries.flatMap(({ given }) => given ?? [])
  const twice = labels.find((label, index) => labels.indexOf(label) !== index)
  if (twice) throw badInput(`Two ${noun} have the label "${twice}".`, 'metrics')
  const taken = new Set(labels)
  return entries.map(({ given, fallback }) => {
    let label = given ?? fallback
    for (let nth = 2; given === undefined && taken.has(label); nth++) label = `${fallback} ${nth}`
    taken.add(label)
    return label
  })
}

/** Gives each metric a label of its own, so that two of one type stay apart. */
export function pinMetrics(inputs: MetricInput[]) {
  const labels = assignLabels(
    inputs.map((input) => ({
      given: input.label,
      fallback: ('module' in input && input.module && truncate(nameModule(input.module), 90)) || input.type,
    })),
    'metrics',
  )
  return inputs.map((input, index) => pinMetric(input, labels[index] as string))
}
