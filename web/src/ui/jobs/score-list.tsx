import { formatScore } from '@broks-forge/sdk/format'
import { StatusLabel } from '../display/status.tsx'
import { OUTCOME_LABELS } from './job-state.ts'

interface Result {
  metric: string
  passed: boolean | null
  score: number | null
  detail: string | null
  reused?: boolean
}

export const ScoreList = ({ results, label = 'Results' }: { results: Result[]; label?: string }) =>
  results.length > 0 && (
    <ul aria-label={label} className="card divide-y divide-line">
      {results.map(({ metric, passed, score, detail, reused }) => (
        <li key={metric} className="px-3 py-2">
          <div className="flex justify-between gap-3">
            <span className="font-medium wrap-anywhere">{metric}</span>
            <span className="flex gap-3">
              {reused && <span className="text-muted">Reused</span>}
              {score !== null && score > 0 && score < 1 && (
                <span className="text-muted tabular-nums">{formatScore(score)}</span>
              )}
              <StatusLabel {...OUTCOME_LABELS[passed === null ? 'UNSCORED' : passed ? 'PASSED' : 'FAILED']} />
            </span>
          </div>
          {detail && <p className="text-muted whitespace-pre-wrap wrap-anywhere">{detail}</p>}
        </li>
      ))}
    </ul>
  )
