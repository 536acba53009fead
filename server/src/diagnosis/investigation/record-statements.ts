// Parts of the record as statements. An investigation and Brok both say them in these words.
import { labelPath } from '@broks-forge/sdk/field-labels'
import { truncate, formatList, pluralize } from '@broks-forge/sdk/format'
import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import { addRunnerNote } from '../../evaluations/jobs/runner-note.ts'
import { describeDecision, isCreation, type Decision } from '../../record/decisions/derive-decisions.ts'
import { formatMeasuredRate } from '../../record/states/evidence.ts'
import type { ExplainedChange } from '../../record/blame/explained-changes.ts'
import { hasEnded } from '../../record/job-sql.ts'
import { precedentId } from '../../record/precedents/precedents.ts'
import { versionId } from '../../versions/kinds.ts'
import type { CauseFinding } from '../root-cause/derive-findings.ts'
import { formatFinding } from '../root-cause/root-cause.ts'
import { formatIsoDay, say, infer, quote, sayUnknown, type Statement } from '../statements.ts'
import type { Precedents } from './investigation-facts.ts'

export const lowerFirst = (text: string) => text.charAt(0).toLowerCase() + text.slice(1)

export const sayFinding = (finding: CauseFinding): Statement => ({
  text: formatFinding(finding),
  basis: finding.basis,
  references: [...finding.references, ...finding.examples],
})

export function sayOutcome(job: EvaluationJob, title: string) {
  const [id, rate] = [`evaluation:${job.id}`, formatMeasuredRate(job)]
  return rate
    ? say(addRunnerNote(`${title} passed ${rate}.`, job), id, hasEnded(job) && `observation:${id}`)
    : sayUnknown(`${title} has measured nothing.`, id)
}

export const sayDecision = (name: string, decision: Decision) =>
  say(
    `${name}: ${lowerFirst(describeDecision(decision))} on ${formatIsoDay(decision.createdAt)}${decision.rationale === null ? (isCreation(decision) ? ', active as the first version.' : ', with no reason on record.') : `: ${quote(decision.rationale)}`}`,
    decision.publicId,
  )

export function sayChange(change: ExplainedChange, tell = infer) {
  const { pin, before, after, fields, version, decision, rationale } = change
  const paths = fields
    .map(({ path }) => path)
    .filter((path) => !['label', 'gitCommit', 'content', 'items', 'template', 'model', 'trials'].includes(path))
    .map((path) => labelPath(path).replace(/^.(?![A-Z\d])/, (first) => first.toLowerCase()))
  const moved =
    before === after
      ? `The ${pin.toLowerCase()} ${after} changed`
      : `The ${pin.toLowerCase()} went from ${before ?? 'none'} to ${after ?? 'none'}`
  const how = paths.length > 0 ? ` (${truncate(paths.join(', '), 120)})` : ''
  const text = `${moved}${how}${rationale === null ? '.' : `: ${quote(rationale)}`}`
  return tell(text, version && versionId(version), decision?.publicId)
}

/** Each also cites the jobs between which it changed. */
export const sayChanges = (changes: ExplainedChange[], ...jobIds: string[]) =>
  changes.map((change) => sayChange(change)).map(({ text, references }) => infer(text, ...references, ...jobIds))

export const sayNoRecovery = (job: { id: string }) =>
  say('No later job of that agent and dataset has been free of trouble.', `evaluation:${job.id}`)

export function sayPrecedent({ precedent, title, resolution, changes }: Precedents['closest'][number]) {
  const { earlier, hasSameCause, sharedFailures } = precedent
  const shared = sharedFailures ? [`${pluralize(sharedFailures, 'failing item')} in common`] : []
  const likeness = [hasSameCause ? 'the same cause' : 'another cause', ...shared]
  const cause = earlier.cause ? ` (${earlier.cause.words})` : ''
  const past = say(
    `On ${formatIsoDay(new Date(earlier.at))}, ${title} was troubled${cause}, with ${formatList(likeness)}.`,
    precedentId(precedent),
    `evaluation:${earlier.id}`,
  )
  if (!resolution) return [past, sayNoRecovery(earlier)]
  const deeds = resolution.decisions.map(
    (decision) => `${decision.artifactKind.toLowerCase()} ${lowerFirst(describeDecision(decision))}`,
  )
  const between =
    deeds.length > 0
      ? `these decisions: ${deeds.join('; ')}`
      : changes.length > 0
        ? `a change of ${formatList(changes.map(({ pin }) => pin.toLowerCase()))}`
        : 'no change that Forge can see'
  const ids = [`evaluation:${resolution.job.id}`, ...resolution.decisions.map(({ publicId }) => publicId)]
  return [past, infer(`That trouble ended with ${between}.`, ...ids)]
}

export function formatPrecedentsHeadline({ count, alike }: Precedents) {
  if (count === 0) return 'No earlier job of this agent, prompt or dataset was troubled.'
  const same =
    alike === 0 ? 'none with the same cause' : alike === count ? 'with the same cause' : `${alike} with the same cause`
  return `${pluralize(count, 'earlier job')} of this agent, prompt or dataset ${count === 1 ? 'was' : 'were'} troubled, ${same}.`
}
