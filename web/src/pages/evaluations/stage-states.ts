import type { Schema } from '../../api/graphql.ts'
import type { State } from '../../ui/state.tsx'

export const STAGE_STATES: Record<Schema<'StageStatus'>, State> = {
  OK: { tone: 'good', word: 'OK' },
  WARN: { tone: 'warn', word: 'Warning' },
  ERROR: { tone: 'bad', word: 'Error' },
  SKIPPED: { tone: 'same', word: 'Skipped' },
  NOT_INSTRUMENTED: { tone: 'unknown', word: 'Not instrumented' },
}
