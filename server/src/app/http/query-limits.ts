// Refuses an operation that is too big before any of it runs, and before validation, whose cost is quadratic.
import { formatCount } from '@broks-forge/sdk/format'
import {
  getNamedType,
  getOperationAST,
  GraphQLError,
  isLeafType,
  Kind,
  parse,
  type DocumentNode,
  type ExecutionArgs,
  type SelectionSetNode,
  type Source,
} from 'graphql'
import { getComplexity, type ComplexityEstimator } from 'graphql-query-complexity'
import type { Plugin } from 'graphql-yoga'
import { DEFAULT_PAGE_SIZE, MAX_PAGE_SIZE } from '../../platform/graphql/paging.ts'
import { MAX_COST, PAGE_COST } from '../../platform/graphql/query-cost.ts'

const LIMITS = { characters: 100_000, tokens: 5000, selections: 1000, levels: 20, aliases: 50 }
/** A sparse list is taken to be this full. */
const SPARSE_SHARE = 0.2

const tooLarge = (message: string) =>
  new GraphQLError(message, { extensions: { code: 'TOO_LARGE', http: { spec: true, status: 400 } } })

const limitExceeded = (limit: keyof typeof LIMITS) =>
  tooLarge(
    `The query has more than ${formatCount(LIMITS[limit])} ${limit}. Split it up, and send large values as variables.`,
  )

/** A fragment counts each time that it is spread. The walk stops at the first limit, so its own cost is bounded. */
function checkShape({ definitions }: DocumentNode) {
  const fragments = definitions.filter((definition) => definition.kind === Kind.FRAGMENT_DEFINITION)
  const unvisited = new Set(fragments)
  const seen = { selections: 0, aliases: 0 }
  function walk({ selections }: SelectionSetNode, level: number, path: string[]) {
    if (level > LIMITS.levels) throw limitExceeded('levels')
    for (const selection of selections) {
      if (++seen.selections > LIMITS.selections) throw limitExceeded('selections')
      if (selection.kind === Kind.FIELD) {
        if (selection.alias && ++seen.aliases > LIMITS.aliases) throw limitExceeded('aliases')
        if (selection.selectionSet) walk(selection.selectionSet, level + 1, path)
      } else if (selection.kind === Kind.INLINE_FRAGMENT) {
        walk(selection.selectionSet, level, path)
      } else {
        // Validation reports a fragment that is missing or spreads itself.
        const fragment = fragments.find(({ name }) => name.value === selection.name.value)
        if (!fragment || path.includes(fragment.name.value)) continue
        unvisited.delete(fragment)
        walk(fragment.selectionSet, level, [...path, fragment.name.value])
      }
    }
  }
  for (const definition of definitions)
    if (definition.kind === Kind.OPERATION_DEFINITION) walk(definition.selectionSet, 1, [])
  for (const fragment of unvisited) walk(fragment.selectionSet, 1, [fragment.name.value])
}

function parseWithinLimits(source: string | Source) {
  try {
    const document = parse(source, { maxTokens: LIMITS.tokens })
    checkShape(document)
    return document
  } catch (error) {
    // Brackets nested some thousands deep run the parser out of stack.
    if (error instanceof RangeError) throw limitExceeded('levels')
    throw error instanceof GraphQLError && error.message.endsWith('Parsing aborted.') ? limitExceeded('tokens') : error
  }
}

/** A value costs 0.1 and an object 1. A page costs 10 for its statement, and its contents as many times as it may hold. */
const estimateCost: ComplexityEstimator = ({ field, args, childComplexity }) => {
  if (!field.args.some(({ name }) => name === 'first'))
    return isLeafType(getNamedType(field.type)) ? 0.1 : 1 + childComplexity
  const size = Math.min(Math.max(Number(args.first ?? DEFAULT_PAGE_SIZE), 1), MAX_PAGE_SIZE)
  const expected = getNamedType(field.type).extensions.isSparse ? Math.ceil(size * SPARSE_SHARE) : size
  return PAGE_COST + expected * childComplexity
}

function checkCost({ args: { schema, document, operationName, variableValues } }: { args: ExecutionArgs }) {
  const operation = getOperationAST(document, operationName)
  const definitions = document.definitions.filter(
    (each) => each === operation || each.kind === Kind.FRAGMENT_DEFINITION,
  )
  const query = { ...document, definitions }
  const cost = getComplexity({ schema, query, variables: variableValues ?? {}, estimators: [estimateCost] })
  if (cost > MAX_COST)
    throw tooLarge(
      `The query could cost more than ${formatCount(MAX_COST)}. Give its nested lists a smaller first, or split it up.`,
    )
}

export const queryLimits: Plugin = {
  // Here, because the parser's cache would keep the text even of a query that it refused.
  onParams({ params }) {
    if (typeof params.query === 'string' && params.query.length > LIMITS.characters) throw limitExceeded('characters')
  },
  onParse: ({ setParseFn }) => setParseFn(parseWithinLimits),
  onExecute: checkCost,
  onSubscribe: checkCost,
}
