import type { Schema } from '../../api/graphql.ts'
import { StatusLabel } from '../display/status.tsx'
import { GATE_LABELS } from './job-state.ts'

export function GateChecks({ checks }: { checks: { name: string; outcome: Schema<'GateOutcome'>; reason: string }[] }) {
  if (checks.length === 0) return null
  return (
    <ul aria-label="Other rules of the gate" className="card -mt-2 divide-y divide-line">
      {checks.map(({ name, outcome, reason }) => (
        <li key={name + reason} className="flex flex-wrap gap-x-3 px-4 py-1.5">
          <span className="w-26">
            <StatusLabel {...GATE_LABELS[outcome]} />
          </span>
          <span className="min-w-0 grow basis-64 wrap-anywhere">{reason}</span>
        </li>
      ))}
    </ul>
  )
}
