import type { Schema } from '../../api/graphql.ts'
import type { StatusDisplay } from '../display/status.tsx'

export const VERDICT_LABELS: Record<Schema<'Verdict'>, StatusDisplay> = {
  REGRESSED: { tone: 'bad', word: 'Regressed' },
  IMPROVED: { tone: 'good', word: 'Improved' },
  NO_CHANGE_DETECTED: { tone: 'same', word: 'No change detected' },
  INCONCLUSIVE: { tone: 'warn', word: 'Inconclusive' },
  INCOMPLETE: { tone: 'warn', word: 'Incomplete' },
  NOT_COMPARABLE: { tone: 'unknown', word: 'Not comparable' },
}
