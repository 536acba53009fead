// Sentences that several intents say.
import { truncate, formatCount, formatList } from '@broks-forge/sdk/format'
import { NOTHING_APPLIES } from '@broks-forge/sdk/score-wording'
import type { EvaluationJob, Version } from '../../../generated/prisma/client.ts'
import type { Comparison } from '../../comparisons/compare.ts'
import { toOutcomeStatement } from '../../diagnosis/investigation/record-statements.ts'
import {
  formatIsoDay,
  derivedStatement,
  MAX_LISTED,
  quoteVerbatim,
  unknownStatement,
  type Action,
  type Statement,
} from '../../diagnosis/statements.ts'
import { listRunScores, listRuns, toUuidOfRunRow, type RunFilter, type RunRow } from '../../evaluations/runs/runs.ts'
import type { PinChange } from '../../evaluations/baselines/job-setup.ts'
import type { Context } from '../../platform/context.ts'
import type { Concern } from '../../record/states/attention.ts'
import type { VersionAssessment } from '../../record/states/derive-state.ts'
import type { Evidence } from '../../record/states/evidence.ts'
import { happenedAt } from '../../record/job-sql.ts'
import { assessJob } from '../../record/states/job-state.ts'
import { loadJobTitle, loadReferenceTitle } from '../../record/references.ts'
import { confidenceForItems } from '../../record/vocabulary.ts'
import { versionId } from '../../versions/kinds.ts'

export const andMoreStatement = (total: number, told: number, id: string) =>
  total > told
    ? [derivedStatement(`There ${total - told === 1 ? 'is' : 'are'} ${formatCount(total - told)} more.`, id)]
    : []

export const STATE_WORDS = {
  HEALTHY: 'healthy',
  ATTENTION: 'in need of attention',
  RISK: 'at risk',
  FAILED: 'failing',
  UNKNOWN: 'unmeasured',
}

export function stateStatement(name: string, version: Version, { state, reason, decidingJobs }: VersionAssessment) {
  const tell = decidingJobs.length > 0 ? derivedStatement : unknownStatement
  return tell(
    `${name} v${version.number} is ${STATE_WORDS[state]}. ${reason}`,
    versionId(version),
    ...decidingJobs.slice(0, MAX_LISTED).map(({ job }) => `evidence:evaluation:${job.id}`),
  )
}

export async function evidenceStatement(ctx: Context, { job }: Evidence, when = ''): Promise<Statement> {
  const stance = { SUPPORTS: 'For', CONTRADICTS: 'Against', INCONCLUSIVE: 'Inconclusive' }[assessJob(job).stance]
  const { text } = toOutcomeStatement(job, await loadJobTitle(ctx, job.id))
  return derivedStatement(
    `${stance}${when}, ${formatIsoDay(happenedAt(job))}: ${text}`,
    `evidence:evaluation:${job.id}`,
  )
}

export const summarizeChanges = (changes: PinChange[]) =>
  changes.length > 0
    ? `the ${formatList(changes.map(({ pin }) => pin.toLowerCase()))} changed`
    : 'nothing that the jobs pinned changed'

export const MAX_QUOTED_LENGTH = 200

/** Its error, or what the metrics that it did not pass said. Empty if it passed them all. */
export function describeRunFailure(run: RunRow) {
  const results = listRunScores(run)
  if (run.outcome === 'UNSCORED' && results.length === 0) return NOTHING_APPLIES
  const faults = results
    .filter(({ passed }) => passed !== true)
    .map(({ metric, detail }) => `On ${quoteVerbatim(metric)}${detail ? `: ${detail}` : ''}`)
  return (run.error ? [run.error] : faults)
    .map((text) => truncate(text, MAX_QUOTED_LENGTH).replace(/(?<![.…])$/, '.'))
    .join(' ')
}

/** The first few of the `total` that match. */
export async function runStatements(ctx: Context, job: EvaluationJob, filter: RunFilter, total: number) {
  const { nodes } = await listRuns(ctx, job, { ...filter, first: MAX_LISTED }).rows()
  return [
    ...nodes.map((run) =>
      derivedStatement(`Item ${formatCount(run.sequence)}. ${describeRunFailure(run)}`, `run:${toUuidOfRunRow(run)}`),
    ),
    ...andMoreStatement(total, nodes.length, `evaluation:${job.id}`),
  ]
}

export const comparisonStatement = (lead: string, { headline, sides }: Comparison) =>
  derivedStatement(`${lead}: ${headline}`, sides.after.id, sides.before.id)

export const openComparisonAction = ({ sides }: Comparison): Action => ({
  text: 'Open the comparison.',
  id: sides.after.id,
  against: sides.before.id,
})

export const concernStatement = async (ctx: Context, { id, reason, job }: Concern) =>
  derivedStatement(`${await loadReferenceTitle(ctx, id)}: ${reason}`, id, job && `evaluation:${job.id}`)

export const investigateAction = (jobId: string): Action => ({
  text: 'Open the investigation.',
  id: `evaluation:${jobId}`,
  view: 'investigation',
})

export const concernAction = ({ id, job }: Concern): Action =>
  job ? investigateAction(job.id) : { text: 'Open the agent.', id }

export const comparisonsConfidence = (comparisons: Comparison[]) =>
  comparisons.length > 0 ? confidenceForItems(comparisons.reduce((sum, { items }) => sum + items, 0)) : null
