import { useState } from 'react'
import { formatJsonSetting } from '../../display/format.ts'
import { ProviderSelect } from '../agent/provider-select.tsx'
import { Checkbox, FieldColumns, NumberField, TextArea, TextField } from '../fields.tsx'
import { RememberInput } from '../remember-input.tsx'
import type { FormValues } from '../values.ts'
import type { SimulatorSettings } from './simulator-settings.ts'

export const readSimulatorFields = (values: FormValues) =>
  values.flag('hasSimulator')
    ? {
        provider: values.required('simulator.provider'),
        model: values.text('simulator.model'),
        maxTurns: values.number('simulator.maxTurns'),
        instructions: values.text('simulator.instructions')?.replaceAll('\r\n', '\n'),
        parameters: values.jsonText('simulator.parameters', 'Simulator parameters'),
      }
    : undefined

export function SimulatorFields({ from }: { from: SimulatorSettings | null | undefined }) {
  const [isOn, setOn] = useState(Boolean(from))
  return (
    <RememberInput>
      <Checkbox
        name="hasSimulator"
        label="Simulate the user, for items with a goal"
        checked={isOn}
        onChange={({ target }) => setOn(target.checked)}
      />
      {isOn && (
        <div className="flex flex-col gap-3 rounded-lg border p-3">
          <ProviderSelect name="simulator.provider" label="Simulator provider" chosen={from?.provider} />
          <FieldColumns>
            <TextField
              name="simulator.model"
              label="Simulator model"
              placeholder="The provider's default"
              defaultValue={from?.model}
            />
            <NumberField
              name="simulator.maxTurns"
              label="Most turns"
              min={1}
              max={100}
              step={1}
              defaultValue={from?.maxTurns ?? 10}
            />
          </FieldColumns>
          <TextArea
            name="simulator.instructions"
            label="Instructions"
            hint="How the user behaves, whatever their goal."
            defaultValue={from?.instructions}
          />
          <TextArea
            name="simulator.parameters"
            label="Simulator parameters"
            mono
            placeholder='{"temperature": 0}'
            defaultValue={from?.parameters ? formatJsonSetting(from.parameters) : undefined}
          />
        </div>
      )}
    </RememberInput>
  )
}
