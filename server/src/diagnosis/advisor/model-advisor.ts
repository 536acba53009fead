// Summaries pick which other models are worth a paired comparison, and only that comparison recommends one.
import { MEASURE_WORDS } from '@broks-forge/sdk/comparison-wording'
import { formatCount, formatDollars, formatList, formatPercent, formatPoints } from '@broks-forge/sdk/format'
import { DEFAULT_MARGIN } from '@broks-forge/sdk/schema/job'
import type { AmountChange } from '../../comparisons/amounts.ts'
import type { PairedCounts } from '../../evaluations/pairing/pairing.ts'
import type { Effect } from '../../evaluations/pairing/verdict.ts'
import { describeEffect } from '../../comparisons/wording.ts'
import { passRate } from '../../evaluations/summaries/rates.ts'
import { groupBy } from '../../platform/graphql/loaders.ts'
import type { Thresholds } from '../../platform/thresholds.ts'
import { ALPHA } from '../../statistics/paired-test.ts'
import { compact } from '../statements.ts'
import type { AgentFacts, JobFacts, RecentJob } from './facts.ts'
import { compareSeverity, listChangedPins, type Issue, type AdvisorResult } from './findings.ts'

export interface ModelPair {
  job: RecentJob
  rival: JobFacts
}

type Paired = Effect & { amounts: AmountChange[]; tally?: Pick<PairedCounts, 'withoutTexts'> }

/** `paired` is null where the request had compared as much as it may. */
export type ComparedModelPair = ModelPair & { paired: Paired | null }

const MAX_RIVALS = 3
const ROUNDING = 1e-9

function findComparableJobs({ jobs }: AgentFacts, { modelJobs }: Thresholds) {
  const inUse = jobs.filter(({ isInUse }) => isInUse)
  return (inUse.length > 0 ? inUse : jobs).filter(
    ({ rivals, jobsOnItems }) => rivals.length > 0 && jobsOnItems >= modelJobs,
  )
}

const computePassRateGain = ({ job, rival }: ModelPair) => (passRate(rival.summary) ?? 0) - (passRate(job.summary) ?? 0)

const ratio = (after?: number | null, before?: number | null) => (after != null && before ? after / before : 1)

const computeCostRatio = ({ job, rival }: ModelPair) => ratio(rival.costPerRunUsd, job.costPerRunUsd)

/** Half of each threshold, because a summary also counts runs that the other job has no match for. */
function isPromising(match: ModelPair, { cheaperShare, fasterShare, fasterMs, sameCostShare }: Thresholds) {
  const [before, after] = [match.job.summary.latencyMs?.mean ?? 0, match.rival.summary.latencyMs?.mean ?? Infinity]
  const isFaster = before - after >= Math.max(before * fasterShare, fasterMs) / 2
  const cost = computeCostRatio(match)
  return cost <= 1 + 2 * sameCostShare && (computePassRateGain(match) > 0 || cost <= 1 - cheaperShare / 2 || isFaster)
}

/** For each other model, its pair with the most scored items. One that is behind on any of the agent's datasets is out. */
export function findModelPairs(agent: AgentFacts, thresholds: Thresholds): ModelPair[] {
  const all = findComparableJobs(agent, thresholds).flatMap((job) => job.rivals.map((rival) => ({ job, rival })))
  return [...groupBy(all, ({ rival }) => rival.model).values()]
    .filter((matches) => matches.every((match) => computePassRateGain(match) > ROUNDING - DEFAULT_MARGIN))
    .flatMap((matches) =>
      matches
        .filter((match) => isPromising(match, thresholds))
        .sort((a, b) => b.job.summary.scoredItems - a.job.summary.scoredItems)
        .slice(0, 1),
    )
    .sort((a, b) => computeCostRatio(a) - computeCostRatio(b) || computePassRateGain(b) - computePassRateGain(a))
    .slice(0, MAX_RIVALS)
}

function computeSaving({ amounts }: Paired, measure: AmountChange['measure']) {
  const amount = amounts.find((other) => other.measure === measure)
  if (!amount || amount.baselineMean === null || amount.candidateMean === null || amount.unmeasured > 0) return null
  const { baselineMean: before, candidateMean: after, pValue } = amount
  const saving = before > 0 ? 1 - after / before : after > 0 ? -Infinity : 0
  return { before, after, saving, isSure: pValue !== null && pValue < ALPHA }
}

const MORE_ITEMS = 'Run the models on more items, and re-score any unscored runs: a difference is not yet certain.'

