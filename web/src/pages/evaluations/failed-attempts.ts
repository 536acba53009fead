import { plural } from '@broks-forge/sdk/format'
import type { Schema } from '../../api/graphql.ts'
import { words } from '../../ui/format.ts'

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
export const attemptsText = (failed: readonly FailedAttempts[]) =>
  failed
    .map(
      ({ target, cause, attempts }) =>
        `${plural(attempts, NOUNS[cause] ?? 'other error')}${target === 'AGENT' ? '' : ` (${words(target).toLowerCase()})`}`,
    )
    .join(', ')
