import { pluralize, formatList } from '@broks-forge/sdk/format'
import { say, MAX_LISTED } from '../../diagnosis/statements.ts'
import { countRepresented, type GraphNode } from '../../record/graph/graph-builder.ts'
import { walkGraph, findCentre, type GraphCentre } from '../../record/graph/walk.ts'
import { groupBy } from '../../platform/graphql/loaders.ts'
import { loadAttention } from '../../record/states/attention.ts'
import { loadReferenceState, loadReferenceTitle } from '../../record/references.ts'
import { loadEvolution } from '../../record/graph/evolution.ts'
import type { Intent, QuestionContext } from '../intent.ts'
import { toSubjectId } from '../scope/subject.ts'

/** The graph has artifacts, not their versions. */
async function loadGraphCentre({ ctx, project, artifact, provider }: QuestionContext) {
  const id = toSubjectId({ artifact, provider }) ?? `project:${project.id}`
  const [centre, name, state] = await Promise.all([
    findCentre(ctx, id),
    loadReferenceTitle(ctx, id),
    artifact || provider ? loadReferenceState(ctx, id) : loadAttention(ctx, project.id).then((all) => all.state),
  ])
  return { id, name, centre: centre as GraphCentre, state: state ?? 'UNKNOWN' }
}

/** A statement for each kind, which counts them all and names a few. */
function describeGraphNodes({ ctx }: QuestionContext, nodes: GraphNode[], lead: string) {
  return Promise.all(
    [...groupBy(nodes, ({ kind }) => kind)].map(async ([kind, alike]) => {
      const total = countRepresented(alike)
      const ids = alike.flatMap(({ id, crowd }) => (crowd ? (crowd.newest ?? []) : id)).slice(0, MAX_LISTED)
      const names = await Promise.all(ids.map((id) => loadReferenceTitle(ctx, id)))
      const which = names.length === 0 ? '' : `${total > names.length ? ', such as' : ':'} ${formatList(names)}`
      const cited = ids.length > 0 ? ids : alike.map(({ crowd }) => crowd?.of)
      return say(`${lead} ${pluralize(total, kind.toLowerCase())}${which}.`, ...cited)
    }),
  )
}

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
          : [say('Nothing refers to it.', id)],
      actions: [{ text: 'Open the graph.', id, view: 'graph' }],
      about: { artifact: asked.artifact, provider: asked.provider },
      next: isProject ? ['SYSTEM_STATE'] : ['IMPACT_OF'],
    }
  },
}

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
      steps: [...(used.length > 0 ? used : [say('No job, and no active version, refers to it.', id)]), ...uses],
      impact: reach,
      actions: [{ text: 'Open the graph.', id, view: 'graph' }],
      about: { artifact: asked.artifact, provider: asked.provider },
      next: ['GRAPH_VIEW', 'FAILURE_EXPLAIN'],
    }
  },
}
