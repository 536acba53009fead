import { labelPath } from '@broks-forge/sdk/field-labels'
import { nameField } from '@broks-forge/sdk/comparison-wording'
import { formatCount, formatList } from '@broks-forge/sdk/format'
import type { Json } from '@broks-forge/sdk/json'
import type { Version, EvaluationJob, Prisma } from '../../../generated/prisma/client.ts'
import { pageItemChanges } from '../../datasets/items/item-diff.ts'
import { lowerFirst, sayChange } from '../../diagnosis/investigation/record-statements.ts'
import { say, MAX_LISTED, quote, compact } from '../../diagnosis/statements.ts'
import { toJobId } from '../../evaluations/jobs/jobs.ts'
import type { Context } from '../../platform/context.ts'
import { hasClaim } from '../../record/claims/claims.ts'
import { compareLikeForLike } from '../../record/claims/version-pairs.ts'
import { loadVersionState } from '../../record/states/states.ts'
import { loadVersionHeads } from '../../record/decisions/decisions.ts'
import { diffFields, diffWords, type FieldChange } from '../../versions/diff.ts'
import { versionId } from '../../versions/kinds.ts'
import { loadVersion } from '../../versions/versions.ts'
import { loadExplainedChanges } from '../../record/blame/explained-changes.ts'
import { happenedAt } from '../../record/job-sql.ts'
import type { Intent, QuestionContext } from '../intent.ts'
import { sayRest, sayComparison, quoteStart } from '../explanations/statements.ts'
import { scopeJobsWhere, NEWEST_FIRST } from '../scope/jobs-in-scope.ts'

/** In SQL, a null differs from nothing. */
const whereDifferent = (column: 'promptVersionId' | 'modelOverride', job: EvaluationJob) => [
  { [column]: { not: job[column] } },
  ...(job[column] === null ? [] : [{ [column]: null }]),
]

/**
 * An agent also changes with the prompt, or the model, that its jobs run it with. Its versions do not show that.
 * Between the newest job in scope and the newest job on its dataset that ran `from`, or without one, the last that ran
 * something else. Null if the prompt and the model are as they were.
 */
async function findPromptAndModelChanges(asked: QuestionContext, from: Version | undefined) {
  const { ctx } = asked
  const newest = (where: Prisma.EvaluationJobWhereInput) =>
    ctx.db.evaluationJob.findFirst({ where, orderBy: NEWEST_FIRST })
  const job = asked.job ?? (await newest(scopeJobsWhere(asked)))
  if (!job) return null
  const { artifactId } = await loadVersion(ctx, job.datasetVersionId)
  const unlike = {
    completedAt: { lt: happenedAt(job) },
    OR: [
      { agentVersionId: { not: job.agentVersionId } },
      ...whereDifferent('promptVersionId', job),
      ...whereDifferent('modelOverride', job),
    ],
  }
  const before = await newest({
    agentId: job.agentId,
    datasetVersion: { artifactId },
    ...(from ? { agentVersionId: from.id, completedAt: { not: null } } : unlike),
  })
  if (!before) return null
  const changes = (await loadExplainedChanges(ctx, before, job)).filter(
    ({ pin }) => pin === 'PROMPT' || (pin === 'MODEL' && before.modelOverride !== job.modelOverride),
  )
  return changes.length > 0 ? { before, job, changes } : null
}

function describeFieldChange({ path, before, after }: FieldChange) {
  if (before && after && nameField(path) !== path)
    return `${labelPath(path)}: it changed. Forge keeps only its hash, so see the diff where the code is kept.`
  if (`${before}${after}`.length <= 160)
    return `${labelPath(path)}: from ${before === null ? 'nothing' : quote(before)} to ${after === null ? 'nothing' : quote(after)}.`
  const words = diffWords(before ?? '', after ?? '')
  const parts = ['REMOVED', 'ADDED'].map((kind) => {
    const texts = compact(words.filter((part) => part.kind === kind).map(({ text }) => text.trim()))
    return texts.length > 0 && `${kind.toLowerCase()} ${quoteStart(texts.join(' … '))}`
  })
  return `${labelPath(path)}: ${compact(parts).join('; ') || 'only its spacing'}.`
}

async function loadDifferences(ctx: Context, from: Version, to: Version) {
  if (to.kind !== 'DATASET') {
    const fields = diffFields(from.content as Json, to.content as Json)
    const gist = formatList(fields.slice(0, MAX_LISTED).map(({ path }) => labelPath(path)))
    return { gist, lines: fields.map(describeFieldChange) }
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
    const scope = { ...asked, version: named && to, job: isRange ? undefined : asked.job }
    const [{ state }, { gist, lines }, comparisons, beside] = await Promise.all([
      loadVersionState(ctx, to),
      loadDifferences(ctx, from, to),
      otherVersion && hasClaim(artifact) ? compareLikeForLike(ctx, from, to) : [],
      to.kind === 'AGENT' ? findPromptAndModelChanges(scope, isRange ? from : undefined) : null,
    ])
    const both = [versionId(to), versionId(from)]
    const own =
      from.id === to.id
        ? `${artifact.name} has no version ${isStart ? 'after' : 'before'} v${to.number}.`
        : `From v${from.number} to v${to.number}, ${artifact.name} changed in ${gist || 'nothing but its order'}.`
    const told = beside?.changes.map((change) => sayChange(change, say)) ?? []
    const jobIds = beside ? [beside.job, beside.before].map(toJobId) : []
    return {
      state,
      headline: [
        own,
        ...told.map(({ text }) => `In its jobs, ${lowerFirst(text)}`),
        ...comparisons.slice(0, 1).map(({ headline }) => headline),
      ].join(' '),
      steps: [
        ...told.map(({ text, references }) => say(text, ...references, ...jobIds)),
        ...lines.slice(0, MAX_LISTED * 2).map((line) => say(line, ...both)),
        ...sayRest(lines.length, MAX_LISTED * 2, versionId(to)),
        ...comparisons.map((comparison) => sayComparison('In results', comparison)),
        say(to.notes ? `The notes of v${to.number}: ${quote(to.notes)}` : `v${to.number} has no notes.`, versionId(to)),
      ],
      actions: [{ text: `Open v${to.number}.`, id: versionId(to) }],
      about: { artifact, version: to },
      next: to.kind === 'AGENT' || to.kind === 'PROMPT' ? ['EVIDENCE_SHOW', 'PROMOTION_ADVICE'] : ['IMPACT_OF'],
    }
  },
}