/** An issue, a sentence on what data is missing, or null where the other model is no improvement. */
function checkModelPair({ job, rival, paired }: ComparedModelPair, thresholds: Thresholds): Issue | string | null {
  if (!paired) return 'Ask for advice on one agent: there were too many runs to compare for the whole project.'
  if (paired.verdict === 'REGRESSED') return null
  if (paired.tally?.withoutTexts)
    return `Run both models again: the texts of one job ${paired.tally.withoutTexts.loss}.`
  if (paired.verdict === 'NOT_COMPARABLE') return 'Grade the jobs of both models with the same metrics and judge.'
  if (paired.verdict !== 'IMPROVED' && paired.verdict !== 'NO_CHANGE_DETECTED') return MORE_ITEMS

  const [cost, latency] = [computeSaving(paired, 'COST'), computeSaving(paired, 'LATENCY')]
  if (cost && -cost.saving > thresholds.sameCostShare + ROUNDING) return null
  const isBetter = paired.verdict === 'IMPROVED' && cost !== null
  const isCheaper = cost?.isSure && cost.saving >= thresholds.cheaperShare - ROUNDING
  const isFaster =
    latency?.isSure &&
    latency.saving >= thresholds.fasterShare - ROUNDING &&
    latency.before - latency.after >= thresholds.fasterMs
  if (!isBetter && !isCheaper && !isFaster) {
    if (!cost) return 'Have every run report its cost, or give the provider prices.'
    return cost.saving >= thresholds.cheaperShare || (paired.delta ?? 0) >= DEFAULT_MARGIN ? MORE_ITEMS : null
  }

  const { show } = MEASURE_WORDS.LATENCY
  const drop = paired.possibleDrop ?? 0
  const gains = compact([
    paired.verdict === 'IMPROVED' && `${formatPoints(paired.delta ?? 0)} more of the items pass`,
    isCheaper &&
      `cost falls by ${formatPercent(cost.saving)}, which saves ${formatDollars(1000 * (cost.before - cost.after))} in 1,000 runs`,
    isFaster && `latency falls by ${formatPercent(latency.saving)}`,
  ])
  const kind = isBetter ? 'better' : isCheaper ? 'cheaper' : 'faster'
  return {
    pattern: { better: 'SWITCH_BETTER_MODEL', cheaper: 'MODEL_OVERKILL', faster: 'SWITCH_FASTER_MODEL' }[kind],
    severity: isBetter ? 'HIGH' : drop < DEFAULT_MARGIN ? 'MEDIUM' : 'LOW',
    basis: 'INFERRED',
    title: `Switch from ${job.model} to ${rival.model}, which is ${kind}`,
    why: compact([
      `Both ran the same items of ${job.datasetName}. ${describeEffect(paired)}`,
      cost
        ? `A run cost ${formatDollars(cost.after)} against ${formatDollars(cost.before)}.`
        : 'Cost was not reported.',
      latency && `It took ${show(latency.after)} against ${show(latency.before)}.`,
      paired.verdict !== 'IMPROVED' && drop > 0 && `A drop of up to ${formatPoints(drop)} cannot be ruled out.`,
    ]).join(' '),
    howToFix: `Make a version with the model ${rival.model}, run it on the agent's other datasets, and promote it if it holds.`,
    expectedImprovement: `On these items, ${formatList(gains)}.`,
  }
}

export function adviseModel(agent: AgentFacts, matches: ComparedModelPair[], thresholds: Thresholds): AdvisorResult {
  if (findComparableJobs(agent, thresholds).length === 0) {
    const wouldHelp = `Run at least two named models on the same items with the same prompt, in ${formatCount(thresholds.modelJobs)} jobs or more.`
    return { findings: [], wouldHelp }
  }
  const judged = matches.map((match) => ({ ...match, result: checkModelPair(match, thresholds) }))
  const findings = judged.flatMap(({ job, rival, paired, result }) => {
    if (result === null || typeof result === 'string') return []
    const whatChanged =
      listChangedPins(job, rival).length === 1
        ? 'Only the model differs between the two jobs.'
        : 'The two jobs also ran different agent versions, so the model may not be the only cause.'
    const evidence = [job, rival].map(({ id }) => `evaluation:${id}`)
    return [{ ...result, subjectId: `agent:${agent.id}`, whatChanged, items: paired?.items ?? 0, evidence }]
  })
  const wouldHelp = judged.map(({ result }) => result).find((result) => typeof result === 'string') ?? null
  return { findings: findings.sort(compareSeverity), wouldHelp }
}
