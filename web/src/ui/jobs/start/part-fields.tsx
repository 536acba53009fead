import { formatCondition, readConditionField, type Condition } from '../../forms/evaluation/condition-field.tsx'
import { Checkbox, Disclosure, NumberField, TextArea } from '../../forms/fields.tsx'
import type { FormValues } from '../../forms/values.ts'

export interface PartPreset {
  where?: unknown
  limit?: number | null
  onlyFailed?: { id: string } | null
}

export function readPartFields(values: FormValues) {
  const part = {
    where: readConditionField(values, 'partWhere'),
    limit: values.number('partLimit'),
    onlyFailed: values.text('onlyFailed'),
  }
  return Object.values(part).some((value) => value !== undefined) ? part : undefined
}

export const PartFields = ({ from }: { from: PartPreset | null | undefined }) => (
  <Disclosure title="Run only a part" open={Boolean(from)}>
    <p className="text-muted">A part is never a baseline, and decides no state.</p>
    {from?.onlyFailed && (
      <Checkbox
        name="onlyFailed"
        value={from.onlyFailed.id}
        defaultChecked
        label="Only the items that failed or errored in the earlier job"
      />
    )}
    <TextArea
      name="partWhere"
      label="Only items with"
      mono
      rows={2}
      placeholder="category: safety"
      hint="A column and its values on each line."
      defaultValue={from?.where ? formatCondition(from.where as Condition) : undefined}
    />
    <NumberField name="partLimit" label="Most items" step={1} min={1} placeholder="All" defaultValue={from?.limit} />
  </Disclosure>
)
