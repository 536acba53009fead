// A metric's `when`: a column and its values on each line, or JSON where that would not say it all.
import { labelKey } from '@broks-forge/sdk/field-labels'
import { Disclosure, TextArea } from '../fields.tsx'
import type { FormValues } from '../values.ts'

export type Condition = Record<string, string[]>

const LABEL = labelKey('when')

export function readConditionField(values: FormValues, name: string) {
  const text = values.text(name)
  if (text === undefined || text.startsWith('{')) return values.json(name, LABEL)
  const condition = new Map<string, string[]>()
  for (const line of text.split(/\s*\n\s*/)) {
    const [, column, given] = /^(.+?)\s*:\s*(.+)$/.exec(line) ?? []
    if (!column || !given) throw new Error(`Write "${line}" as a column, a colon and its values.`)
    condition.set(column, [...(condition.get(column) ?? []), ...given.split(/\s*,\s*/).filter(Boolean)])
  }
  return Object.fromEntries(condition)
}

export function formatCondition(condition: Condition) {
  const entries = Object.entries(condition)
  const isPlain = entries.every(
    ([column, values]) =>
      !/[:{\n]/.test(column) &&
      Array.isArray(values) &&
      values.every((value) => typeof value === 'string' && /^[^,\n]+$/.test(value)),
  )
  return isPlain
    ? entries.map(([column, values]) => `${column}: ${values.join(', ')}`).join('\n')
    : JSON.stringify(condition)
}

export const ConditionField = ({ name, from }: { name: string; from: Condition | undefined }) => (
  <Disclosure title="Limit to some items" open={from !== undefined}>
    <TextArea
      name={name}
      label={LABEL}
      mono
      rows={2}
      placeholder="category: billing, refunds"
      hint="A column and its values on each line. The metric is not applicable to other items."
      defaultValue={from && formatCondition(from)}
    />
  </Disclosure>
)
