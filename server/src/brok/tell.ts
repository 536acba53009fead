// Sentences that several intents say.
import { clip, count, listed } from '@broks-forge/sdk/format'
import type { EvaluationJob, Version } from '../../generated/prisma/client.ts'
import type { Comparison } from '../comparisons/compare.ts'
import { tellOutcome } from '../diagnosis/investigation/telling.ts'
import { dayOf, derived, MOST_TOLD, quoted, unknown, type Action, type Statement } from '../diagnosis/statements.ts'
import { listRunScores, runsOf, uuidOfRun, type RunFilter, type RunRow } from '../evaluations/runs.ts'
import type { PinChange } from '../evaluations/setup.ts'
import type { Context } from '../platform/context.ts'
import type { Concern } from '../record/attention.ts'
import type { VersionAssessment } from '../record/derive-state.ts'
import type { Evidence } from '../record/evidence.ts'
import { happenedAt } from '../record/job-sql.ts'
import { assessJob } from '../record/job-state.ts'
import { jobTitle, titleOf } from '../record/references.ts'
import { confidenceOf } from '../record/vocabulary.ts'
import { versionId } from '../versions/kinds.ts'

export const andMore = (total: number, told: number, id: string) =>
  total > told ? [derived(`There ${total - told === 1 ? 'is' : 'are'} ${count(total - told)} more.`, id)] : []

export const STATE_WORDS = {
  HEALTHY: 'healthy',
  ATTENTION: 'in need of attention',
  RISK: 'at risk',
  FAILED: 'failing',
  UNKNOWN: 'unmeasured',
}

export function tellState(name: string, version: Version, { state, reason, witnesses }: VersionAssessment) {
  const tell = witnesses.length > 0 ? derived : unknown
  return tell(
    `${name} v${version.number} is ${STATE_WORDS[state]}. ${reason}`,
    versionId(version),
    ...witnesses.slice(0, MOST_TOLD).map(({ job }) => `evidence:evaluation:${job.id}`),
  )
}

export async function tellEvidence(ctx: Context, { job }: Evidence, when = ''): Promise<Statement> {
  const stance = { SUPPORTS: 'For', CONTRADICTS: 'Against', INCONCLUSIVE: 'Inconclusive' }[assessJob(job).stance]
  const { text } = tellOutcome(job, await jobTitle(ctx, job.id))
  return derived(`${stance}${when}, ${dayOf(happenedAt(job))}: ${text}`, `evidence:evaluation:${job.id}`)
}

export const whatChanged = (changes: PinChange[]) =>
  changes.length > 0
    ? `the ${listed(changes.map(({ pin }) => pin.toLowerCase()))} changed`
    : 'nothing that the jobs pinned changed'

export const MOST_QUOTED = 200

/** Its error, or what the metrics that it did not pass said. Empty if it passed them all. */
export function whyOfRun(run: RunRow) {
  const faults = listRunScores(run)
    .filter(({ passed }) => passed !== true)
    .map(({ metric, detail }) => `On ${quoted(metric)}${detail ? `: ${detail}` : ''}`)
  return (run.error ? [run.error] : faults).map((text) => clip(text, MOST_QUOTED).replace(/(?<![.…])$/, '.')).join(' ')
}

/** The first few of the `total` that match. */
export async function tellRuns(ctx: Context, job: EvaluationJob, filter: RunFilter, total: number) {
  const { nodes } = await runsOf(ctx, job, { ...filter, first: MOST_TOLD }).rows()
  return [
    ...nodes.map((run) => derived(`Item ${count(run.sequence)}. ${whyOfRun(run)}`, `run:${uuidOfRun(run)}`)),
    ...andMore(total, nodes.length, `evaluation:${job.id}`),
  ]
}

export const tellComparison = (lead: string, { headline, sides }: Comparison) =>
  derived(`${lead}: ${headline}`, sides.after.id, sides.before.id)

export const openComparison = ({ sides }: Comparison): Action => ({
  text: 'Open the comparison.',
  id: sides.after.id,
  against: sides.before.id,
})

export const tellConcern = async (ctx: Context, { id, reason, job }: Concern) =>
  derived(`${await titleOf(ctx, id)}: ${reason}`, id, job && `evaluation:${job.id}`)

export const investigate = (jobId: string): Action => ({
  text: 'Open the investigation.',
  id: `evaluation:${jobId}`,
  view: 'investigation',
})

export const lookInto = ({ id, job }: Concern): Action => (job ? investigate(job.id) : { text: 'Open the agent.', id })

export const confidenceIn = (comparisons: Comparison[]) =>
  comparisons.length > 0 ? confidenceOf(comparisons.reduce((sum, { items }) => sum + items, 0)) : null
