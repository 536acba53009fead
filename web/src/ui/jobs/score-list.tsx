import { formatScore } from '@broks-forge/sdk/format'
import { graphql, type FragmentOf } from '../../api/graphql.ts'
import { StatusLabel } from '../display/status.tsx'
import { OUTCOME_LABELS } from './job-state.ts'
import { formatMetricLabel } from '../../api/metric-names.ts'

export const CRITERION = graphql(
  'fragment ShownCriterion on Criterion { metric threshold isNegated rubric providerName model }',
)

export type Criterion = FragmentOf<typeof CRITERION>

interface Result {
  metric: string
  passed: boolean | null
  score: number | null
  detail: string | null
  reused?: boolean
}

function describeScore({ score, passed }: Result, criterion: Criterion | undefined) {
  // A plain pass or failure says it all, unless a model gave it.
  if (score === null || ((score === 0 || score === 1) && !criterion?.model)) return null
  // Where the threshold is not known, a failure is at least not rounded up.
  if (criterion?.threshold == null) return formatScore(score, passed === false ? Number(score.toPrecision(3)) : null)
  const { threshold, isNegated } = criterion
  return `${formatScore(score, threshold)} (${isNegated ? 'must be above' : 'threshold'} ${threshold})`
}

function Grading({ providerName, model, rubric, isNegated }: Criterion) {
  const judge = [providerName, model].filter(Boolean).join(' · ')
  return (
    <div className="text-xs text-muted wrap-anywhere">
      {judge && <p className="mt-1">Graded by {judge}</p>}
      {rubric && (
        <details className="mt-1">
          <summary className="w-fit">{isNegated ? 'Rubric, which must not be met' : 'Rubric'}</summary>
          <p className="mt-1 whitespace-pre-wrap">{rubric}</p>
        </details>
      )}
    </div>
  )
}

function ScoreRow({ result, criterion }: { result: Result; criterion: Criterion | undefined }) {
  const { metric, passed, detail, reused } = result
  const score = describeScore(result, criterion)
  return (
    <li className="px-3 py-2">
      <div className="flex flex-wrap justify-between gap-x-3">
        <span className="font-medium wrap-anywhere">{formatMetricLabel(metric)}</span>
        <span className="flex flex-wrap gap-x-3">
          {reused && <span className="text-muted">Reused</span>}
          {score && <span className="text-muted tabular-nums">{score}</span>}
          <StatusLabel {...OUTCOME_LABELS[passed === null ? 'UNSCORED' : passed ? 'PASSED' : 'FAILED']} />
        </span>
      </div>
      {detail && <p className="text-muted whitespace-pre-wrap wrap-anywhere">{detail}</p>}
      {criterion && <Grading {...criterion} />}
    </li>
  )
}

interface Props {
  results: Result[]
  criteria: Criterion[]
  label?: string
}

export const ScoreList = ({ results, criteria, label = 'Results' }: Props) =>
  results.length > 0 && (
    <ul aria-label={label} className="card divide-y divide-line">
      {results.map((result) => (
        <ScoreRow
          key={result.metric}
          result={result}
          criterion={criteria.find(({ metric }) => metric === result.metric)}
        />
      ))}
    </ul>
  )
