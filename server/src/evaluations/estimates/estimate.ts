// The calls that some jobs would make, and their likely cost.
import { formatCostRange, pluralizeRange, type Range } from '@broks-forge/sdk/estimate-wording'
import { formatExactDollars, pluralize } from '@broks-forge/sdk/format'
import { datasetContent } from '../../datasets/items/item.ts'
import type { Context } from '../../platform/context.ts'
import { describeFailedSource, describePart, type Part } from '../jobs/part.ts'
import type { Pins } from '../jobs/pins.ts'
import { countReuse } from '../reuse/count-reuse.ts'
import type { JobVersions } from '../start/resolve-pins.ts'
import { createCostEstimator, type Cost } from './costs.ts'
import { ASSUMED_TOKENS, BYTES_PER_TOKEN, countCalls, type Callee, type CalleeUsage } from './count-calls.ts'

export interface PlannedJob {
  subjects: JobVersions
  pins: Pins
  part: Part | null
  sequences: number[] | null
  trials: number
  maxTrials: number | null
  maxCostUsd?: number | null | undefined
  /** `last`, or a job's id. */
  reuse?: string | undefined
}

export interface CalleeEstimate extends Callee {
  job: string
  calls: Range
  reusedCalls: number
  costUsd: Range | null
  basis: Cost['basis'] | null
  measuredIn: string | undefined
}

const formatJobName = ({ subjects: { agent, prompt }, pins }: PlannedJob) =>
  [agent.artifact.name, pins.agent.model ?? [], prompt?.artifact.name ?? []].flat().join(' · ')

/** From its shortest course to its longest. */
async function estimateJob(ctx: Context, job: PlannedJob, name: string) {
  const { subjects, pins, sequences, reuse } = job
  const count = async (trials: number) =>
    reuse === undefined ? undefined : countReuse(ctx, subjects, pins, { reuse, trials, sequences })
  const reused = await count(job.trials)
  const longest = { trials: job.maxTrials ?? job.trials, turns: pins.profile.simulator?.maxTurns ?? 1 }
  const [fewest = [], most = []] = await countCalls(ctx.db, job, [
    { trials: job.trials, turns: 1, reused },
    { ...longest, reused: job.maxTrials === null ? reused : await count(job.maxTrials) },
  ])
  const estimateCosts = await createCostEstimator(ctx.db, job)
  const [cheapest, dearest] = [await estimateCosts(fewest, 'shortest'), await estimateCosts(most, 'longest')]
  const callees = most.map(({ role, label, model, calls }, index): CalleeEstimate => {
    const [least, low, high] = [fewest[index] as CalleeUsage, cheapest[index], dearest[index]]
    return {
      job: name,
      role,
      label,
      model,
      calls: { low: least.calls, high: calls },
      reusedCalls: least.reusedCalls,
      costUsd: low && high ? { low: low.usd, high: high.usd } : null,
      basis: low && high ? high.basis : null,
      measuredIn: high?.measuredIn,
    }
  })
  return { callees, whyNoReuse: reused?.whyNone }
}

const sumRanges = (ranges: Range[]) =>
  ranges.reduce((sum, { low, high }) => ({ low: sum.low + low, high: sum.high + high }), { low: 0, high: 0 })

function describeCost(calls: Range, knownCostUsd: Range | null, unknown: CalleeEstimate[]) {
  if (calls.high === 0) return 'It would cost nothing.'
  if (!knownCostUsd) return 'The cost is unknown.'
  const known = `about ${formatCostRange(knownCostUsd)}`
  if (unknown.length === 0) return `The likely cost is ${known}.`
  return `The cost of ${pluralizeRange(sumRanges(unknown.map((each) => each.calls)), 'call')} is unknown, and that of the rest is ${known}.`
}

function listNotes(job: PlannedJob, callees: CalleeEstimate[], knownCostUsd: Range | null) {
  const { part, maxTrials, maxCostUsd } = job
  const has = (test: (callee: CalleeEstimate) => boolean) => callees.some(test)
  return [
    part && `It is a part: ${describePart(part)}.`,
    part && describeFailedSource(part),
    maxTrials !== null &&
      `The range is from one round of trials to ${maxTrials}. It stops once the verdict is settled.`,
    has(({ role }) => role === 'SIMULATOR') &&
      'A simulated user may stop after one turn, or go on to its most turns (`maxTurns`).',
    has(({ basis }) => basis === 'SCALED') &&
      'A scaled cost is for requests unlike those that were measured. It takes the answers to be as long as they were.',
    has(({ basis }) => basis === 'PRICES') &&
      `A token is taken to be ${BYTES_PER_TOKEN} bytes, and an answer ${ASSUMED_TOKENS.answer} tokens. A model that reasons at length costs more.`,
    has(({ basis, role }) => basis === null && role !== 'SCORER') &&
      "A cost is known once a job has measured requests like these, or from a provider's prices if the items have no files.",
    has(({ role }) => role === 'SCORER') && 'Forge never sees what a scorer costs.',
    maxCostUsd != null &&
      (knownCostUsd?.high ?? 0) > maxCostUsd &&
      `It may stop before its end, at its limit of ${formatExactDollars(maxCostUsd)}.`,
  ].filter((note) => typeof note === 'string')
}

/** The jobs are one, or those of a matrix, which share their items and options. */
export async function estimateJobs(ctx: Context, jobs: [PlannedJob, ...PlannedJob[]]) {
  const [first] = jobs
  const names = jobs.map(formatJobName)
  const estimates = []
  for (const [index, job] of jobs.entries()) {
    const name = names[index] as string
    const isShared = names.indexOf(name) !== names.lastIndexOf(name)
    estimates.push(await estimateJob(ctx, job, isShared ? `${name} (job ${index + 1})` : name))
  }
  const callees = estimates.flatMap((each) => each.callees)
  const items = first.part?.items ?? datasetContent(first.subjects.dataset).itemCount
  const trials = { low: first.trials, high: first.maxTrials ?? first.trials }
  const calls = sumRanges(callees.map((callee) => callee.calls))
  const unknown = callees.filter(({ costUsd }) => costUsd === null)
  const known = callees.flatMap(({ costUsd, basis }) => (costUsd && basis !== 'NO_CALLS' ? costUsd : []))
  const knownCostUsd = known.length > 0 || unknown.length === 0 ? sumRanges(known) : null
  const size = `${jobs.length > 1 ? `${pluralize(jobs.length, 'job')} of ` : ''}${pluralize(items, 'item')}`
  const repeats = trials.high > 1 ? `, with ${pluralizeRange(trials, 'trial')} each,` : ''
  return {
    headline: `${size}${repeats} would take ${pluralizeRange(calls, 'call')}. ${describeCost(calls, knownCostUsd, unknown)}`,
    jobs: jobs.length,
    items,
    trials,
    calls,
    costUsd: unknown.length === 0 ? knownCostUsd : null,
    knownCostUsd,
    callees,
    notes: [
      ...new Set(estimates.flatMap(({ whyNoReuse }) => whyNoReuse ?? [])),
      ...listNotes(first, callees, knownCostUsd),
    ],
  }
}

export type Estimate = Awaited<ReturnType<typeof estimateJobs>>
