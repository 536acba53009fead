import type { Schema } from '../../api/graphql.ts'
import type { StatusDisplay } from '../../ui/display/status.tsx'

export const STAGE_STATES: Record<Schema<'StageStatus'>, StatusDisplay> = {
  OK: { tone: 'good', word: 'OK' },
  WARN: { tone: 'warn', word: 'Warning' },
  ERROR: { tone: 'bad', word: 'Error' },
  SKIPPED: { tone: 'same', word: 'Skipped' },
  NOT_INSTRUMENTED: { tone: 'unknown', word: 'Not instrumented' },
}
