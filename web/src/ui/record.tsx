// Labels and colours for the enums of the engineering record.
import type { Schema } from '../api/graphql.ts'
import { words } from './format.ts'
import { StateLabel, type State } from './state.tsx'
import { Dash } from './text.tsx'

export const STATES: Record<Schema<'State'>, State> = {
  HEALTHY: { tone: 'good', word: 'Healthy' },
  ATTENTION: { tone: 'warn', word: 'Attention' },
  RISK: { tone: 'warn', word: 'At risk' },
  FAILED: { tone: 'bad', word: 'Failed' },
  UNKNOWN: { tone: 'unknown', word: 'Unknown' },
}

export const RecordState = ({ state }: { state: Schema<'State'> | null }) =>
  state ? <StateLabel {...STATES[state]} /> : <Dash meaning="It has no state" />

export const STANCES: Record<Schema<'Stance'>, State> = {
  SUPPORTS: { tone: 'good', word: 'Supports' },
  CONTRADICTS: { tone: 'bad', word: 'Contradicts' },
  INCONCLUSIVE: { tone: 'warn', word: 'Inconclusive' },
}

export const STANDINGS: Record<Schema<'Standing'>, State> = {
  SUPPORTED: { tone: 'good', word: 'Supported' },
  CONTRADICTED: { tone: 'bad', word: 'Contradicted' },
  INCONCLUSIVE: { tone: 'warn', word: 'Inconclusive' },
  UNMEASURED: { tone: 'unknown', word: 'Unmeasured' },
}

export const BLAMES: Record<Schema<'BlameStatus'>, State> = {
  BROKEN: { tone: 'bad', word: 'Broken' },
  FIXED: { tone: 'good', word: 'Fixed' },
  FLAKY: { tone: 'warn', word: 'Flaky' },
  PASSING: { tone: 'good', word: 'Passing' },
  NEVER_PASSED: { tone: 'bad', word: 'Never passed' },
  UNMEASURED: { tone: 'unknown', word: 'Unmeasured' },
}

export const TIMINGS: Record<Schema<'Timing'>, string> = { AT_THE_TIME: 'Known at the time', SINCE: 'Learned since' }

const BASES: Record<Schema<'Basis'>, [word: string, meaning: string]> = {
  DERIVED: ['Derived', 'Read from what is stored'],
  INFERRED: ['Inferred', 'A causal reading of what is stored'],
  SUGGESTED: ['Suggested', 'Advice'],
  UNKNOWN: ['No basis', 'Nothing is known'],
}

const GROUND = 'rounded-full border border-muted/35 px-2 py-px text-xs whitespace-nowrap text-muted'

/** What kind of statement something is, and how much data is behind it. */
export const Grounds = ({
  basis,
  confidence,
}: {
  basis?: Schema<'Basis'>
  confidence?: Schema<'Confidence'> | null
}) => (
  <span className="flex shrink-0 gap-1 empty:hidden">
    {basis && (
      <span title={BASES[basis][1]} className={GROUND}>
        {BASES[basis][0]}
      </span>
    )}
    {confidence && (
      <span title="From the number of scored items behind it" className={GROUND}>
        {words(confidence)} confidence
      </span>
    )}
  </span>
)

/** Someone's reason, word for word. */
export const Rationale = ({ text }: { text: string | null }) =>
  text ? (
    <blockquote className="border-l-2 border-edge pl-3 whitespace-pre-wrap wrap-anywhere">{text}</blockquote>
  ) : (
    <p className="text-muted">No reason was given.</p>
  )
