// Words and colours for the record's vocabulary. The server has judged all of it.
import type { Schema } from '../api/graphql.ts'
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
