// What the calls of a job would cost: by what an earlier job of the agent measured, or else by prices.
import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import { datasetContent } from '../../datasets/items/item.ts'
import { listModelUsers } from '../../metrics/profiles.ts'
import type { Db } from '../../platform/database/database.ts'
import { fingerprint } from '../../platform/fingerprint.ts'
import { computeCustomPrice, computeTablePrice } from '../../providers/prices.ts'
import { parsePins, type Pins } from '../jobs/pins.ts'
import type { JobVersions } from '../start/resolve-pins.ts'
import { parseSummary, type Summary } from '../summaries/summary.ts'
import type { Callee, CalleeUsage } from './count-calls.ts'

export const COST_BASES = {
  MEASURED: 'What the same models cost in an earlier job of this agent on this dataset.',
  PRICES: "The provider's prices or Forge's table, and an estimate of the tokens.",
  NO_CALLS: 'All of its calls are reused.',
}

export interface Cost {
  usd: number
  basis: keyof typeof COST_BASES
  measuredIn?: string
}

const EARLIER_JOBS = 20

type EarlierJob = Pick<EvaluationJob, 'id'> & { pins: Pins; summary: Summary }

/** Those that made all their own calls. One with the same prompt comes first, and then the newest. */
async function loadEarlierJobs(db: Db, { agent, dataset, prompt }: JobVersions) {
  const jobs = await db.evaluationJob.findMany({
    where: {
      agentId: agent.artifactId,
      datasetVersion: { artifactId: dataset.artifactId },
      completedAt: { not: null },
      sourceId: null,
      spentUsd: { gt: 0 },
    },
    select: { id: true, pins: true, summary: true, promptVersionId: true },
    orderBy: { id: 'desc' },
    take: EARLIER_JOBS,
  })
  const differs = ({ promptVersionId }: (typeof jobs)[number]) => Number(promptVersionId !== (prompt?.id ?? null))
  return jobs
    .sort((a, b) => differs(a) - differs(b))
    .flatMap((job): EarlierJob | [] => {
      const summary = parseSummary(job)
      return summary ? { id: job.id, pins: parsePins(job), summary } : []
    })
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

export async function createCostEstimator(db: Db, subjects: JobVersions, pins: Pins) {
  const earlier = await loadEarlierJobs(db, subjects)
  // A file's tokens do not follow from its size.
  const hasFiles = datasetContent(subjects.dataset).files !== undefined

  function measure(listUsers: (of: Pins) => ModelUser[], computeUsd: (summary: Summary) => number): Cost | undefined {
    const key = toPriceKey(pins, listUsers(pins))
    for (const job of earlier) {
      const usd = toPriceKey(job.pins, listUsers(job.pins)) === key ? computeUsd(job.summary) : 0
      if (usd > 0 && Number.isFinite(usd)) return { usd, basis: 'MEASURED', measuredIn: job.id }
    }
    return undefined
  }

  /** In the order of `usages`. Null where it is not known. */
  return async (usages: CalleeUsage[]): Promise<(Cost | null)[]> => {
    const prices = new Map<CalleeUsage, number | null>()
    for (const usage of usages) prices.set(usage, await priceCall(pins, usage))
    const graders = usages.filter(({ label, provider }) => label !== undefined && provider !== undefined)

    /** A job has one cost for all its judges and embeddings, which is shared out as their prices would share it. */
    function measureGrader(usage: CalleeUsage) {
      const weigh = (grader: CalleeUsage) => (graders.length === 1 ? 1 : (prices.get(grader) ?? Number.NaN))
      return measure(listGradingModels, ({ judgeCostUsd, metrics }) => {
        const countGrades = ({ label }: Callee) => {
          const counts = metrics.find((metric) => metric.label === label)
          return counts ? counts.passed + counts.failed : Number.NaN
        }
        const weight = graders.reduce((sum, grader) => sum + countGrades(grader) * weigh(grader), 0)
        return ((judgeCostUsd ?? 0) * weigh(usage) * usage.calls) / weight
      })
    }

    function findMeasured(usage: CalleeUsage) {
      if (usage.role === 'AGENT')
        return measure(
          ({ agent }) => [agent],
          ({ costUsd, runsWithCost }) => ((costUsd ?? 0) * usage.runs) / runsWithCost,
        )
      if (usage.role !== 'SIMULATOR') return graders.includes(usage) ? measureGrader(usage) : undefined
      return measure(
        ({ profile }) => (profile.simulator ? [profile.simulator] : []),
        ({ simulatorCostUsd, endings }) =>
          ((simulatorCostUsd ?? 0) * usage.runs) / ((endings?.USER_STOPPED ?? 0) + (endings?.MAX_TURNS ?? 0)),
      )
    }

    return usages.map((usage) => {
      if (usage.calls === 0) return { usd: 0, basis: 'NO_CALLS' }
      const price = hasFiles && (usage.role === 'AGENT' || usage.role === 'JUDGE') ? null : prices.get(usage)
      return findMeasured(usage) ?? (price == null ? null : { usd: price * usage.calls, basis: 'PRICES' })
    })
  }
}
