// Sentences that several intents say.
import { truncate, formatCount, formatList } from '@broks-forge/sdk/format'
import { NOTHING_APPLIES } from '@broks-forge/sdk/score-wording'
import type { EvaluationJob, Version } from '../../../generated/prisma/client.ts'
import type { Comparison } from '../../comparisons/compare.ts'
import { sayOutcome } from '../../diagnosis/investigation/record-statements.ts'
import {
  formatIsoDay,
  say,
  MAX_LISTED,
  quote,
  sayUnknown,
  suggest,
  type Action,
  type Statement,
} from '../../diagnosis/statements.ts'
import { listRunScores, listRuns, toUuidOfRunRow, type RunFilter, type RunRow } from '../../evaluations/runs/runs.ts'
import type { PinChange } from '../../evaluations/baselines/job-setup.ts'
import type { Context } from '../../platform/context.ts'
import type { VersionAssessment } from '../../record/states/derive-state.ts'
import type { Evidence } from '../../record/states/evidence.ts'
import { happenedAt } from '../../record/job-sql.ts'
import { assessJob } from '../../record/states/job-state.ts'
import { loadJobTitle, loadReferenceTitle } from '../../record/references.ts'
import { confidenceForItems } from '../../record/vocabulary.ts'
import { versionId } from '../../versions/kinds.ts'
import type { Recommendation } from '../../diagnosis/advisor/advice.ts'

export const sayRest = (total: number, told: number, id: string) =>
  total > told ? [say(`There ${total - told === 1 ? 'is' : 'are'} ${formatCount(total - told)} more.`, id)] : []

/** A statement for each of the first few, and one that counts the rest. */
export async function sayEach<Item>(items: Item[], id: string, tell: (item: Item) => Statement | Promise<Statement>) {
  const told = await Promise.all(items.slice(0, MAX_LISTED).map(tell))
  return [...told, ...sayRest(items.length, told.length, id)]
}

/** `rest` follows the job's title. */
export const sayOfJob = async (ctx: Context, { id }: { id: string }, rest: string, ...ids: string[]) =>
  say(`${await loadJobTitle(ctx, id)}${rest}`, `evaluation:${id}`, ...ids)

export const STATE_WORDS = {
  HEALTHY: 'healthy',
  ATTENTION: 'in need of attention',
  RISK: 'at risk',
  FAILED: 'failing',
  UNKNOWN: 'unmeasured',
}

export function sayState(name: string, version: Version, { state, reason, decidingJobs }: VersionAssessment) {
  const tell = decidingJobs.length > 0 ? say : sayUnknown
  const jobIds = decidingJobs.slice(0, MAX_LISTED).map(({ job }) => `evidence:evaluation:${job.id}`)
  return tell(`${name} v${version.number} is ${STATE_WORDS[state]}. ${reason}`, versionId(version), ...jobIds)
}

export async function sayEvidence(ctx: Context, { job }: Evidence, when = ''): Promise<Statement> {
  const stance = { SUPPORTS: 'For', CONTRADICTS: 'Against', INCONCLUSIVE: 'Inconclusive' }[assessJob(job).stance]
  const { text } = sayOutcome(job, await loadJobTitle(ctx, job.id))
  return say(`${stance}${when}, ${formatIsoDay(happenedAt(job))}: ${text}`, `evidence:evaluation:${job.id}`)
}

export const summarizeChanges = (changes: PinChange[]) =>
  changes.length > 0
    ? `the ${formatList(changes.map(({ pin }) => pin.toLowerCase()))} changed`
    : 'nothing that the jobs pinned changed'

const MAX_QUOTED_LENGTH = 200

export const quoteStart = (text: string) => quote(truncate(text, MAX_QUOTED_LENGTH))

/** Its error, or what the metrics that it did not pass said. Empty if it passed them all. */
export function describeRunFailure(run: RunRow) {
  const results = listRunScores(run)
  if (run.outcome === 'UNSCORED' && results.length === 0) return NOTHING_APPLIES
  const faults = results
    .filter(({ passed }) => passed !== true)
    .map(({ metric, detail }) => `On ${quote(metric)}${detail ? `: ${detail}` : ''}`)
  return (run.error ? [run.error] : faults)
    .map((text) => truncate(text, MAX_QUOTED_LENGTH).replace(/(?<![.…])$/, '.'))
    .join(' ')
}

/** The first few of the `total` that match. */
export async function sayRuns(ctx: Context, job: EvaluationJob, filter: RunFilter, total: number) {
  const { nodes } = await listRuns(ctx, job, { ...filter, first: MAX_LISTED }).rows()
  const told = nodes.map((run) =>
    say(`Item ${formatCount(run.sequence)}. ${describeRunFailure(run)}`, `run:${toUuidOfRunRow(run)}`),
  )
  return [...told, ...sayRest(total, nodes.length, `evaluation:${job.id}`)]
}

export const sayComparison = (lead: string, { headline, sides }: Comparison) =>
  say(`${lead}: ${headline}`, sides.after.id, sides.before.id)

export const compareAction = ({ sides }: Comparison): Action => ({
  text: 'Open the comparison.',
  id: sides.after.id,
  against: sides.before.id,
})

export const sayRecommendation = async (
  ctx: Context,
  { subjectId, title, howToFix }: Recommendation,
  ...ids: string[]
) => suggest(`${await loadReferenceTitle(ctx, subjectId)}: ${title}. ${howToFix}`, subjectId, ...ids)

export const investigateAction = (jobId: string): Action => ({
  text: 'Open the investigation.',
  id: `evaluation:${jobId}`,
  view: 'investigation',
})

export const rateConfidence = (comparisons: Comparison[]) =>
  comparisons.length > 0 ? confidenceForItems(comparisons.reduce((sum, { items }) => sum + items, 0)) : null
