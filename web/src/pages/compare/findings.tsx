import { GateChecks } from '../../ui/jobs/gate-checks.tsx'
import { GATES } from '../../ui/jobs/job-state.ts'
import { VERDICTS } from '../../ui/jobs/verdicts.ts'
import { Verdict } from '../../ui/state.tsx'
import { ChangedPins, Slices } from './causes.tsx'
import { isMoving, type Comparison } from './comparison.ts'
import { Differences } from './differences.tsx'
import { Items } from './items.tsx'
import { RegressionCause } from './regression-cause.tsx'

interface Props {
  comparison: Comparison
  isCheck?: boolean
}

/** Shows the gate's outcome first on a saved check, or when a rule other than the pass rate keeps it from passing. */
function Banner({ comparison: { verdict, headline, gate }, isCheck }: Props) {
  const [first, ...others] = gate.checks
  if (first && (isCheck || (gate.outcome !== 'PASS' && first.reason !== headline))) {
    return (
      <>
        <Verdict {...GATES[gate.outcome]}>{first.reason}</Verdict>
        <GateChecks checks={others} />
      </>
    )
  }
  return (
    <>
      <Verdict {...VERDICTS[verdict]}>{headline}</Verdict>
      <GateChecks checks={gate.checks.filter(({ reason }) => reason !== headline)} />
    </>
  )
}

/** The verdict, then the differences with their intervals, the causes, and the items. */
export const Findings = ({ comparison, isCheck = false }: Props) => (
  <>
    <Banner comparison={comparison} isCheck={isCheck} />
    <div className="grid gap-4 lg:grid-cols-2">
      <div className="col-span-full">
        <Differences comparison={comparison} />
      </div>
      <ChangedPins {...comparison} />
      <Slices {...comparison} />
    </div>
    {comparison.verdict === 'REGRESSED' && !isMoving(comparison) && <RegressionCause {...comparison} />}
    <Items comparison={comparison} />
  </>
)
