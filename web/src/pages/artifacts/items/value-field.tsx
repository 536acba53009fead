import { Checkbox, TextArea } from '../../../ui/forms/fields.tsx'
import type { FormValues } from '../../../ui/forms/values.ts'

export interface Value {
  name: string
  label: string
  text?: string | null | undefined
  isJson?: boolean | undefined
}

type Props = Value & { required?: boolean; rows?: number }

export const ValueField = ({ name, label, text, isJson, required, rows = 2 }: Props) => (
  <div className="relative">
    <TextArea name={name} label={label} defaultValue={text} mono={isJson} required={required} rows={rows} />
    <div className="absolute -top-0.5 right-0 text-xs text-muted">
      <Checkbox name={`${name}IsJson`} label="JSON" aria-label={`${label} is JSON`} defaultChecked={isJson} />
    </div>
  </div>
)

/** Undefined if it was left alone: a text area rewrites line ends, and that is no edit. */
export function readValue(values: FormValues, { name, text, isJson = false }: Value) {
  const typed = { value: values.raw(name).replaceAll('\r\n', '\n'), isJson: values.flag(`${name}IsJson`) }
  return typed.value === (text ?? '').replace(/\r\n?/g, '\n') && typed.isJson === isJson ? undefined : typed
}
