// Labels and colours for the enums of the engineering record.
import type { Schema } from '../../api/graphql.ts'
import { StatusLabel, type StatusDisplay } from '../display/status.tsx'
import { Dash } from '../display/text.tsx'

export const STATE_LABELS: Record<Schema<'State'>, StatusDisplay> = {
  HEALTHY: { tone: 'good', word: 'Healthy' },
  ATTENTION: { tone: 'warn', word: 'Attention' },
  RISK: { tone: 'warn', word: 'At risk' },
  FAILED: { tone: 'bad', word: 'Failed' },
  UNKNOWN: { tone: 'unknown', word: 'Unknown' },
}

export const RecordState = ({ state }: { state: Schema<'State'> | null }) =>
  state ? <StatusLabel {...STATE_LABELS[state]} /> : <Dash meaning="It has no state" />

export const STANCE_LABELS: Record<Schema<'Stance'>, StatusDisplay> = {
  SUPPORTS: { tone: 'good', word: 'Passed' },
  CONTRADICTS: { tone: 'bad', word: 'Failed' },
  INCONCLUSIVE: { tone: 'warn', word: 'Inconclusive' },
}

/** A claim states what was measured, and is true whatever its standing, which is that of its version. */
export const STANDING_LABELS: Record<Schema<'Standing'>, StatusDisplay> = {
  SUPPORTED: { tone: 'good', word: 'Version passes' },
  CONTRADICTED: { tone: 'bad', word: 'Version fails' },
  INCONCLUSIVE: { tone: 'warn', word: 'Inconclusive' },
  UNMEASURED: { tone: 'unknown', word: 'Unmeasured' },
}

export const BLAME_LABELS: Record<Schema<'BlameStatus'>, StatusDisplay> = {
  BROKEN: { tone: 'bad', word: 'Broken' },
  FIXED: { tone: 'good', word: 'Fixed' },
  FLAKY: { tone: 'warn', word: 'Flaky' },
  PASSING: { tone: 'good', word: 'Passing' },
  NEVER_PASSED: { tone: 'bad', word: 'Never passed' },
  UNMEASURED: { tone: 'unknown', word: 'Unmeasured' },
}

export const TIMING_LABELS: Record<Schema<'Timing'>, string> = {
  AT_THE_TIME: 'Known at the time',
  SINCE: 'Learned since',
}

export const describeNoReason = (isCreation?: boolean) =>
  isCreation ? 'A first version becomes active by itself.' : 'No reason was given.'

/** Someone's reason, word for word. */
export const Rationale = ({ text, isCreation }: { text: string | null; isCreation?: boolean | undefined }) =>
  text ? (
    <blockquote className="border-l-2 border-edge pl-3 whitespace-pre-wrap wrap-anywhere">{text}</blockquote>
  ) : (
    <p className="text-muted">{describeNoReason(isCreation)}</p>
  )
