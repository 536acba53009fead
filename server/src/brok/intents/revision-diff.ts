import { clip, count, listed } from '@broks-forge/sdk/format'
import type { Json } from '@broks-forge/sdk/json'
import type { Version } from '../../../generated/prisma/client.ts'
import { itemChanges } from '../../datasets/item-diff.ts'
import { lowered, tellChange } from '../../diagnosis/investigation/telling.ts'
import { derived, MOST_TOLD, quoted } from '../../diagnosis/statements.ts'
import { jobId } from '../../evaluations/jobs.ts'
import type { Context } from '../../platform/context.ts'
import { hasClaim } from '../../record/claims.ts'
import { compareAlike } from '../../record/version-pairs.ts'
import { versionState } from '../../record/states.ts'
import { loadVersionHeads } from '../../record/timeline.ts'
import { diffFields, diffWords, type FieldChange } from '../../versions/diff.ts'
import { versionId } from '../../versions/kinds.ts'
import { loadVersion } from '../../versions/versions.ts'
import { changesBeside } from '../changes-beside.ts'
import type { Intent } from '../intent.ts'
import { andMore, tellComparison } from '../tell.ts'

function describe({ path, before, after }: FieldChange) {
  if (`${before}${after}`.length <= 160)
    return `${path}: from ${before === null ? 'nothing' : quoted(before)} to ${after === null ? 'nothing' : quoted(after)}.`
  const words = diffWords(before ?? '', after ?? '')
  const only = (kind: string) =>
    clip(
      words
        .filter((part) => part.kind === kind)
        .map(({ text }) => text.trim())
        .filter(Boolean)
        .join(' … '),
      200,
    )
  return `${path}: ${[only('REMOVED') && `removed ${quoted(only('REMOVED'))}`, only('ADDED') && `added ${quoted(only('ADDED'))}`].filter(Boolean).join('; ') || 'only its spacing'}.`
}

async function differencesOf(ctx: Context, from: Version, to: Version) {
  if (to.kind !== 'DATASET') {
    const fields = diffFields(from.content as Json, to.content as Json)
    return { gist: listed(fields.slice(0, MOST_TOLD).map(({ path }) => path)), lines: fields.map(describe) }
  }
  const kinds = ['ADDED', 'REMOVED', 'CHANGED'] as const
  const counts = await Promise.all(kinds.map((kind) => itemChanges(ctx, from.id, to.id, { kind }).totalCount()))
  const gist = listed(
    kinds.flatMap((kind, index) => (counts[index] ? `${count(counts[index])} ${kind.toLowerCase()}` : [])),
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
      versionState(ctx, to),
      differencesOf(ctx, from, to),
      otherVersion && hasClaim(artifact) ? compareAlike(ctx, from, to) : [],
      to.kind === 'AGENT'
        ? changesBeside(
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
    const told = beside?.changes.map((change) => tellChange(change, derived)) ?? []
    const jobIds = beside ? [beside.job, beside.before].map(jobId) : []
    return {
      state,
      headline: [
        own,
        ...told.map(({ text }) => `In its jobs, ${lowered(text)}`),
        ...comparisons.slice(0, 1).map(({ headline }) => headline),
      ].join(' '),
      steps: [
        ...told.map(({ text, references }) => derived(text, ...references, ...jobIds)),
        ...lines.slice(0, MOST_TOLD * 2).map((line) => derived(line, ...both)),
        ...andMore(lines.length, MOST_TOLD * 2, versionId(to)),
        ...comparisons.map((comparison) => tellComparison('In results', comparison)),
        derived(
          to.notes ? `The notes of v${to.number}: ${quoted(to.notes)}` : `v${to.number} has no notes.`,
          versionId(to),
        ),
      ],
      actions: [{ text: `Open v${to.number}.`, id: versionId(to) }],
      about: { artifact, version: to },
      next: to.kind === 'AGENT' || to.kind === 'PROMPT' ? ['EVIDENCE_SHOW', 'PROMOTION_ADVICE'] : ['IMPACT_OF'],
    }
  },
}
