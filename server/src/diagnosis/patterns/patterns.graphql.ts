import { builder, describedEnum } from '../../platform/graphql/builder.ts'
import { defineConnection, pageArgs, pagedList } from '../../platform/graphql/connections.ts'
import { Node, registerNode } from '../../platform/graphql/nodes.ts'
import { pageInMemory } from '../../platform/graphql/paging.ts'
import { ConfidenceEnum } from '../../record/vocabulary.graphql.ts'
import { SeverityEnum } from '../statements.graphql.ts'
import {
  PATTERN_CATEGORIES,
  PATTERN_EDGE_KINDS,
  findPattern,
  listPatterns,
  loadPatternEdges,
  loadPattern,
  PATTERN_TYPES,
  patternId,
  type Pattern,
  type PatternEdge,
} from './patterns.ts'

export const CategoryEnum = describedEnum(
  'Category',
  'What a pattern or a recommendation is about.',
  PATTERN_CATEGORIES,
)

const TypeEnum = describedEnum('PatternType', 'Whether a pattern is a trouble or a remedy.', PATTERN_TYPES)

const EdgeKindEnum = describedEnum('PatternEdgeKind', 'How one pattern bears on another.', PATTERN_EDGE_KINDS)

export const PatternType = builder.objectRef<Pattern>('Pattern')

const EdgeType = builder.objectRef<PatternEdge>('PatternEdge').implement({
  description: 'A directed link between two patterns.',
  fields: (t) => ({
    from: t.field({ type: PatternType, resolve: ({ fromKey }, _args, ctx) => loadPattern(ctx, fromKey) }),
    kind: t.expose('kind', { type: EdgeKindEnum }),
    to: t.field({ type: PatternType, resolve: ({ toKey }, _args, ctx) => loadPattern(ctx, toKey) }),
    weight: t.exposeFloat('weight', { description: 'From 0 to 1. It ranks edges, and is not a measurement.' }),
  }),
})

// Connections, so that a query which walks the graph pays for each step.
const EdgeConnection = defineConnection(EdgeType, { isSparse: true })

PatternType.implement({
  description: 'An entry of the catalogue: a known trouble or remedy. Its id is `pattern:` and its key.',
  interfaces: [Node],
  fields(t) {
    const edges = (direction: 'outgoing' | 'incoming', description: string) =>
      pagedList(t, EdgeConnection, description, async ({ key }, ctx) => (await loadPatternEdges(ctx, key))[direction])
    return {
      id: t.id({ resolve: patternId }),
      key: t.exposeString('key'),
      type: t.expose('type', { type: TypeEnum }),
      title: t.exposeString('title'),
      category: t.expose('category', { type: CategoryEnum }),
      summary: t.exposeString('summary'),
      detectionHint: t.exposeString('detectionHint'),
      remediation: t.exposeString('remediation'),
      expectedImprovement: t.exposeString('expectedImprovement'),
      severity: t.expose('severity', { type: SeverityEnum, description: 'The default. A finding has its own.' }),
      confidence: t.expose('confidence', {
        type: ConfidenceEnum,
        description: 'The default: how surely its hint points to it. A finding has its own, from its items.',
      }),
      tags: t.exposeStringList('tags'),
      outgoing: edges('outgoing', 'Edges from it, the heaviest first.'),
      incoming: edges('incoming', 'Edges to it, the heaviest first.'),
    }
  },
})
registerNode('pattern', PatternType.name, findPattern)

const PatternConnection = defineConnection(PatternType)

builder.queryField('patterns', (t) =>
  t.field({
    type: PatternConnection,
    description: 'The catalogue of known troubles and remedies, by key.',
    args: {
      type: t.arg({ type: TypeEnum }),
      category: t.arg({ type: CategoryEnum }),
      tag: t.arg.string(),
      search: t.arg.string({ description: "Words that must all be in a pattern's key, texts or tags." }),
      ...pageArgs(t.arg),
    },
    async resolve(_root, args, ctx) {
      const patterns = await listPatterns(ctx, args)
      return pageInMemory(args, () => patterns)
    },
  }),
)
