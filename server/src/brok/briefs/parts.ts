// The parts of briefs that go over every artifact of a kind, which no one question does.
import { count, listed, plural } from '@broks-forge/sdk/format'
import { adviceFor } from '../../diagnosis/advisor/advice.ts'
import { derived, MOST_TOLD, suggested } from '../../diagnosis/statements.ts'
import { groupBy } from '../../platform/loaders.ts'
import { artifactsInUse, isInUseIn } from '../../record/in-use.ts'
import { titleOf } from '../../record/references.ts'
import { activeVersionOf, artifactState } from '../../record/states.ts'
import { byGravity } from '../../record/vocabulary.ts'
import { loadArtifact } from '../../versions/artifacts.ts'
import { artifactId, nounOf } from '../../versions/kinds.ts'
import type { Asked, Reply } from '../intent.ts'
import { promotionAdvice } from '../intents/promotion-advice.ts'
import { scopeId } from '../jobs-in-scope.ts'
import { andMore, STATE_WORDS, tellState } from '../tell.ts'

export async function standingOfAll(asked: Asked, kind: 'PROMPT' | 'DATASET'): Promise<Reply> {
  const { ctx, project } = asked
  const artifacts = await artifactsInUse(ctx, project.id, [kind])
  const all = await Promise.all(
    artifacts.map(async (artifact) => ({ artifact, ...(await artifactState(ctx, artifact)) })),
  )
  all.sort(byGravity)
  const counts = [...groupBy(all, ({ state }) => state)].map(
    ([state, alike]) => `${count(alike.length)} ${STATE_WORDS[state]}`,
  )
  const told = all.slice(0, MOST_TOLD)
  const states = await Promise.all(
    told.map(async (each) => tellState(each.artifact.name, await activeVersionOf(ctx, each.artifact), each)),
  )
  return {
    state: all[0]?.state ?? 'UNKNOWN',
    headline:
      all.length > 0
        ? `${plural(all.length, nounOf(kind))}: ${listed(counts)}.`
        : `There is no ${nounOf(kind)} in use.`,
    steps: [
      ...states,
      ...andMore(all.length, told.length, scopeId(asked)),
      derived('Each is judged by the newest jobs of its active version.', scopeId(asked)),
    ],
    actions: told.slice(0, 1).map(({ artifact }) => ({ text: `Open ${artifact.name}.`, id: artifactId(artifact) })),
    next: ['RISK_RANKING', 'NEXT_WORK'],
  }
}

export async function promptAdvice(asked: Asked): Promise<Reply> {
  const { ctx, project } = asked
  const { recommendations, advisors } = await adviceFor(ctx, { projectId: project.id, isOfPrompts: true })
  const found = recommendations.filter(({ severity }) => severity !== 'INFO')
  const steps = await Promise.all(
    found
      .slice(0, MOST_TOLD)
      .map(async ({ subjectId, title, howToFix }) =>
        suggested(`${await titleOf(ctx, subjectId)}: ${title}. ${howToFix}`, subjectId),
      ),
  )
  return {
    state: found.length > 0 ? 'ATTENTION' : advisors[0]?.outcome === 'NOTHING_TO_FIND' ? 'HEALTHY' : 'UNKNOWN',
    headline: `The prompt advisor has ${found.length > 0 ? plural(found.length, 'recommendation') : 'no recommendation'}.`,
    steps: [...steps, ...andMore(found.length, steps.length, scopeId(asked))],
    actions: found.length > 0 ? [{ text: 'Open the advisor.', id: scopeId(asked), view: 'advisor' }] : [],
    next: [],
  }
}

/** Versions that are newer than the active one, the latest first. */
export async function waitingVersions(asked: Asked): Promise<Reply> {
  const { ctx, project } = asked
  const artifacts = await ctx.db.$queryRaw<{ id: string; isWaiting: boolean }[]>`
    SELECT a.id, newest.id <> a."activeVersionId" AS "isWaiting"
    FROM "Artifact" a, LATERAL (SELECT id FROM "Version" WHERE "artifactId" = a.id ORDER BY number DESC LIMIT 1) newest
    WHERE ${isInUseIn(ctx, project.id, ['AGENT', 'PROMPT'])} ORDER BY newest.id DESC`
  const waiting = artifacts.filter(({ isWaiting }) => isWaiting)
  const advice = await Promise.all(
    waiting
      .slice(0, MOST_TOLD)
      .map(async ({ id }) => promotionAdvice.answer({ ...asked, artifact: await loadArtifact(ctx, id) })),
  )
  return {
    state: advice.toSorted(byGravity)[0]?.state ?? (artifacts.length > 0 ? 'HEALTHY' : 'UNKNOWN'),
    headline:
      waiting.length > 0
        ? `${plural(waiting.length, 'version')} ${waiting.length === 1 ? 'is' : 'are'} newer than the active one.`
        : 'No version is waiting to be promoted.',
    steps: [
      ...advice.map(({ headline, state, steps }) => ({
        text: headline,
        basis: state === 'UNKNOWN' ? ('UNKNOWN' as const) : ('DERIVED' as const),
        references: [...new Set(steps.flatMap(({ references }) => references))],
      })),
      ...andMore(waiting.length, advice.length, scopeId(asked)),
    ],
    actions: advice.flatMap(({ actions = [] }) => actions.filter(({ against }) => !against)),
    next: ['DECISIONS_UNSUPPORTED', 'PERIOD_SUMMARY'],
  }
}
