// The parts of briefs that go over every artifact of a kind, which no one question does.
import { formatCount, formatList, pluralize } from '@broks-forge/sdk/format'
import { loadAdvice } from '../../diagnosis/advisor/advice.ts'
import { say, MAX_LISTED, sayUnknown } from '../../diagnosis/statements.ts'
import { groupBy } from '../../platform/graphql/loaders.ts'
import { loadArtifactsInUse, inUseSql, loadActiveVersion, loadArtifactState } from '../../record/states/states.ts'
import { byWorstState } from '../../record/vocabulary.ts'
import { loadArtifact } from '../../versions/artifacts.ts'
import { artifactId, kindNoun } from '../../versions/kinds.ts'
import type { QuestionContext, IntentReply } from '../intent.ts'
import { promotionAdvice } from '../intents/promotion-advice.ts'
import { scopeId } from '../scope/jobs-in-scope.ts'
import { sayRest, STATE_WORDS, sayState, sayEach, sayRecommendation } from '../explanations/statements.ts'

export async function summarizeArtifacts(asked: QuestionContext, kind: 'PROMPT' | 'DATASET'): Promise<IntentReply> {
  const { ctx, project } = asked
  const artifacts = await loadArtifactsInUse(ctx, project.id, [kind])
  const all = await Promise.all(
    artifacts.map(async (artifact) => ({ artifact, ...(await loadArtifactState(ctx, artifact)) })),
  )
  all.sort(byWorstState)
  const counts = [...groupBy(all, ({ state }) => state)].map(
    ([state, alike]) => `${formatCount(alike.length)} ${STATE_WORDS[state]}`,
  )
  const states = await sayEach(all, scopeId(asked), async (each) =>
    sayState(each.artifact.name, await loadActiveVersion(ctx, each.artifact), each),
  )
  return {
    state: all[0]?.state ?? 'UNKNOWN',
    headline:
      all.length > 0
        ? `${pluralize(all.length, kindNoun(kind))}: ${formatList(counts)}.`
        : `There is no ${kindNoun(kind)} in use.`,
    steps: [...states, say('Each is judged by the newest jobs of its active version.', scopeId(asked))],
    actions: all.slice(0, 1).map(({ artifact }) => ({ text: `Open ${artifact.name}.`, id: artifactId(artifact) })),
    next: ['RISK_RANKING', 'NEXT_WORK'],
  }
}

export async function summarizePromptAdvice(asked: QuestionContext): Promise<IntentReply> {
  const { ctx, project } = asked
  const { recommendations, advisors } = await loadAdvice(ctx, { projectId: project.id, isOfPrompts: true })
  const found = recommendations.filter(({ severity }) => severity !== 'INFO')
  return {
    state: found.length > 0 ? 'ATTENTION' : advisors[0]?.outcome === 'NOTHING_TO_FIND' ? 'HEALTHY' : 'UNKNOWN',
    headline: `The prompt advisor has ${found.length > 0 ? pluralize(found.length, 'recommendation') : 'no recommendation'}.`,
    steps: await sayEach(found, scopeId(asked), (each) => sayRecommendation(ctx, each)),
    actions: found.length > 0 ? [{ text: 'Open the advisor.', id: scopeId(asked), view: 'advisor' }] : [],
    next: [],
  }
}

/** Versions that are newer than the active one, the latest first. */
export async function summarizeWaitingVersions(asked: QuestionContext): Promise<IntentReply> {
  const { ctx, project } = asked
  const artifacts = await ctx.db.$queryRaw<{ id: string; isWaiting: boolean }[]>`
    SELECT a.id, newest.id <> a."activeVersionId" AS "isWaiting"
    FROM "Artifact" a, LATERAL (SELECT id FROM "Version" WHERE "artifactId" = a.id ORDER BY number DESC LIMIT 1) newest
    WHERE ${inUseSql(ctx, project.id, ['AGENT', 'PROMPT'])} ORDER BY newest.id DESC`
  const waiting = artifacts.filter(({ isWaiting }) => isWaiting)
  const advice = await Promise.all(
    waiting
      .slice(0, MAX_LISTED)
      .map(async ({ id }) => promotionAdvice.answer({ ...asked, artifact: await loadArtifact(ctx, id) })),
  )
  return {
    state: advice.toSorted(byWorstState)[0]?.state ?? (artifacts.length > 0 ? 'HEALTHY' : 'UNKNOWN'),
    headline:
      waiting.length > 0
        ? `${pluralize(waiting.length, 'version')} ${waiting.length === 1 ? 'is' : 'are'} newer than the active one.`
        : 'No version is waiting to be promoted.',
    steps: [
      ...advice.map(({ headline, state, steps }) =>
        (state === 'UNKNOWN' ? sayUnknown : say)(headline, ...steps.flatMap(({ references }) => references)),
      ),
      ...sayRest(waiting.length, advice.length, scopeId(asked)),
    ],
    actions: advice.flatMap(({ actions = [] }) => actions.filter(({ against }) => !against)),
    next: ['DECISIONS_UNSUPPORTED', 'PERIOD_SUMMARY'],
  }
}
