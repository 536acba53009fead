import { Project } from '../../access/organizations/projects.graphql.ts'
import { loadProject } from '../../access/organizations/projects.ts'
import { builder, describedEnum } from '../../platform/graphql/builder.ts'
import { defineConnection, pageArgs, pagedList } from '../../platform/graphql/connections.ts'
import { Node, registerNode } from '../../platform/graphql/nodes.ts'
import { pageInMemory } from '../../platform/graphql/paging.ts'
import { Provider } from '../../providers/providers.graphql.ts'
import { loadReferenceState } from '../references.ts'
import { ReferenceKindEnum, StateEnum } from '../vocabulary.graphql.ts'
import { findCentre, MAX_GRAPH_DEPTH, walkGraph } from './walk.ts'
import { EDGE_KINDS, createGraphNode, type GraphBuilder, type GraphEdge, type GraphNode } from './graph-builder.ts'
import { loadEvolution, type Evolution } from './evolution.ts'
import { loadCrowdMembers } from './members.ts'
import { findModel, modelId } from './models.ts'
import { loadNodeTitle } from './node-title.ts'
import { addDerivedNodes } from './overlay.ts'

const Model = builder.objectRef<NonNullable<Awaited<ReturnType<typeof findModel>>>>('Model').implement({
  description: "A model's name, as an agent or a judge uses it.",
  interfaces: [Node],
  fields: (t) => ({
    id: t.id({ resolve: modelId }),
    name: t.exposeString('name'),
    provider: t.expose('provider', { type: Provider, nullable: true, description: "Null behind an agent's own URL." }),
    project: t.field({ type: Project, resolve: ({ projectId }, _args, ctx) => loadProject(ctx, projectId) }),
  }),
})
registerNode('model', Model.name, findModel)

const GraphNodeType = builder.objectRef<GraphNode>('GraphNode')
const GraphNodeConnection = defineConnection(GraphNodeType)

GraphNodeType.implement({
  description: 'One thing, or a crowd of things of one kind.',
  fields: (t) => ({
    id: t.exposeID('id', { description: "`node(id:)` opens it, unless it is a crowd's." }),
    kind: t.expose('kind', { type: ReferenceKindEnum }),
    title: t.string({ resolve: (node, _args, ctx) => loadNodeTitle(ctx, node) }),
    state: t.field({
      type: StateEnum,
      nullable: true,
      description: "For a crowd of one agent's evaluations, that of the newest.",
      resolve: ({ id, crowd }, _args, ctx) =>
        crowd && !crowd.newest ? null : loadReferenceState(ctx, crowd?.newest ?? id),
    }),
    distance: t.exposeInt('distance', { description: 'In edges from the centre.' }),
    count: t.int({ nullable: true, description: 'The members of a crowd.', resolve: ({ crowd }) => crowd?.count }),
    crowdOf: t.id({
      nullable: true,
      description: 'The thing that a crowd hangs on.',
      resolve: ({ crowd }) => crowd?.of,
    }),
    members: t.field({
      type: GraphNodeConnection,
      nullable: true,
      description: 'What a crowd stands for. Evaluations come newest first.',
      args: pageArgs(t.arg),
      resolve: ({ crowd, distance }, args, ctx) =>
        crowd &&
        pageInMemory(args, async () =>
          (await loadCrowdMembers(ctx, crowd.members)).map((id) => createGraphNode(id, distance)),
        ),
    }),
  }),
})

const EdgeKind = describedEnum(
  'GraphEdgeKind',
  'A stored reference, named for what its start does to its end.',
  EDGE_KINDS,
)

const EdgeType = builder.objectRef<GraphEdge>('GraphEdge').implement({
  description: 'A reference between two nodes.',
  fields: (t) => ({
    from: t.exposeID('from'),
    to: t.exposeID('to'),
    kind: t.expose('kind', { type: EdgeKind }),
    count: t.exposeInt('count', { description: 'More than 1 at a crowd.' }),
  }),
})

const Graph = builder.objectRef<ReturnType<GraphBuilder['finish']>>('Graph').implement({
  description:
    'What lies around a node. It stays small, because what it has no room for is folded into counted crowds.',
  fields: (t) => ({
    nodes: t.expose('nodes', { type: [GraphNodeType], description: 'The centre first.' }),
    edges: t.expose('edges', { type: [EdgeType] }),
  }),
})

const EvolutionType = builder.objectRef<Evolution>('Evolution').implement({
  description: "What a node rests on, and what rests on it. An agent's many evaluations are one counted node.",
  fields(t) {
    const list = (key: 'dependencies' | 'dependents' | 'impact', description: string) =>
      pagedList(t, GraphNodeConnection, description, (found) => found[key])
    return {
      subject: t.expose('subject', { type: GraphNodeType }),
      headline: t.exposeString('headline', { description: 'The impact in words.' }),
      dependencies: list('dependencies', 'What it uses.'),
      dependents: list('dependents', 'What uses it.'),
      impact: list('impact', 'Its dependents, their evaluations, and the agents and prompts whose evidence those are.'),
    }
  },
})

const NODE = 'An organization, project, provider, model, agent, prompt, dataset or evaluation.'

builder.queryFields((t) => ({
  graph: t.field({
    type: Graph,
    nullable: true,
    description: "The Forge Graph around a node. Null for a missing id and for another tenant's.",
    args: {
      around: t.arg.id({ required: true, description: NODE }),
      depth: t.arg.int({ required: true, defaultValue: 2, description: `At most ${MAX_GRAPH_DEPTH}.` }),
      withDerived: t.arg.boolean({
        description: 'Adds the derived objects of the centre and of the nodes next to it.',
      }),
    },
    async resolve(_root, { around, depth, withDerived }, ctx) {
      const centre = await findCentre(ctx, around)
      const drawing = centre && (await walkGraph(ctx, centre, depth))
      if (drawing && withDerived) await addDerivedNodes(ctx, drawing)
      return drawing?.finish()
    },
  }),
  evolution: t.field({
    type: EvolutionType,
    nullable: true,
    description: "A node's dependencies, dependents and impact. Null for a missing id and for another tenant's.",
    args: { id: t.arg.id({ required: true, description: NODE }) },
    resolve: (_root, { id }, ctx) => findCentre(ctx, id).then((centre) => centre && loadEvolution(ctx, centre)),
  }),
}))
