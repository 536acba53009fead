// What the calls of a job would cost: by what an earlier job of the agent measured, or else by prices.
import { datasetContent } from '../../datasets/items/item.ts'
import { listModelUsers } from '../../metrics/profiles.ts'
import type { Db } from '../../platform/database/database.ts'
import { fingerprint } from '../../platform/fingerprint.ts'
import { computeCustomPrice, computeTablePrice } from '../../providers/prices.ts'
import type { Pins } from '../jobs/pins.ts'
import type { JobVersions } from '../start/resolve-pins.ts'
import type { Callee, CalleeUsage, CountedJob } from './count-calls.ts'
import { countEarlierCalls, loadEarlierJobs, type EarlierJob } from './earlier-jobs.ts'
import { areAlike, scaleCost, type RunSize } from './scale-cost.ts'

export const COST_BASES = {
  MEASURED: 'What like requests to the same models cost in an earlier job of this agent on this dataset.',
  SCALED: "An earlier job's cost, adjusted for a prompt, a rubric or a size of items that differs.",
  PRICES: "The provider's prices or Forge's table, and an estimate of the tokens.",
  NO_CALLS: 'All of its calls are reused.',
}

export interface Cost {
  usd: number
  basis: keyof typeof COST_BASES
  measuredIn?: string
}

type ModelUser = Pick<Callee, 'provider' | 'model'> & { parameters?: unknown }

const toPriceKey = (pins: Pins, users: ModelUser[]) =>
  fingerprint(
    users.map(({ provider = '', model, parameters }) => [
      provider,
      model,
      parameters,
      pins.providers?.[provider]?.prices,
    ]),
  )

const listGradingModels = ({ profile }: Pins) => [
  ...listModelUsers({ ...profile, simulator: undefined }),
  ...(profile.checks?.judges ?? []),
]

/** Null for one that is no provider's model, or whose prices are not known. */
async function priceCall(pins: Pins, { provider = '', model = '', calls, inputTokens, outputTokens }: CalleeUsage) {
  const pin = pins.providers?.[provider]
  if (!pin || calls === 0) return null
  const perCall = (tokens: number) => Math.ceil(tokens / calls)
  const tokens = { inputTokens: perCall(inputTokens), outputTokens: perCall(outputTokens), cachedTokens: null }
  return pin.prices ? computeCustomPrice(pin.prices, tokens) : computeTablePrice(model, tokens, pin.type)
}

async function computeRunSize(pins: Pins, usage: CalleeUsage): Promise<RunSize> {
  const [price, calls] = [await priceCall(pins, usage), usage.calls / usage.runs]
  return { calls, inputTokens: usage.inputTokens / usage.runs, usd: price === null ? null : price * calls }
}

const isGrader = ({ role }: Callee) => role === 'JUDGE' || role === 'EMBEDDING'

function listUsers(pins: Pins, callee: Callee): ModelUser[] {
  if (isGrader(callee)) return listGradingModels(pins)
  return callee.role === 'AGENT' ? [pins.agent] : [pins.profile.simulator ?? []].flat()
}

/** What the job spent on all the callees of this kind. */
const findSpent = ({ summary }: EarlierJob, callee: Callee) =>
  (isGrader(callee) ? summary.judgeCostUsd : callee.role === 'AGENT' ? summary.costUsd : summary.simulatorCostUsd) ?? 0

function countPaidRuns({ summary: { runsWithCost, endings, metrics } }: EarlierJob, { role, label }: Callee) {
  if (role === 'AGENT') return runsWithCost
  if (role === 'SIMULATOR') return (endings?.USER_STOPPED ?? 0) + (endings?.MAX_TURNS ?? 0)
  const counts = metrics.find((metric) => metric.label === label)
  return counts ? counts.passed + counts.failed : 0
}

/** Of one run. A job has one cost for all its judges and embeddings, which is shared out as their prices would share it. */
async function computeMeasuredUsd(job: EarlierJob, usage: CalleeUsage, all: CalleeUsage[]) {
  const sharers = isGrader(usage) ? all.filter(isGrader) : [usage]
  const weigh = async (each: CalleeUsage) =>
    sharers.length === 1 ? 1 : ((await priceCall(job.pins, each)) ?? Number.NaN)
  let weight = 0
  for (const each of sharers) weight += countPaidRuns(job, each) * (await weigh(each))
  return (findSpent(job, usage) * (await weigh(usage))) / weight
}

/** What tells a callee how to answer. Other words of the same length may still get longer answers. */
function findInstructions({ profile }: Pins, promptVersionId: string | null, { role, label }: Callee) {
  if (role === 'AGENT') return promptVersionId
  if (role === 'SIMULATOR') return profile.simulator?.instructions
  const metric = profile.metrics.find((each) => each.label === label)
  return metric && 'rubric' in metric ? metric.rubric : undefined
}

export async function createCostEstimator(db: Db, planned: CountedJob<JobVersions>) {
  const { subjects, pins } = planned
  const earlier = await loadEarlierJobs(db, planned)
  const counted = new Map<EarlierJob, CalleeUsage[][] | null>()
  // A file's tokens do not follow from its size.
  const hasFiles = datasetContent(subjects.dataset).files !== undefined

  async function findMeasured(usage: CalleeUsage, course: number): Promise<Cost | undefined> {
    const key = toPriceKey(pins, listUsers(pins, usage))
    const job = earlier.find(
      (each) =>
        findSpent(each, usage) > 0 &&
        countPaidRuns(each, usage) > 0 &&
        toPriceKey(each.pins, listUsers(each.pins, usage)) === key,
    )
    if (!job) return undefined
    if (!counted.has(job)) counted.set(job, await countEarlierCalls(db, job, planned))
    const all = counted.get(job)?.[course] ?? []
    const same = all.find(
      ({ role, label, model }) => role === usage.role && label === usage.label && model === usage.model,
    )
    if (!same) return undefined
    const measuredUsd = await computeMeasuredUsd(job, same, all)
    const [before, now] = [await computeRunSize(job.pins, same), await computeRunSize(pins, usage)]
    const isAlike = areAlike(before, now)
    const usd = isAlike ? measuredUsd : scaleCost(measuredUsd, before, now)
    if (usd === null || !Number.isFinite(usd)) return undefined
    const isToldAlike =
      findInstructions(job.pins, job.promptVersionId, usage) ===
      findInstructions(pins, subjects.prompt?.id ?? null, usage)
    return { usd: usd * usage.runs, basis: isAlike && isToldAlike ? 'MEASURED' : 'SCALED', measuredIn: job.id }
  }

  async function estimateCost(usage: CalleeUsage, course: number): Promise<Cost | null> {
    if (usage.calls === 0) return { usd: 0, basis: 'NO_CALLS' }
    if (usage.role === 'SCORER') return null
    const measured = await findMeasured(usage, course)
    if (measured) return measured
    const price = hasFiles && (usage.role === 'AGENT' || usage.role === 'JUDGE') ? null : await priceCall(pins, usage)
    return price === null ? null : { usd: price * usage.calls, basis: 'PRICES' }
  }

  /** In the order of `usages`. Null where it is not known. */
  return async (usages: CalleeUsage[], course: 'shortest' | 'longest') => {
    const costs = []
    for (const usage of usages) costs.push(await estimateCost(usage, course === 'shortest' ? 0 : 1))
    return costs
  }
}
