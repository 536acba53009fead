import { pluralize } from '@broks-forge/sdk/format'
import type { Schema } from '../../api/graphql.ts'
import { humanizeName } from '../../ui/display/format.ts'

interface FailedAttempts {
  target: Schema<'AttemptTarget'>
  cause: Schema<'AttemptCause'>
  attempts: number
}

const NOUNS: Partial<Record<FailedAttempts['cause'], string>> = {
  RATE_LIMIT: 'rate limit',
  SERVER_ERROR: 'server error',
  TIMEOUT: 'timeout',
  NETWORK: 'network error',
}

/** Such as "16 rate limits, 1 timeout (judge)". */
export const formatFailedAttempts = (failed: readonly FailedAttempts[]) =>
  failed
    .map(
      ({ target, cause, attempts }) =>
        `${pluralize(attempts, NOUNS[cause] ?? 'other error')}${target === 'AGENT' ? '' : ` (${humanizeName(target).toLowerCase()})`}`,
    )
    .join(', ')
