// The rules by which two jobs are compared.
import { Checkbox, FieldColumns, NumberField, PercentField } from '../fields.tsx'
import type { FormValues } from '../values.ts'

const TOLERANCES = { latencyTolerance: 'Latency', costTolerance: 'Cost', tokensTolerance: 'Token' }

export type RuleFieldValues = Record<'margin' | 'maxRegressed' | keyof typeof TOLERANCES, number | null> & {
  strict: boolean | null
}

export const readRuleFields = (values: FormValues) => ({
  margin: values.share('margin'),
  strict: values.flag('strict') || undefined,
  maxRegressed: values.number('maxRegressed'),
  latencyTolerance: values.share('latencyTolerance'),
  costTolerance: values.share('costTolerance'),
  tokensTolerance: values.share('tokensTolerance'),
})

export const RuleFields = ({ from }: { from: RuleFieldValues | undefined }) => (
  <>
    <FieldColumns>
      <PercentField
        name="margin"
        label="Margin (points)"
        max={100}
        placeholder="5"
        hint="The drop in pass rate that matters."
        share={from?.margin}
      />
      <NumberField
        name="maxRegressed"
        label="Most regressed items"
        step={1}
        placeholder="Any"
        hint="For a suite that should never vary."
        defaultValue={from?.maxRegressed}
      />
    </FieldColumns>
    <FieldColumns>
      {Object.entries(TOLERANCES).map(([name, measure]) => (
        <PercentField
          key={name}
          name={name}
          label={`${measure} tolerance (%)`}
          placeholder="Not gated"
          share={from?.[name as keyof typeof TOLERANCES]}
        />
      ))}
    </FieldColumns>
    <Checkbox
      name="strict"
      label="Pass only if a drop as large as the margin is ruled out"
      defaultChecked={from?.strict ?? false}
    />
  </>
)
