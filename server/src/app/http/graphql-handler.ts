import { ForgeError } from '@broks-forge/sdk/errors'
import { getOperationAST, type ExecutionArgs, type ExecutionResult } from 'graphql'
import { createYoga, isAsyncIterable, type Plugin } from 'graphql-yoga'
import type { Context } from '../../platform/context.ts'
import { toPublicError } from './api-errors.ts'
import { playgroundOptions, renderPlayground } from './playground.ts'
import { queryLimits } from './query-limits.ts'
import type { RequestRecord } from './request-record.ts'
import { schema } from '../schema.ts'

/** Room for a pasted dataset. Larger files go through the upload route. */
const MAX_BODY_BYTES = 10_000_000

interface ServerContext {
  forge: Context
  record: RequestRecord
}

const withPublicErrors = (result: ExecutionResult, ctx: Context) =>
  result.errors ? { ...result, errors: result.errors.map((error) => toPublicError(error, ctx)) } : result

async function* streamWithPublicErrors(results: AsyncIterable<ExecutionResult>, ctx: Context) {
  try {
    for await (const result of results) yield withPublicErrors(result, ctx)
  } catch (error) {
    yield { errors: [toPublicError(error, ctx)] }
  }
}

/** Every result passes through here, so no error can leave without its code and request id, or with internals. */
const publicErrors: Plugin<Context, ServerContext> = {
  onResultProcess({ result, setResult, serverContext: { forge } }) {
    if (Array.isArray(result)) return
    setResult(isAsyncIterable(result) ? streamWithPublicErrors(result, forge) : withPublicErrors(result, forge))
  },
}

function recordOperation({ args }: { args: ExecutionArgs }) {
  const { record, principal } = args.contextValue as Context & ServerContext
  const operation = getOperationAST(args.document, args.operationName)
  record.actor = principal?.actor
  record.operationType = operation?.operation
  record.operationName = operation?.name?.value.slice(0, 100)
}

const requestRecording: Plugin<Context, ServerContext> = {
  onExecute: recordOperation,
  onSubscribe: recordOperation,
  onResultProcess({ result, serverContext: { record } }) {
    if (Array.isArray(result) || isAsyncIterable(result)) return
    record.errorCode = result.errors?.[0]?.extensions.code as string | undefined
  },
}

/** Stale credentials must not stand in the way of the fields that give new ones. */
async function withPrincipal(ctx: Context): Promise<Context> {
  try {
    const principal = await ctx.reauthenticate()
    // In place, so that the fields under a subscription's later events are resolved with the roles of that moment.
    const reauthenticate = async () => principal && Object.assign(principal, await ctx.reauthenticate())
    return { ...ctx, principal, reauthenticate }
  } catch (error) {
    if (error instanceof ForgeError && error.code === 'UNAUTHENTICATED') return { ...ctx, refusal: error }
    throw error
  }
}

export const createGraphqlHandler = () =>
  createYoga<ServerContext, Context>({
    schema,
    context: ({ forge }) => withPrincipal(forge),
    plugins: [publicErrors, requestRecording, queryLimits],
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
