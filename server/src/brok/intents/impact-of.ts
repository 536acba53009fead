import { derivedStatement } from '../../diagnosis/statements.ts'
import { loadEvolution } from '../../record/graph/evolution.ts'
import { loadGraphCentre, describeGraphNodes } from '../explanations/graph-nodes.ts'
import type { QuestionContext, Intent } from '../intent.ts'

export const dependencyImpact: Intent = {
  cues: [
    [6.6, 'depend', 'named', '!graph', '!should', '!runsWith'],
    [4.5, 'depend', '!runsWith'],
    [5.7, 'depend', 'it', '!graph', '!runsWith'],
  ],
  allows: ['chose', 'provider', 'howMany', 'who', 'where', 'change', 'agents'],
  takes: ['agent', 'prompt', 'dataset', 'provider'],
  needsArtifact: true,
  async answer(asked: QuestionContext) {
    const { id, name, centre, state } = await loadGraphCentre(asked)
    const { dependencies, dependents, impact, headline } = await loadEvolution(asked.ctx, centre)
    const further = impact.filter(({ distance, kind }) => distance > 1 && kind !== 'EVALUATION')
    const [used, uses, reach] = await Promise.all([
      describeGraphNodes(asked, dependents, 'It is used by'),
      describeGraphNodes(asked, dependencies, 'It uses'),
      describeGraphNodes(asked, further, 'Those evaluations are the evidence of'),
    ])
    return {
      state,
      headline: `${name}: ${headline}`,
      steps: [
        ...(used.length > 0 ? used : [derivedStatement('No job, and no active version, refers to it.', id)]),
        ...uses,
      ],
      impact: reach,
      actions: [{ text: 'Open the graph.', id, view: 'graph' }],
      about: { artifact: asked.artifact, provider: asked.provider },
      next: ['GRAPH_VIEW', 'FAILURE_EXPLAIN'],
    }
  },
}
