export type CheckOutcome = 'PASS' | 'FAIL' | 'UNDECIDED'

/** One rule of a gate, judged. */
export interface GateCheckResult {
  name: string
  outcome: CheckOutcome
  reason: string
  /** The reason without its advice, for the record, which is read long after the advice applied. */
  fact?: string
}

const OUTCOMES_BY_SEVERITY: CheckOutcome[] = ['FAIL', 'UNDECIDED', 'PASS']

/** One failed check settles it, whatever the undecided ones would have said. Those that decide come first. */
export function combineChecks(all: GateCheckResult[]) {
  const checks = all.toSorted(
    (a, b) => OUTCOMES_BY_SEVERITY.indexOf(a.outcome) - OUTCOMES_BY_SEVERITY.indexOf(b.outcome),
  )
  return { outcome: checks[0]?.outcome ?? 'UNDECIDED', reasons: checks.map(({ reason }) => reason), checks }
}

export type GateVerdict = ReturnType<typeof combineChecks>

/** A ceiling or a tolerance. */
export const isAmountCheck = ({ name }: GateCheckResult) => /^(Latency|Cost|Tokens)/.test(name)
