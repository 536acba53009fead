import { truncate, formatCount, formatList } from '@broks-forge/sdk/format'
import type { Json } from '@broks-forge/sdk/json'
import type { Version } from '../../../generated/prisma/client.ts'
import { pageItemChanges } from '../../datasets/items/item-diff.ts'
import { lowerFirst, toChangeStatement } from '../../diagnosis/investigation/record-statements.ts'
import { derivedStatement, MAX_LISTED, quoteVerbatim } from '../../diagnosis/statements.ts'
import { toJobId } from '../../evaluations/jobs/jobs.ts'
import type { Context } from '../../platform/context.ts'
import { hasClaim } from '../../record/claims/claims.ts'
import { compareLikeForLike } from '../../record/claims/version-pairs.ts'
import { loadVersionState } from '../../record/states/states.ts'
import { loadVersionHeads } from '../../record/decisions/timeline.ts'
import { diffFields, diffWords, type FieldChange } from '../../versions/diff.ts'
import { versionId } from '../../versions/kinds.ts'
import { loadVersion } from '../../versions/versions.ts'
import { findPromptAndModelChanges } from '../scope/prompt-and-model-changes.ts'
import type { Intent } from '../intent.ts'
import { andMoreStatement, comparisonStatement } from '../explanations/statements.ts'

function describeFieldChange({ path, before, after }: FieldChange) {
  if (`${before}${after}`.length <= 160)
    return `${path}: from ${before === null ? 'nothing' : quoteVerbatim(before)} to ${after === null ? 'nothing' : quoteVerbatim(after)}.`
  const words = diffWords(before ?? '', after ?? '')
  const only = (kind: string) =>
    truncate(
      words
        .filter((part) => part.kind === kind)
        .map(({ text }) => text.trim())
        .filter(Boolean)
        .join(' … '),
      200,
    )
  return `${path}: ${[only('REMOVED') && `removed ${quoteVerbatim(only('REMOVED'))}`, only('ADDED') && `added ${quoteVerbatim(only('ADDED'))}`].filter(Boolean).join('; ') || 'only its spacing'}.`
}

async function loadDifferences(ctx: Context, from: Version, to: Version) {
  if (to.kind !== 'DATASET') {
    const fields = diffFields(from.content as Json, to.content as Json)
    return {
      gist: formatList(fields.slice(0, MAX_LISTED).map(({ path }) => path)),
      lines: fields.map(describeFieldChange),
    }
  }
  const kinds = ['ADDED', 'REMOVED', 'CHANGED'] as const
  const counts = await Promise.all(kinds.map((kind) => pageItemChanges(ctx, from.id, to.id, { kind }).totalCount()))
  const gist = formatList(
    kinds.flatMap((kind, index) => (counts[index] ? `${formatCount(counts[index])} ${kind.toLowerCase()}` : [])),
  )
  return { gist: gist && `its items (${gist})`, lines: gist ? [`Items: ${gist}.`] : [] }
}

export const revisionDiff: Intent = {
  cues: [
    [5.8, 'change', 'twoVersions'],
    [5.3, 'change', 'version', '!why', '!should'],
    [3.5, 'twoVersions', '!should', '!why'],
    [2.9, 'change', 'past', '!why', '!depend', '!window', '!stranger'],
    [4.3, 'change', 'named', '!why', '!depend', '!aProvider'],
    [2.9, 'change', 'it', 'which', '!why', '!depend', '!window', '!stranger'],
  ],
  allows: ['before', 'live'],
  takes: ['agent', 'prompt', 'dataset', 'profile'],
  needsArtifact: true,
  async answer(asked) {
    const { ctx, artifact, version: named, otherVersion, question } = asked
    const ids = (await loadVersionHeads(ctx, artifact.id)).map(({ id }) => id)
    const isStart = ['since', 'from', 'after', 'than'].includes(question.versions[0]?.after ?? '')
    const toId = otherVersion?.id ?? (isStart ? undefined : named?.id) ?? (ids.at(-1) as string)
    const fromId = (otherVersion || isStart ? named?.id : undefined) ?? ids[ids.indexOf(toId) - 1] ?? toId
    const [from, to] = (await Promise.all([fromId, toId].map((id) => loadVersion(ctx, id)))).sort(
      (a, b) => a.number - b.number,
    ) as [Version, Version]
    const isRange = question.versions.length > 0 && from.id !== to.id
    const [{ state }, { gist, lines }, comparisons, beside] = await Promise.all([
      loadVersionState(ctx, to),
      loadDifferences(ctx, from, to),
      otherVersion && hasClaim(artifact) ? compareLikeForLike(ctx, from, to) : [],
      to.kind === 'AGENT'
        ? findPromptAndModelChanges(
            { ...asked, version: named && to, job: isRange ? undefined : asked.job },
            isRange ? from : undefined,
          )
        : null,
    ])
    const both = [versionId(to), versionId(from)]
    const own =
      from.id === to.id
        ? `${artifact.name} has no version ${isStart ? 'after' : 'before'} v${to.number}.`
        : `From v${from.number} to v${to.number}, ${artifact.name} changed in ${gist || 'nothing but its order'}.`
    const told = beside?.changes.map((change) => toChangeStatement(change, derivedStatement)) ?? []
    const jobIds = beside ? [beside.job, beside.before].map(toJobId) : []
    return {
      state,
      headline: [
        own,
        ...told.map(({ text }) => `In its jobs, ${lowerFirst(text)}`),
        ...comparisons.slice(0, 1).map(({ headline }) => headline),
      ].join(' '),
      steps: [
        ...told.map(({ text, references }) => derivedStatement(text, ...references, ...jobIds)),
        ...lines.slice(0, MAX_LISTED * 2).map((line) => derivedStatement(line, ...both)),
        ...andMoreStatement(lines.length, MAX_LISTED * 2, versionId(to)),
        ...comparisons.map((comparison) => comparisonStatement('In results', comparison)),
        derivedStatement(
          to.notes ? `The notes of v${to.number}: ${quoteVerbatim(to.notes)}` : `v${to.number} has no notes.`,
          versionId(to),
        ),
      ],
      actions: [{ text: `Open v${to.number}.`, id: versionId(to) }],
      about: { artifact, version: to },
      next: to.kind === 'AGENT' || to.kind === 'PROMPT' ? ['EVIDENCE_SHOW', 'PROMOTION_ADVICE'] : ['IMPACT_OF'],
    }
  },
}
