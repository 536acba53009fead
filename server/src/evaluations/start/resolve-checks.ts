// Joins a dataset's checks to a job's profile, and holds each metric that applies to some items against those items.
import { badInput, ForgeError } from '@broks-forge/sdk/errors'
import { formatQuotedList } from '@broks-forge/sdk/format'
import type { Metric, MetricType, Profile } from '@broks-forge/sdk/schema/metric'
import type { Lookup } from '@broks-forge/sdk/template'
import type { Version } from '../../../generated/prisma/client.ts'
import {
  columnNames,
  createItemLookups,
  datasetContent,
  findVariableSource,
  listInheritedUses,
  type DatasetChecks,
  type DatasetContent,
} from '../../datasets/items/item.ts'
import { loadItemPages } from '../../datasets/items/stored-rows.ts'
import { createMetricSelector, listGeneralMetrics } from '../../metrics/applied-metrics.ts'
import type { WantedModel } from '../../metrics/profiles.ts'
import { listLabelsLimitedToUse, listUsedLabels } from '../../metrics/score-keys.ts'
import type { Scorer } from '../../metrics/scorer.ts'
import { createScorer } from '../../metrics/scorers.ts'
import type { Db } from '../../platform/database/database.ts'

type PinnedChecks = NonNullable<Profile['checks']>
type PinModel = (user: string, wanted: WantedModel) => Promise<{ provider: string; model: string }>

function pinKey({ label, turn, use, types }: DatasetChecks['keys'][number], metrics: Metric[], isDefault: boolean) {
  const labels = metrics.map((metric) => metric.label)
  const used = isDefault ? undefined : metrics.find((metric) => metric.label === use)
  if (use !== undefined && !used) {
    const offered = isDefault ? 'the job has no metrics of its own' : `the metrics are ${formatQuotedList(labels)}`
    throw badInput(
      `A check uses the metric "${use}" (\`use: ${use}\`), but ${offered}. Add a metric with that label.`,
      'metrics',
    )
  }
  if (label !== use && labels.includes(label)) {
    throw badInput(
      `A check and a ${isDefault ? 'default ' : ''}metric both have the label "${label}". Give one of them another${isDefault ? '' : ', or have the check use the metric (`use`)'}.`,
      'metrics',
    )
  }
  const provider = used && 'provider' in used ? used.provider : undefined
  return { label, type: used?.type ?? (types[0] as MetricType), turn, use, provider }
}

async function pinJudge({ parameters, ...wanted }: DatasetChecks['judges'][number], pinModel: PinModel) {
  const user = `The check ${wanted.label}`
  const pinned = await pinModel(user, wanted).catch((error: unknown) => {
    if (!(error instanceof ForgeError) || error.code !== 'NOT_FOUND') throw error
    throw badInput(`${user} cannot run. ${error.message}`, 'providers')
  })
  return { ...pinned, parameters, written: { provider: wanted.provider, model: wanted.model } }
}

const NO_CHECKS: DatasetChecks = { items: 0, keys: [], judges: [], variables: [] }

/** `isDefault` says that the metrics are the default ones. Undefined if the dataset has no bearing on the metrics. */
export async function pinChecks(
  content: DatasetContent,
  metrics: Metric[],
  isDefault: boolean,
  pinModel: PinModel,
): Promise<PinnedChecks | undefined> {
  const inherited = listInheritedUses(content).filter((use) => !isDefault && metrics.some(({ label }) => label === use))
  if (!content.checks && inherited.length === 0) return undefined
  const { checks = NO_CHECKS } = content
  const judges: PinnedChecks['judges'] = []
  for (const judge of checks.judges) judges.push(await pinJudge(judge, pinModel))
  return {
    keys: checks.keys.map((key) => {
      const judge = judges.find(({ written }) => written?.provider === key.provider)
      return { ...pinKey(key, metrics, isDefault), ...(judge && { provider: judge.provider }) }
    }),
    types: [...new Set(checks.keys.flatMap(({ types }) => types))],
    judges,
    variables: checks.variables,
    inheritedUses: inherited.length > 0 ? inherited : undefined,
    replacesDefaults: isDefault || undefined,
  }
}

