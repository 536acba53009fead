export type ErrorCode =
  | 'BAD_INPUT'
  | 'UNAUTHENTICATED'
  | 'FORBIDDEN'
  | 'NOT_FOUND'
  | 'CONFLICT'
  | 'TOO_LARGE'
  | 'RATE_LIMITED'
  | 'TARGET_BLOCKED'
  | 'UNAVAILABLE'
  | 'DISK_FULL'
  | 'INTERNAL'

export interface FieldProblem {
  path: string
  message: string
}

/** An error whose message is written for the user. Any other error is logged and masked. */
export class ForgeError extends Error {
  readonly code: ErrorCode
  readonly details: { fields?: FieldProblem[]; origin?: string; retryAfterSeconds?: number }

  constructor(code: ErrorCode, message: string, details: ForgeError['details'] = {}) {
    super(message)
    this.code = code
    this.details = details
  }
}

export function badInput(message: string, path?: string) {
  return new ForgeError('BAD_INPUT', message, path === undefined ? {} : { fields: [{ path, message }] })
}

/** Also the answer for another tenant's id, which must look exactly like a missing one. */
export function notFound(what: string, id: string, advice = '') {
  return new ForgeError('NOT_FOUND', `There is no ${what} "${id}".${advice}`)
}

export function errorMessage(error: unknown): string {
  if (error instanceof AggregateError && error.errors.length > 0) return errorMessage(error.errors[0])
  return error instanceof Error ? error.message : String(error)
}

/** The code that Node, undici and PostgreSQL put on their errors. */
export function systemErrorCode(error: unknown) {
  return error instanceof Error && 'code' in error ? String(error.code) : undefined
}
