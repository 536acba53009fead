// The parts of briefs that go over every artifact of a kind, which no one question does.
import { adviceFor } from '../../diagnosis/advisor/advice.ts'
import { derived, suggested } from '../../diagnosis/statements.ts'
import { groupBy } from '../../platform/loaders.ts'
import { count, listed, plural } from '../../platform/text.ts'
import { titleOf } from '../../record/references.ts'
import { activeVersionOf, versionState } from '../../record/states.ts'
import { loadVersionHeads } from '../../record/timeline.ts'
import { byGravity } from '../../record/vocabulary.ts'
import { visibleArtifacts } from '../../versions/artifacts.ts'
import { artifactId, nounOf } from '../../versions/kinds.ts'
import type { Asked, Reply } from '../intent.ts'
import { promotionAdvice } from '../intents/promotion-advice.ts'
import { scopeId } from '../jobs-in-scope.ts'
import { andMore, MOST_TOLD, STATE_WORDS, tellState } from '../tell.ts'

type Kind = 'AGENT' | 'PROMPT' | 'DATASET'

const inUse = ({ ctx, project }: Asked, kinds: Kind[]) =>
  ctx.db.artifact.findMany({
    where: { ...visibleArtifacts(ctx), projectId: project.id, kind: { in: kinds }, status: 'ACTIVE', deletedAt: null },
    orderBy: { id: 'desc' },
  })

export async function standingOfAll(asked: Asked, kind: Kind): Promise<Reply> {
  const all = await Promise.all(
    (await inUse(asked, [kind])).map(async (artifact) => {
      const version = await activeVersionOf(asked.ctx, artifact)
      return { artifact, version, ...(await versionState(asked.ctx, version)) }
    }),
  )
  all.sort(byGravity)
  const counts = [...groupBy(all, ({ state }) => state)].map(
    ([state, alike]) => `${count(alike.length)} ${STATE_WORDS[state]}`,
  )
  const told = all.slice(0, MOST_TOLD)
  return {
    state: all[0]?.state ?? 'UNKNOWN',
    headline:
      all.length > 0
        ? `${plural(all.length, nounOf(kind))}: ${listed(counts)}.`
        : `There is no ${nounOf(kind)} in use.`,
    steps: [
      ...told.map((each) => tellState(each.artifact.name, each.version, each)),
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
  const artifacts = await inUse(asked, ['AGENT', 'PROMPT'])
  const newest = await Promise.all(
    artifacts.map(async (artifact) => ({
      artifact,
      id: (await loadVersionHeads(asked.ctx, artifact.id)).at(-1)?.id ?? '',
    })),
  )
  const waiting = newest
    .filter(({ artifact, id }) => id !== artifact.activeVersionId)
    .sort((a, b) => (a.id < b.id ? 1 : -1))
  const advice = await Promise.all(
    waiting.slice(0, MOST_TOLD).map(({ artifact }) => promotionAdvice.answer({ ...asked, artifact })),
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