/** Calls `visit` with each item that one of `metrics` applies to, until it has said of each that it has seen enough. */
async function visitItems(
  db: Db,
  dataset: Version,
  profile: Profile,
  metrics: Metric[],
  visit: (metric: Metric, sequence: number, lookUp: Lookup) => boolean,
) {
  const content = datasetContent(dataset)
  const [select, lookups] = [createMetricSelector(profile, content), createItemLookups(content, { withExpected: true })]
  const open = new Set(metrics)
  if (!select || open.size === 0) return
  for await (const page of loadItemPages(db, dataset)) {
    for (const item of page) {
      const lookUp = lookups(item)
      for (const { metric } of select(item, lookUp))
        if (metric && open.has(metric) && visit(metric, item.sequence, lookUp)) open.delete(metric)
      if (open.size === 0) return
    }
  }
}

/** The labels of the default metrics that every item's checks replace. Undefined if there is none. */
export async function findUnusedDefaults(db: Db, dataset: Version, profile: Profile) {
  const { checks, itemCount, expectedCount } = datasetContent(dataset)
  if (checks?.items !== itemCount) return undefined
  const unused = new Set(profile.metrics)
  const possible = profile.metrics.filter(({ type }) => type === 'EXACT_MATCH' && expectedCount > 0)
  // A copy, since a profile's keys are cached, and these are about to change.
  await visitItems(db, dataset, { ...profile }, possible, (metric) => unused.delete(metric))
  return [...unused].map(({ label }) => label)
}

function requireConditionColumns({ label, when = {} }: Metric, content: DatasetContent) {
  const unknown = Object.keys(when).find((column) => !findVariableSource(column, content))
  if (unknown === undefined) return
  throw badInput(
    `"Only for items with" (\`when\`) of the metric ${label} names "${unknown}", but the columns are ${formatQuotedList(columnNames(content))}.`,
    'metrics',
  )
}

function describeUnmetCondition({ label, when = {} }: Metric) {
  const wanted = Object.entries(when).map(([column, values]) => `${formatQuotedList(values)} in "${column}"`)
  return `The metric ${label} applies to no item: none has ${wanted.join(' and ')}. Values are compared as text, with their case.`
}

/** As `requireVariables` and `validateItem` do for a general metric, but over the items that each other one applies to. */
export async function requireItemsOfPartialMetrics(db: Db, dataset: Version, profile: Profile) {
  const content = datasetContent(dataset)
  const general = listGeneralMetrics(profile)
  const unnamed = listLabelsLimitedToUse(profile).filter((label) => !listUsedLabels(profile).includes(label))
  const partial = profile.metrics.filter((metric) => !general.includes(metric) && !unnamed.includes(metric.label))
  for (const metric of partial) requireConditionColumns(metric, content)
  const scorers = new Map(partial.map((metric) => [metric, createScorer(metric)]))
  const isExpected = (name: string) => findVariableSource(name, content)?.from === 'expected'
  const [unmatched, withoutExpected] = [new Set(partial), new Set(partial)]

  await visitItems(db, dataset, profile, partial, (metric, sequence, lookUp) => {
    const { needs = [], validateItem } = scorers.get(metric) as Scorer
    const user = `The metric ${metric.label}`
    const missing = needs.filter(({ name, optional }) => !optional && lookUp(name) === undefined)
    // An item with no expected value is left unscored, as it is by a general metric.
    const { name } = missing.find((need) => !isExpected(need.name)) ?? {}
    if (name !== undefined) {
      throw badInput(
        `${user} uses {{${name}}}, but item ${sequence} has no "${name}". Fill it in, or write {{${name}?}} if it may be blank.`,
        'metrics',
      )
    }
    const fault = validateItem?.(lookUp)
    if (fault) throw badInput(`${user} cannot check item ${sequence}: ${fault}.`, 'metrics')
    unmatched.delete(metric)
    if (missing.length === 0) withoutExpected.delete(metric)
    return missing.length === 0 && !validateItem && needs.every((need) => need.optional || isExpected(need.name))
  })

  for (const metric of unmatched) throw badInput(describeUnmetCondition(metric), 'metrics')
  for (const { label } of withoutExpected)
    throw badInput(`The metric ${label} needs an expected value, and no item that it applies to has one.`, 'metrics')
}
