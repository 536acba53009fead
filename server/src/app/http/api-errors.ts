// What a caller is told about an error, the same over GraphQL and plain HTTP.
import { ForgeError, type ErrorCode } from '@broks-forge/sdk/errors'
import { GraphQLError } from 'graphql'
import type { Context } from '../../platform/context.ts'
import { FAULTS } from '../../platform/health.ts'
import { isOutage, classifyStorageFault } from '../../platform/database/outage.ts'

const STATUS: Record<ErrorCode, number> = {
  BAD_INPUT: 400,
  UNAUTHENTICATED: 401,
  FORBIDDEN: 403,
  TARGET_BLOCKED: 403,
  NOT_FOUND: 404,
  CONFLICT: 409,
  TOO_LARGE: 413,
  RATE_LIMITED: 429,
  INTERNAL: 500,
  UNAVAILABLE: 503,
  DISK_FULL: 507,
}

type Request = Pick<Context, 'log' | 'requestId' | 'health'>

export function describeError(error: unknown, { log, requestId, health }: Request) {
  if (error instanceof ForgeError) {
    return {
      status: STATUS[error.code],
      message: error.message,
      extensions: { code: error.code, ...error.details, requestId },
    }
  }
  const fault = classifyStorageFault(error) ?? (isOutage(error) && health.outageFault())
  if (fault) {
    log.warn({ err: error }, 'a request could not use the database')
    // The check also closes connections that would stay read-only.
    if (fault === 'READ_ONLY') void health.storeFault()
    const code = fault === 'DISK_FULL' ? fault : 'UNAVAILABLE'
    return { status: STATUS[code], message: FAULTS[fault], extensions: { code, requestId } }
  }
  log.error({ err: error }, 'a request failed')
  const message = `Something went wrong in the server. Its log has the details under ${requestId}.`
  return { status: STATUS.INTERNAL, message, extensions: { code: 'INTERNAL', requestId } }
}

/** GraphQL's own message about a variable repeats the whole value, in which there may be a secret. */
const redactVariableValue = (message: string) =>
  message.replace(/^(Variable "\$\w+" got invalid value) [^]*?( at "[\w.[\]]+")?; (?=[^;]*$)/, '$1$2: ')

export function toPublicError(error: unknown, request: Request) {
  const located = error instanceof GraphQLError ? error : undefined
  let cause = error
  while (cause instanceof GraphQLError && cause.originalError) cause = cause.originalError
  const where = { nodes: located?.nodes, source: located?.source, positions: located?.positions, path: located?.path }
  if (located && cause instanceof GraphQLError && !located.path) {
    const extensions = { code: 'BAD_INPUT', ...located.extensions, requestId: request.requestId }
    if (extensions.code === 'REQUEST_ENTITY_TOO_LARGE') {
      const message = 'The request is larger than 10 MB. Send a large file to /uploads.'
      return new GraphQLError(message, { extensions: { ...extensions, code: 'TOO_LARGE' } })
    }
    return new GraphQLError(redactVariableValue(located.message), { ...where, extensions })
  }
  const { message, extensions } = describeError(cause, request)
  return new GraphQLError(message, { ...where, extensions })
}
