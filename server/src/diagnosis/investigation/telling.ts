// Parts of the record as statements. An investigation and Brok both say them in these words.
import { clip, listed, plural } from '@broks-forge/sdk/format'
import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import { deedOf, type Decision } from '../../record/derive-decisions.ts'
import { measuredRate } from '../../record/evidence.ts'
import type { ExplainedChange } from '../../record/explained-changes.ts'
import { hasEnded } from '../../record/job-sql.ts'
import { precedentId } from '../../record/precedents.ts'
import { versionId } from '../../versions/kinds.ts'
import type { Finding } from '../root-cause/derive-findings.ts'
import { sentenceOf } from '../root-cause/root-cause.ts'
import { dayOf, derived, inferred, quoted, unknown, type Statement } from '../statements.ts'
import type { Precedents } from './case-file.ts'

export const lowered = (text: string) => text.charAt(0).toLowerCase() + text.slice(1)

export const tellFinding = (finding: Finding): Statement => ({
  text: sentenceOf(finding),
  basis: finding.basis,
  references: [...finding.references, ...finding.examples],
})

export function tellOutcome(job: EvaluationJob, title: string) {
  const [id, rate] = [`evaluation:${job.id}`, measuredRate(job)]
  return rate
    ? derived(`${title} passed ${rate}.`, id, hasEnded(job) && `observation:${id}`)
    : unknown(`${title} has measured nothing.`, id)
}

export const tellDecision = (name: string, decision: Decision) =>
  derived(
    `${name}: ${lowered(deedOf(decision))} on ${dayOf(decision.createdAt)}${decision.rationale === null ? ', with no reason on record.' : `: ${quoted(decision.rationale)}`}`,
    decision.publicId,
  )

export function tellChange(
  { pin, before, after, fields, version, decision, rationale }: ExplainedChange,
  tell = inferred,
) {
  const paths = fields
    .map(({ path }) => path)
    .filter((path) => !['label', 'gitCommit', 'content', 'items', 'template', 'model', 'trials'].includes(path))
  const moved =
    before === after
      ? `The ${pin.toLowerCase()} ${after} changed`
      : `The ${pin.toLowerCase()} went from ${before ?? 'none'} to ${after ?? 'none'}`
  const how = paths.length > 0 ? ` (${clip(paths.join(', '), 120)})` : ''
  return tell(
    `${moved}${how}${rationale === null ? '.' : `: ${quoted(rationale)}`}`,
    version && versionId(version),
    decision?.publicId,
  )
}

/** Each also cites the jobs between which it changed. */
export const tellChanges = (changes: ExplainedChange[], ...jobIds: string[]) =>
  changes.map((change) => tellChange(change)).map(({ text, references }) => inferred(text, ...references, ...jobIds))

export function tellPrecedent({ precedent, title, resolution, changes }: Precedents['closest'][number]): Statement[] {
  const { earlier, hasSameCause, sharedFailures } = precedent
  const likeness = [
    hasSameCause ? 'the same cause' : 'another cause',
    sharedFailures ? `${plural(sharedFailures, 'failing item')} in common` : [],
  ].flat()
  const cause = earlier.cause ? ` (${earlier.cause.words})` : ''
  const past = derived(
    `On ${dayOf(new Date(earlier.at))}, ${title} was troubled${cause}, with ${listed(likeness)}.`,
    precedentId(precedent),
    `evaluation:${earlier.id}`,
  )
  if (!resolution)
    return [
      past,
      derived('No later job of that agent and dataset has been free of trouble.', `evaluation:${earlier.id}`),
    ]
  const deeds = resolution.decisions.map(
    (decision) => `${decision.artifactKind.toLowerCase()} ${lowered(deedOf(decision))}`,
  )
  const between =
    deeds.length > 0
      ? `these decisions: ${deeds.join('; ')}`
      : changes.length > 0
        ? `a change of ${listed(changes.map(({ pin }) => pin.toLowerCase()))}`
        : 'no change that Forge can see'
  const ids = [`evaluation:${resolution.job.id}`, ...resolution.decisions.map(({ publicId }) => publicId)]
  return [past, inferred(`That trouble ended with ${between}.`, ...ids)]
}

export function precedentsHeadline({ count, alike }: Precedents) {
  if (count === 0) return 'No earlier job of this agent, prompt or dataset was troubled.'
  const same =
    alike === 0 ? 'none with the same cause' : alike === count ? 'with the same cause' : `${alike} with the same cause`
  return `${plural(count, 'earlier job')} of this agent, prompt or dataset ${count === 1 ? 'was' : 'were'} troubled, ${same}.`
}
