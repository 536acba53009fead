import { pluralize } from '@broks-forge/sdk/format'
import { derivedStatement } from '../../diagnosis/statements.ts'
import { countRepresented } from '../../record/graph/graph-builder.ts'
import { walkGraph } from '../../record/graph/walk.ts'
import { loadGraphCentre, describeGraphNodes } from '../explanations/graph-nodes.ts'
import type { Intent } from '../intent.ts'

export const graphView: Intent = {
  cues: [
    [6.6, 'graph', 'named', '!fail'],
    [5, 'graph', '!fail', '!stranger', '!cost', '!latency'],
  ],
  allows: ['aProvider', 'depend'],
  takes: ['agent', 'prompt', 'dataset', 'provider'],
  async answer(asked) {
    const { id, name, centre, state } = await loadGraphCentre(asked)
    const isProject = !asked.artifact && !asked.provider
    const { nodes } = (await walkGraph(asked.ctx, centre, isProject ? 1 : 2)).finish()
    const near = nodes.filter(({ distance, kind }) => distance > 0 && kind !== 'ORGANIZATION' && kind !== 'PROJECT')
    const total = countRepresented(near)
    return {
      state,
      headline: isProject
        ? `${name} holds ${pluralize(total, 'thing')}, its evaluations aside.`
        : `${pluralize(total, 'thing')} ${total === 1 ? 'is' : 'are'} within two steps of ${name}.`,
      steps:
        total > 0
          ? await describeGraphNodes(asked, near, isProject ? 'It holds' : 'It is linked to')
          : [derivedStatement('Nothing refers to it.', id)],
      actions: [{ text: 'Open the graph.', id, view: 'graph' }],
      about: { artifact: asked.artifact, provider: asked.provider },
      next: isProject ? ['SYSTEM_STATE'] : ['IMPACT_OF'],
    }
  },
}
