// The states, bases and confidence levels that all derived objects share.

/** From the worst to the best. */
export const STATES = {
  FAILED: 'It is broken.',
  RISK: 'It is in use, and nothing has measured it.',
  ATTENTION: 'It works, with something to look at.',
  UNKNOWN: 'Not measured.',
  HEALTHY: 'Measured, with nothing wrong.',
}

export type State = keyof typeof STATES

export interface Assessment {
  state: State
  reason: string
}

const STATES_WORST_FIRST = Object.keys(STATES)

export const byWorstState = (a: { state: State }, b: { state: State }) =>
  STATES_WORST_FIRST.indexOf(a.state) - STATES_WORST_FIRST.indexOf(b.state)

export const BASES = {
  DERIVED: 'Read from stored rows.',
  INFERRED: 'A causal reading of them.',
  SUGGESTED: 'Advice.',
  UNKNOWN: 'Nothing is known.',
}

export type Basis = keyof typeof BASES

export const CONFIDENCES = {
  LOW: 'Under 30 scored items are behind it.',
  MEDIUM: 'From 30 to 199.',
  HIGH: '200 or more.',
}

export type Confidence = keyof typeof CONFIDENCES

export const confidenceForItems = (items: number): Confidence => (items < 30 ? 'LOW' : items < 200 ? 'MEDIUM' : 'HIGH')
