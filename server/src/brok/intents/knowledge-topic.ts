import { plural } from '@broks-forge/sdk/format'
import { stemmer } from 'stemmer'
import { derived, MOST_TOLD, quoted, unknown } from '../../diagnosis/statements.ts'
import { knowledgeOf, type Knowledge } from '../../record/knowledge.ts'
import { titleOf } from '../../record/references.ts'
import { registryOf } from '../../record/registry.ts'
import { byGravity } from '../../record/vocabulary.ts'
import { loadArtifact } from '../../versions/artifacts.ts'
import { artifactId } from '../../versions/kinds.ts'
import type { Intent } from '../intent.ts'
import { wordsOf } from '../language/words.ts'
import { andMore } from '../tell.ts'

const FILLERS = /^(?:the|an?|our|my|so|far|please|topic|of|it|this|that|now|yet|already|anything|stuff|and|in|general)$/

/** What follows "about" or "on", as the start of each word, so that "refunds" finds "refund-bot". */
function topicOf(text: string) {
  const [, topic = ''] = /\b(?:about|regarding|concerning|on|around|re|from|with|for)\b(.*)/i.exec(text) ?? []
  const words = wordsOf(topic).filter((word) => !FILLERS.test(word))
  return {
    topic: words.join(' '),
    search: words.map((word) => (word.startsWith(stemmer(word)) ? stemmer(word) : word.slice(0, -1))).join(' '),
  }
}

const tellKnowledge = ({ artifact, chosen, decision, outcome }: Knowledge) =>
  derived(
    `${chosen} ${decision.rationale === null ? '' : `Why: ${quoted(decision.rationale)} `}${outcome}`,
    `knowledge:${artifactId(artifact)}`,
    decision.publicId,
  )

export const knowledgeTopic: Intent = {
  cues: [[5.9, 'know', '!why', '!decision', '!contradict', '!evidence']],
  takes: ['agent', 'prompt', 'dataset', 'profile', 'provider'],
  isOfTopic: true,
  async answer({ ctx, project, artifact, question }) {
    const { topic, search } = topicOf(question.text)
    const filter = { project: `project:${project.id}`, text: search || (artifact?.name ?? ''), first: MOST_TOLD }
    const [known, said] = await Promise.all([
      registryOf(ctx, { ...filter, kinds: ['KNOWLEDGE'] }),
      registryOf(ctx, { ...filter, kinds: ['DECISION'] }),
    ])
    const [entries, total, decisions] = await Promise.all([known.rows(), known.totalCount(), said.rows()])
    const artifactIds = new Set([...(artifact ? [artifact.id] : []), ...entries.nodes.map((entry) => entry.artifactId)])
    const all = await Promise.all([...artifactIds].map(async (id) => knowledgeOf(ctx, await loadArtifact(ctx, id))))
    const knowledge = all.filter((each) => each !== null)
    const reasons = decisions.nodes.filter(
      ({ id, detail }) => detail !== null && !knowledge.some(({ decision }) => decision.publicId === id),
    )
    const remembered = await Promise.all(
      reasons.map(async ({ id, detail }) => derived(`${await titleOf(ctx, id)}: ${quoted(detail ?? '')}`, id)),
    )
    const about = artifact?.name ?? topic
    const found = [
      knowledge.length > 0 && plural(Math.max(total, knowledge.length), 'measured choice'),
      reasons.length > 0 && 'written reasons',
    ].filter(Boolean)
    return {
      state: knowledge.map(({ assessment }) => assessment).sort(byGravity)[0]?.state ?? 'UNKNOWN',
      headline: `The record has ${found.join(' and ') || 'nothing'}${about && ` about ${about}`}.`,
      steps:
        found.length > 0
          ? [
              ...knowledge.map(tellKnowledge),
              ...andMore(total, entries.nodes.length, filter.project),
              ...remembered,
              ...(decisions.hasNextPage ? [derived('The registry has older decisions too.', filter.project)] : []),
            ]
          : [
              unknown(
                'It was looked for in the names of agents, prompts and datasets, and in every rationale.',
                filter.project,
              ),
            ],
      next: ['KNOWLEDGE_CONTRADICTIONS', 'DECISIONS_UNSUPPORTED'],
    }
  },
}
