import { pluralize } from '@broks-forge/sdk/format'
import { stemmer } from 'stemmer'
import { derivedStatement, MAX_LISTED, quoteVerbatim, unknownStatement } from '../../diagnosis/statements.ts'
import { loadKnowledge, type Knowledge } from '../../record/claims/knowledge.ts'
import { loadReferenceTitle } from '../../record/references.ts'
import { listRegistry } from '../../record/registry/registry.ts'
import { byWorstState } from '../../record/vocabulary.ts'
import { loadArtifact } from '../../versions/artifacts.ts'
import { artifactId } from '../../versions/kinds.ts'
import type { Intent } from '../intent.ts'
import { splitWords } from '../language/words.ts'
import { andMoreStatement } from '../explanations/statements.ts'

const FILLERS = /^(?:the|an?|our|my|so|far|please|topic|of|it|this|that|now|yet|already|anything|stuff|and|in|general)$/

/** What follows "about" or "on", as the start of each word, so that "refunds" finds "refund-bot". */
function parseTopic(text: string) {
  const [, topic = ''] = /\b(?:about|regarding|concerning|on|around|re|from|with|for)\b(.*)/i.exec(text) ?? []
  const words = splitWords(topic).filter((word) => !FILLERS.test(word))
  return {
    topic: words.join(' '),
    search: words.map((word) => (word.startsWith(stemmer(word)) ? stemmer(word) : word.slice(0, -1))).join(' '),
  }
}

const describeKnowledge = ({ artifact, chosen, decision, outcome }: Knowledge) =>
  derivedStatement(
    `${chosen} ${decision.rationale === null ? '' : `Why: ${quoteVerbatim(decision.rationale)} `}${outcome}`,
    `knowledge:${artifactId(artifact)}`,
    decision.publicId,
  )

export const knowledgeTopic: Intent = {
  cues: [[5.9, 'know', '!why', '!decision', '!contradict', '!evidence']],
  takes: ['agent', 'prompt', 'dataset', 'profile', 'provider'],
  isOfTopic: true,
  async answer({ ctx, project, artifact, question }) {
    const { topic, search } = parseTopic(question.text)
    const filter = { project: `project:${project.id}`, text: search || (artifact?.name ?? ''), first: MAX_LISTED }
    const [known, said] = await Promise.all([
      listRegistry(ctx, { ...filter, kinds: ['KNOWLEDGE'] }),
      listRegistry(ctx, { ...filter, kinds: ['DECISION'] }),
    ])
    const [entries, total, decisions] = await Promise.all([known.rows(), known.totalCount(), said.rows()])
    const artifactIds = new Set([...(artifact ? [artifact.id] : []), ...entries.nodes.map((entry) => entry.artifactId)])
    const all = await Promise.all([...artifactIds].map(async (id) => loadKnowledge(ctx, await loadArtifact(ctx, id))))
    const knowledge = all.filter((each) => each !== null)
    const reasons = decisions.nodes.filter(
      ({ id, detail }) => detail !== null && !knowledge.some(({ decision }) => decision.publicId === id),
    )
    const remembered = await Promise.all(
      reasons.map(async ({ id, detail }) =>
        derivedStatement(`${await loadReferenceTitle(ctx, id)}: ${quoteVerbatim(detail ?? '')}`, id),
      ),
    )
    const about = artifact?.name ?? topic
    const found = [
      knowledge.length > 0 && pluralize(Math.max(total, knowledge.length), 'measured choice'),
      reasons.length > 0 && 'written reasons',
    ].filter(Boolean)
    return {
      state: knowledge.map(({ assessment }) => assessment).sort(byWorstState)[0]?.state ?? 'UNKNOWN',
      headline: `The record has ${found.join(' and ') || 'nothing'}${about && ` about ${about}`}.`,
      steps:
        found.length > 0
          ? [
              ...knowledge.map(describeKnowledge),
              ...andMoreStatement(total, entries.nodes.length, filter.project),
              ...remembered,
              ...(decisions.hasNextPage
                ? [derivedStatement('The registry has older decisions too.', filter.project)]
                : []),
            ]
          : [
              unknownStatement(
                'It was looked for in the names of agents, prompts and datasets, and in every rationale.',
                filter.project,
              ),
            ],
      next: ['KNOWLEDGE_CONTRADICTIONS', 'DECISIONS_UNSUPPORTED'],
    }
  },
}
