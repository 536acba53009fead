// Each test file has a Prisma client of its own, which would compile the same few hundred queries again.
import { QueryCompiler } from '@prisma/client/runtime/query_compiler_fast_bg.postgresql.mjs'

const { compile } = QueryCompiler.prototype
const plans = new Map()

QueryCompiler.prototype.compile = function (query) {
  // Prisma keeps no plan of these either, since they hold their rows.
  if (query.includes('"createMany')) return compile.call(this, query)
  if (!plans.has(query)) plans.set(query, compile.call(this, query))
  return plans.get(query)
}
