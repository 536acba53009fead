import { GateChecks } from '../../ui/jobs/gate-checks.tsx'
import { VERDICTS } from '../../ui/jobs/verdicts.ts'
import { Verdict } from '../../ui/state.tsx'
import { ChangedPins, Slices } from './causes.tsx'
import { isMoving, type Comparison } from './comparison.ts'
import { Differences } from './differences.tsx'
import { Items } from './items.tsx'
import { RegressionCause } from './regression-cause.tsx'

/** The verdict, then the differences with their intervals, the causes, and the items. */
export const Findings = ({ comparison }: { comparison: Comparison }) => (
  <>
    <Verdict {...VERDICTS[comparison.verdict]}>{comparison.headline}</Verdict>
    <GateChecks checks={comparison.gate.checks.filter(({ reason }) => reason !== comparison.headline)} />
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
