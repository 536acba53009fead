import type { Schema } from '../../api/graphql.ts'
import type { StatusDisplay } from '../../ui/display/status.tsx'
import type { ComparisonData } from './comparison.ts'

export type ItemChangeKind = Schema<'ComparedItemKind'>

export const ITEM_KINDS = {
  REGRESSED: { tone: 'bad', word: 'Regressed', key: 'regressed' },
  IMPROVED: { tone: 'good', word: 'Improved', key: 'improved' },
  INCOMPARABLE: { tone: 'unknown', word: 'Graded differently', key: 'incomparable' },
  FLAKY: { tone: 'warn', word: 'Flaky', key: 'flaky' },
  UNSCORED: { tone: 'unknown', word: 'Unscored', key: 'unscored' },
  UNCHANGED: { tone: 'same', word: 'Unchanged', key: 'unchanged' },
  EXPECTED_CHANGED: { tone: 'unknown', word: 'Expected changed', key: 'expectedChanged' },
  EDITED: { tone: 'unknown', word: 'Edited', key: 'edited' },
  ADDED: { tone: 'unknown', word: 'Added', key: 'added' },
  REMOVED: { tone: 'unknown', word: 'Removed', key: 'removed' },
  NOT_RUN: { tone: 'unknown', word: 'Not run', key: 'notRun' },
  REUSED: { tone: 'unknown', word: 'Reused', key: 'reused' },
} as const satisfies Record<ItemChangeKind, StatusDisplay & { key: keyof ComparisonData }>
