// A question about two jobs or two versions is answered by their paired comparison, and by what differed.
import { count, listed } from '@broks-forge/sdk/format'
import type { Version } from '../../generated/prisma/client.ts'
import { changedPins, isImported, type Comparison } from '../comparisons/compare.ts'
import { listItems } from '../comparisons/items.ts'
import { tellChanges, tellFinding } from '../diagnosis/investigation/telling.ts'
import { regressionCauseOf } from '../diagnosis/root-cause/root-cause.ts'
import { derived, MOST_TOLD, unknown } from '../diagnosis/statements.ts'
import type { Context } from '../platform/context.ts'
import { compareOnEach } from '../record/version-pairs.ts'
import { explainedChanges } from '../record/explained-changes.ts'
import { jobTitle, titleOf } from '../record/references.ts'
import { confidenceOf, type State } from '../record/vocabulary.ts'
import { versionId } from '../versions/kinds.ts'
import type { Asked, Reply } from './intent.ts'
import { investigate, openComparison, tellComparison, whatChanged } from './tell.ts'

const STATES: Partial<Record<Comparison['verdict'], State>> = {
  REGRESSED: 'FAILED',
  INCONCLUSIVE: 'ATTENTION',
  INCOMPLETE: 'UNKNOWN',
  NOT_COMPARABLE: 'UNKNOWN',
}

async function tellItems(ctx: Context, comparison: Comparison, kind: 'REGRESSED' | 'IMPROVED') {
  const items = await listItems(ctx, comparison, { kinds: [kind] }).load(MOST_TOLD, 0)
  const more = comparison.counts[kind] - items.length
  const numbers = [...items.map(({ after }) => `item ${after?.sequence}`), ...(more > 0 ? [`${count(more)} more`] : [])]
  const lead = kind === 'REGRESSED' ? 'Worse' : 'Better'
  return items.length > 0 ? [derived(`${lead}: ${listed(numbers)}.`, comparison.sides.after.id)] : []
}

/** With a piece of each id, where that is all that tells them apart. */
async function titlesOf(ctx: Context, { baseline, candidate }: Comparison) {
  if (isImported(baseline)) return [await jobTitle(ctx, candidate.id), baseline.fileName]
  const jobIds = [candidate.id, baseline.id]
  const [first, second] = await Promise.all(jobIds.map((id) => jobTitle(ctx, id)))
  return first === second ? Promise.all(jobIds.map((id) => titleOf(ctx, `evaluation:${id}`))) : [first, second]
}

export async function tellTwoJobs(ctx: Context, comparison: Comparison, lead?: string): Promise<Reply> {
  const { baseline, candidate, verdict, sides } = comparison
  const isRegression = verdict === 'REGRESSED'
  const [titles, pins, changes, cause, worse, better] = await Promise.all([
    titlesOf(ctx, comparison),
    changedPins(ctx, comparison),
    isImported(baseline) ? [] : explainedChanges(ctx, baseline, candidate),
    isRegression ? regressionCauseOf(ctx, comparison) : null,
    tellItems(ctx, comparison, 'REGRESSED'),
    tellItems(ctx, comparison, 'IMPROVED'),
  ])
  const symptoms =
    cause?.findings
      .filter(({ basis }) => basis === 'DERIVED')
      .slice(0, 1)
      .map(tellFinding) ?? []
  const told = [comparison.headline, `Between them, ${whatChanged(pins)}.`, ...symptoms.map(({ text }) => text)]
  return {
    state: STATES[verdict] ?? 'HEALTHY',
    headline: `${lead ?? titles.join(' against ')}: ${told.join(' ')}`,
    steps: [
      tellComparison('Item by item', comparison),
      ...tellChanges(changes, sides.after.id),
      ...symptoms,
      ...worse,
      ...better,
    ],
    actions: [openComparison(comparison), ...(isRegression ? [investigate(candidate.id)] : [])],
    confidence: confidenceOf(comparison.items),
    next: isRegression ? ['FAILURE_EXPLAIN', 'ROLLBACK_ADVICE'] : ['REVISION_DIFF', 'EVIDENCE_SHOW'],
  }
}

/** `tell` gets the comparison on which `after` does worst. */
export async function compareVersionsFor(
  ctx: Context,
  [before, after]: [Version, Version],
  tell = (comparison: Comparison, lead: string): Reply | Promise<Reply> => tellTwoJobs(ctx, comparison, lead),
): Promise<Reply> {
  const lead = `${await titleOf(ctx, versionId(after))} against v${before.number}`
  const [first, ...others] = await compareOnEach(ctx, before, after)
  if (!first) {
    const steps = [unknown('They have no whole job on the same dataset.', versionId(after), versionId(before))]
    return { state: 'UNKNOWN', headline: `${lead}: cannot tell.`, steps, next: ['EVIDENCE_SHOW'] }
  }
  const reply = await tell(first, lead)
  return { ...reply, steps: [...reply.steps, ...others.map((other) => tellComparison('On another dataset', other))] }
}

/** The baseline first: in "v1 better than v2" it is the second named, and else the older. */
export function namedVersions({ version, otherVersion, question }: Asked) {
  const both = [otherVersion, version] as [Version, Version]
  const isOrdered = ['than', 'vs', 'versus', 'over', 'against', 'beat'].includes(question.versions[1]?.after ?? '')
  return isOrdered ? both : both.sort((a, b) => a.number - b.number)
}
