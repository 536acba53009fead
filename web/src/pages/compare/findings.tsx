import { graphql } from '../../api/graphql.ts'
import { useApiQuery } from '../../api/use-api-query.ts'
import { InvestigationLink } from '../../ui/navigation/links.tsx'
import { QuietQueryBoundary } from '../../ui/layout/query-boundary.tsx'
import { ROOT_CAUSE, RootCauseSection } from '../../ui/diagnosis/root-cause.tsx'
import { GateChecks } from '../../ui/jobs/gate-checks.tsx'
import { GATE_LABELS } from '../../ui/jobs/job-state.ts'
import { VERDICT_LABELS } from '../../ui/jobs/verdicts.ts'
import { StatusBanner } from '../../ui/display/status.tsx'
import { ChangedPins, Slices } from './causes.tsx'
import { hasActiveJob, type ComparisonData } from './comparison.ts'
import { DifferencesChart } from './differences.tsx'
import { ComparedItems } from './items.tsx'

const REGRESSION_CAUSE = graphql(
  `
    query RegressionCause($baseline: ID!, $candidate: ID!) {
      comparison(baseline: $baseline, candidate: $candidate) {
        rootCause {
          ...RootCause
        }
      }
    }
  `,
  [ROOT_CAUSE],
)

const RegressionCause = ({ baseline, candidate }: ComparisonData) => (
  <QuietQueryBoundary read={useApiQuery(REGRESSION_CAUSE, { baseline: baseline.id, candidate: candidate.id })}>
    {({ comparison }) => (
      <RootCauseSection
        {...comparison.rootCause}
        aside={<InvestigationLink id={candidate.id}>Open the investigation</InvestigationLink>}
      />
    )}
  </QuietQueryBoundary>
)

interface Props {
  comparison: ComparisonData
  isCheck?: boolean
}

/** Shows the gate's outcome first on a saved check, or when a rule other than the pass rate keeps it from passing. */
function Banner({ comparison: { verdict, headline, gate }, isCheck }: Props) {
  const [first, ...others] = gate.checks
  if (first && (isCheck || (gate.outcome !== 'PASS' && first.reason !== headline))) {
    return (
      <>
        <StatusBanner {...GATE_LABELS[gate.outcome]}>{first.reason}</StatusBanner>
        <GateChecks checks={others} />
      </>
    )
  }
  return (
    <>
      <StatusBanner {...VERDICT_LABELS[verdict]}>{headline}</StatusBanner>
      <GateChecks checks={gate.checks.filter(({ reason }) => reason !== headline)} />
    </>
  )
}

/** The verdict, then the differences with their intervals, the causes, and the items. */
export const ComparisonView = ({ comparison, isCheck = false }: Props) => (
  <>
    <Banner comparison={comparison} isCheck={isCheck} />
    <div className="grid grid-cols-[repeat(auto-fit,minmax(min(100%,max(22rem,40%)),1fr))] gap-4">
      <div className="col-span-full">
        <DifferencesChart comparison={comparison} />
      </div>
      <ChangedPins {...comparison} />
      <Slices {...comparison} />
    </div>
    {comparison.verdict === 'REGRESSED' && !hasActiveJob(comparison) && <RegressionCause {...comparison} />}
    <ComparedItems comparison={comparison} />
  </>
)
