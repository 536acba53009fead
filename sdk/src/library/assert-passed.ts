import type { JobReport, MatrixReport } from '../client/operations.ts'
import { badInput } from '../errors.ts'

// Registered, so that the ESM and CommonJS builds share it.
const FINDINGS = Symbol.for('broks-forge.findings')

/** The worst items are no part of what `--json` prints, so they go with the result out of sight. */
export const attachFindings = <Report extends object>(report: Report, findings: string) =>
  Object.defineProperty(report, FINDINGS, { value: findings })

/** Throws the gate's reasons and the worst items, unless the gate's outcome is PASS. */
export function assertPassed(result: JobReport | MatrixReport): void {
  const { gate, url, [FINDINGS]: findings } = Object(result) as Partial<JobReport> & { [FINDINGS]?: string }
  if (!gate?.outcome) throw badInput('assertPassed takes the result of `await evaluate(…)`.')
  if (gate.outcome === 'PASS') return
  const message = `${findings ?? [gate.outcome, ...gate.reasons].join('\n')}\n\n${url}`
  const error = Object.assign(new Error(message), { name: 'GateError', code: `GATE_${gate.outcome}` })
  Error.captureStackTrace(error, assertPassed)
  throw error
}
