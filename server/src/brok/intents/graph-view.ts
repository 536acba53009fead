import { plural } from '@broks-forge/sdk/format'
import { derived } from '../../diagnosis/statements.ts'
import { sizeOf } from '../../record/graph/drawing.ts'
import { walk } from '../../record/graph/walk.ts'
import { centreOf, tellNodes } from '../graph-nodes.ts'
import type { Intent } from '../intent.ts'

export const graphView: Intent = {
  cues: [
    [6.6, 'graph', 'named', '!fail'],
    [5, 'graph', '!fail', '!stranger', '!cost', '!latency'],
  ],
  allows: ['aProvider', 'depend'],
  takes: ['agent', 'prompt', 'dataset', 'provider'],
  async answer(asked) {
    const { id, name, centre, state } = await centreOf(asked)
    const isProject = !asked.artifact && !asked.provider
    const { nodes } = (await walk(asked.ctx, centre, isProject ? 1 : 2)).finish()
    const near = nodes.filter(({ distance, kind }) => distance > 0 && kind !== 'ORGANIZATION' && kind !== 'PROJECT')
    const total = sizeOf(near)
    return {
      state,
      headline: isProject
        ? `${name} holds ${plural(total, 'thing')}, its evaluations aside.`
        : `${plural(total, 'thing')} ${total === 1 ? 'is' : 'are'} within two steps of ${name}.`,
      steps:
        total > 0
          ? await tellNodes(asked, near, isProject ? 'It holds' : 'It is linked to')
          : [derived('Nothing refers to it.', id)],
      actions: [{ text: 'Open the graph.', id, view: 'graph' }],
      about: { artifact: asked.artifact, provider: asked.provider },
      next: isProject ? ['SYSTEM_STATE'] : ['IMPACT_OF'],
    }
  },
}
