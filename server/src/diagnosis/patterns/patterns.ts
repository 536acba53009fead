// The catalogue is the same for every tenant, and small enough to be read whole.
import { splitSearch } from '@broks-forge/sdk/text'
import type * as Rows from '../../../generated/prisma/client.ts'
import { requirePrincipal } from '../../access/authorize.ts'
import type { Context } from '../../platform/context.ts'
import { defineLoader } from '../../platform/graphql/loaders.ts'
import type { Confidence } from '../../record/vocabulary.ts'
import type { Severity } from '../severity.ts'

export const PATTERN_CATEGORIES = {
  PROMPT: 'The wording of a prompt.',
  RAG: 'What is retrieved for the model.',
  AGENT: 'How an agent is set up and reached.',
  MODEL: 'The choice of model.',
  COST: 'Money and tokens.',
  RELIABILITY: 'Whether calls succeed, and results repeat.',
  QUALITY: 'Whether answers are right, and can be graded.',
  LATENCY: 'How long answers take.',
}

export type Category = keyof typeof PATTERN_CATEGORIES

export const PATTERN_TYPES = {
  FAILURE_MODE: 'A way in which things go wrong.',
  REGRESSION: 'Something that was better before a change.',
  RECOMMENDATION: 'A remedy.',
  OPTIMIZATION: 'A way to get more from what already works.',
}

export const PATTERN_EDGE_KINDS = {
  CAUSES: 'The first brings the second about directly.',
  LEADS_TO: 'The first makes the second likelier in time.',
  MITIGATED_BY: 'The second is a remedy for the first.',
  RELATED_TO: 'They come together, or are mistaken for each other.',
}

export interface Pattern extends Rows.Pattern {
  type: keyof typeof PATTERN_TYPES
  category: Category
  severity: Severity
  confidence: Confidence
}

export interface PatternEdge extends Rows.PatternEdge {
  kind: keyof typeof PATTERN_EDGE_KINDS
}

const loadAllPatterns = ({ db }: Context) => db.pattern.findMany({ orderBy: { key: 'asc' } }) as Promise<Pattern[]>

/** For a key that the code or an edge names, so its pattern must exist. */
export const loadPattern = defineLoader(async (ctx, keys: readonly string[]) => {
  const patterns = new Map((await loadAllPatterns(ctx)).map((pattern) => [pattern.key, pattern]))
  return keys.map((key) => {
    const pattern = patterns.get(key)
    if (!pattern) throw new Error(`No pattern ${key}`)
    return pattern
  })
})

export const patternId = ({ key }: Pick<Pattern, 'key'>) => `pattern:${key}`

export async function findPattern(ctx: Context, id: string) {
  requirePrincipal(ctx)
  return (await loadAllPatterns(ctx)).find((pattern) => patternId(pattern) === id) ?? null
}

interface Filter {
  type?: Pattern['type'] | null | undefined
  category?: Category | null | undefined
  tag?: string | null | undefined
  search?: string | null | undefined
}

const toSearchText = ({ key, title, summary, detectionHint, remediation, tags }: Pattern) =>
  [key, title, summary, detectionHint, remediation, ...tags].join(' ').toLowerCase()

export async function listPatterns(ctx: Context, { type, category, tag, search }: Filter) {
  requirePrincipal(ctx)
  const words = [...new Set(splitSearch(search?.toLowerCase() ?? ''))]
  return (await loadAllPatterns(ctx)).filter(
    (pattern) =>
      (!type || pattern.type === type) &&
      (!category || pattern.category === category) &&
      (!tag || pattern.tags.includes(tag.toLowerCase())) &&
      words.every((word) => toSearchText(pattern).includes(word)),
  )
}

export const loadPatternEdges = defineLoader(async ({ db }, keys: readonly string[]) => {
  const edges = (await db.patternEdge.findMany({
    orderBy: [{ weight: 'desc' }, { fromKey: 'asc' }, { toKey: 'asc' }, { kind: 'asc' }],
  })) as PatternEdge[]
  return keys.map((key) => ({
    outgoing: edges.filter(({ fromKey }) => fromKey === key),
    incoming: edges.filter(({ toKey }) => toKey === key),
  }))
})
