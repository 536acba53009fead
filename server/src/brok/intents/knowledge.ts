import { pluralize, formatCount } from '@broks-forge/sdk/format'
import { stemmer } from 'stemmer'
import { say, MAX_LISTED, quote, sayUnknown, compact } from '../../diagnosis/statements.ts'
import { loadKnowledge, type Knowledge } from '../../record/claims/claims.ts'
import { loadReferenceTitle } from '../../record/references.ts'
import { listRegistry } from '../../record/registry/registry.ts'
import { byWorstState } from '../../record/vocabulary.ts'
import { loadArtifact } from '../../versions/artifacts.ts'
import { artifactId } from '../../versions/kinds.ts'
import { loadDecisions } from '../../record/decisions/decisions.ts'
import { deriveStanding } from '../../record/claims/derive-claim.ts'
import { filterVersionChoices } from '../../record/decisions/derive-decisions.ts'
import { loadArtifactsInUse, loadActiveVersion, loadArtifactState } from '../../record/states/states.ts'
import type { Intent } from '../intent.ts'
import { splitWords } from '../language/words.ts'
import { sayRest, investigateAction, sayEach } from '../explanations/statements.ts'
import { scopeId } from '../scope/jobs-in-scope.ts'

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
  say(
    `${chosen} ${decision.rationale === null ? '' : `Why: ${quote(decision.rationale)} `}${outcome}`,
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
      reasons.map(async ({ id, detail }) => say(`${await loadReferenceTitle(ctx, id)}: ${quote(detail ?? '')}`, id)),
    )
    const about = artifact?.name ?? topic
    const found = compact([
      knowledge.length > 0 && pluralize(Math.max(total, knowledge.length), 'measured choice'),
      reasons.length > 0 && 'written reasons',
    ])
    const searched = 'It was looked for in the names of agents, prompts and datasets, and in every rationale.'
    return {
      state: knowledge.map(({ assessment }) => assessment).sort(byWorstState)[0]?.state ?? 'UNKNOWN',
      headline: `The record has ${found.join(' and ') || 'nothing'}${about && ` about ${about}`}.`,
      steps:
        found.length > 0
          ? compact([
              ...knowledge.map(describeKnowledge),
              ...sayRest(total, entries.nodes.length, filter.project),
              ...remembered,
              decisions.hasNextPage && say('The registry has older decisions too.', filter.project),
            ])
          : [sayUnknown(searched, filter.project)],
      next: ['KNOWLEDGE_CONTRADICTIONS', 'DECISIONS_UNSUPPORTED'],
    }
  },
}

export const knowledgeContradictions: Intent = {
  cues: [
    [7.2, 'contradict', ['know', 'evidence']],
    [7.1, 'contradict', ['decision', 'evaluation']],
    [5.2, 'contradict', '!stranger'],
  ],
  allows: ['where', 'chose'],
  takes: ['agent', 'prompt'],
  async answer(asked) {
    const { ctx, project, artifact } = asked
    const artifacts = artifact ? [artifact] : await loadArtifactsInUse(ctx, project.id, ['AGENT', 'PROMPT'])
    const all = await Promise.all(
      artifacts.map(async (chosen) => {
        const assessment = await loadArtifactState(ctx, chosen)
        return { chosen, assessment, standing: deriveStanding(assessment) }
      }),
    )
    const measured = all.filter(({ standing }) => standing !== 'UNMEASURED')
    const contradicted = measured.filter(({ standing }) => standing === 'CONTRADICTED')
    const steps = await sayEach(contradicted, scopeId(asked), async ({ chosen, assessment }) => {
      const [version, decisions] = await Promise.all([loadActiveVersion(ctx, chosen), loadDecisions(ctx, chosen.id)])
      const decision = filterVersionChoices(decisions).at(-1)
      const why = decision?.rationale ? ` for ${quote(decision.rationale)}` : ''
      const [worst] = assessment.decidingJobs
      return say(
        `${chosen.name} v${version.number} was chosen${why}, and is failing. ${assessment.reason}`,
        `claim:${artifactId(chosen)}`,
        decision?.publicId,
        worst && `evidence:evaluation:${worst.job.id}`,
      )
    })
    const among = `${pluralize(measured.length, 'active version')} that jobs have measured`
    return {
      state: contradicted.length > 0 ? 'FAILED' : measured.length > 0 ? 'HEALTHY' : 'UNKNOWN',
      headline:
        measured.length === 0
          ? 'No active version has been measured, so nothing can be contradicted.'
          : `The evidence contradicts ${contradicted.length > 0 ? formatCount(contradicted.length) : 'none'} of the ${among}.`,
      steps: [...steps, say('Each was set against its newest job on every dataset.', scopeId(asked))],
      actions: contradicted
        .slice(0, 1)
        .flatMap(({ assessment }) => assessment.decidingJobs.slice(0, 1).map(({ job }) => investigateAction(job.id))),
      next: ['DECISIONS_UNSUPPORTED', 'RISK_RANKING'],
    }
  },
}
