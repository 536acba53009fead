// A question about two jobs or two versions is answered by their paired comparison, and by what differed.
import { formatCount, formatList } from '@broks-forge/sdk/format'
import type { Version } from '../../../generated/prisma/client.ts'
import { loadChangedPins, isImported, type Comparison } from '../../comparisons/compare.ts'
import { createComparedItemList } from '../../comparisons/items/items.ts'
import { sayChanges, sayFinding } from '../../diagnosis/investigation/record-statements.ts'
import { loadRegressionCause } from '../../diagnosis/root-cause/root-cause.ts'
import { say, MAX_LISTED, sayUnknown, compact } from '../../diagnosis/statements.ts'
import type { Context } from '../../platform/context.ts'
import { compareOnEachDataset } from '../../record/claims/version-pairs.ts'
import { loadExplainedChanges } from '../../record/blame/explained-changes.ts'
import { loadJobTitle, loadReferenceTitle } from '../../record/references.ts'
import { confidenceForItems, type State } from '../../record/vocabulary.ts'
import { versionId } from '../../versions/kinds.ts'
import { replyUnknown, type QuestionContext, type IntentReply } from '../intent.ts'
import { investigateAction, compareAction, sayComparison, summarizeChanges } from './statements.ts'

const STATES: Partial<Record<Comparison['verdict'], State>> = {
  REGRESSED: 'FAILED',
  INCONCLUSIVE: 'ATTENTION',
  INCOMPLETE: 'UNKNOWN',
  NOT_COMPARABLE: 'UNKNOWN',
}

async function sayChangedItems(ctx: Context, comparison: Comparison, kind: 'REGRESSED' | 'IMPROVED') {
  const items = await createComparedItemList(ctx, comparison, { kinds: [kind] }).load(MAX_LISTED, 0)
  const more = comparison.counts[kind] - items.length
  const numbers = compact([
    ...items.map(({ after }) => `item ${after?.sequence}`),
    more > 0 && `${formatCount(more)} more`,
  ])
  const lead = kind === 'REGRESSED' ? 'Worse' : 'Better'
  return items.length > 0 ? [say(`${lead}: ${formatList(numbers)}.`, comparison.sides.after.id)] : []
}

/** With a piece of each id, where that is all that tells them apart. */
async function loadSideTitles(ctx: Context, { baseline, candidate }: Comparison) {
  if (isImported(baseline)) return [await loadJobTitle(ctx, candidate.id), baseline.fileName]
  const jobIds = [candidate.id, baseline.id]
  const [first, second] = await Promise.all(jobIds.map((id) => loadJobTitle(ctx, id)))
  return first === second
    ? Promise.all(jobIds.map((id) => loadReferenceTitle(ctx, `evaluation:${id}`)))
    : [first, second]
}

export async function explainJobComparison(ctx: Context, comparison: Comparison, lead?: string): Promise<IntentReply> {
  const { baseline, candidate, verdict, sides } = comparison
  const isRegression = verdict === 'REGRESSED'
  const [titles, pins, changes, cause, worse, better] = await Promise.all([
    loadSideTitles(ctx, comparison),
    loadChangedPins(ctx, comparison),
    isImported(baseline) ? [] : loadExplainedChanges(ctx, baseline, candidate),
    isRegression ? loadRegressionCause(ctx, comparison) : null,
    sayChangedItems(ctx, comparison, 'REGRESSED'),
    sayChangedItems(ctx, comparison, 'IMPROVED'),
  ])
  const symptom = cause?.findings.find(({ basis }) => basis === 'DERIVED')
  const symptoms = symptom ? [sayFinding(symptom)] : []
  const told = [comparison.headline, `Between them, ${summarizeChanges(pins)}.`, ...symptoms.map(({ text }) => text)]
  return {
    state: STATES[verdict] ?? 'HEALTHY',
    headline: `${lead ?? titles.join(' against ')}: ${told.join(' ')}`,
    steps: [
      sayComparison('Item by item', comparison),
      ...sayChanges(changes, sides.after.id),
      ...symptoms,
      ...worse,
      ...better,
    ],
    actions: [compareAction(comparison), ...(isRegression ? [investigateAction(candidate.id)] : [])],
    confidence: confidenceForItems(comparison.items),
    next: isRegression ? ['FAILURE_EXPLAIN', 'ROLLBACK_ADVICE'] : ['REVISION_DIFF', 'EVIDENCE_SHOW'],
  }
}

/** `tell` gets the comparison on which `after` does worst. */
export async function explainVersionComparison(
  ctx: Context,
  [before, after]: [Version, Version],
  tell = (comparison: Comparison, lead: string): IntentReply | Promise<IntentReply> =>
    explainJobComparison(ctx, comparison, lead),
): Promise<IntentReply> {
  const lead = `${await loadReferenceTitle(ctx, versionId(after))} against v${before.number}`
  const [first, ...others] = await compareOnEachDataset(ctx, before, after)
  if (!first) {
    const why = sayUnknown('They have no whole job on the same dataset.', versionId(after), versionId(before))
    return replyUnknown(`${lead}: cannot tell.`, why, 'EVIDENCE_SHOW')
  }
  const reply = await tell(first, lead)
  return { ...reply, steps: [...reply.steps, ...others.map((other) => sayComparison('On another dataset', other))] }
}

/** The baseline first: in "v1 better than v2" it is the second named, and else the older. */
export function namedVersions({ version, otherVersion, question }: QuestionContext) {
  const both = [otherVersion, version] as [Version, Version]
  const isOrdered = ['than', 'vs', 'versus', 'over', 'against', 'beat'].includes(question.versions[1]?.after ?? '')
  return isOrdered ? both : both.sort((a, b) => a.number - b.number)
}
