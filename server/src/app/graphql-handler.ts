import type { ExecutionResult } from 'graphql'
import { createYoga, isAsyncIterable, type Plugin } from 'graphql-yoga'
import type { Context } from '../platform/context.ts'
import { publicError } from './api-errors.ts'
import { playgroundOptions, renderPlayground } from './playground.ts'
import { schema } from './schema.ts'

/** Room for a pasted dataset. Larger files go through the upload route. */
const MAX_BODY_BYTES = 10_000_000

interface ServerContext {
  forge: Context
}

const withPublicErrors = (result: ExecutionResult, ctx: Context) =>
  result.errors ? { ...result, errors: result.errors.map((error) => publicError(error, ctx)) } : result

async function* streamWithPublicErrors(results: AsyncIterable<ExecutionResult>, ctx: Context) {
  try {
    for await (const result of results) yield withPublicErrors(result, ctx)
  } catch (error) {
    yield { errors: [publicError(error, ctx)] }
  }
}

/** Every result passes through here, so no error can leave without its code and request id, or with internals. */
const publicErrors: Plugin<Context, ServerContext> = {
  onResultProcess({ result, setResult, serverContext: { forge } }) {
    if (Array.isArray(result)) return
    setResult(isAsyncIterable(result) ? streamWithPublicErrors(result, forge) : withPublicErrors(result, forge))
  },
}

export const createGraphqlHandler = () =>
  createYoga<ServerContext, Context>({
    schema,
    context: async ({ forge }) => ({ ...forge, principal: await forge.reauthenticate() }),
    plugins: [publicErrors],
    maskedErrors: false,
    logging: false,
    cors: false,
    landingPage: false,
    multipart: false,
    disposeOnProcessTerminate: false,
    maxRequestBodySize: MAX_BODY_BYTES,
    graphiql: playgroundOptions,
    renderGraphiQL: renderPlayground,
  })
