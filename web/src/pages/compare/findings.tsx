import { GateChecks } from '../../ui/jobs/gate-checks.tsx'
import { VERDICTS } from '../../ui/jobs/verdicts.ts'
import { Verdict } from '../../ui/state.tsx'
import { ChangedPins, Slices } from './causes.tsx'
import type { Comparison } from './comparison.ts'
import { Differences } from './differences.tsx'
import { Items } from './items.tsx'

/** The verdict, then the differences with their intervals, then the items. */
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
    <Items comparison={comparison} />
  </>
)
