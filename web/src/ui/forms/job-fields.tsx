import { Columns, More, TextField } from './fields.tsx'
import type { Values } from './values.ts'

export interface JobOptions {
  gate: { minPassRate: number | null }
  model: string | null
  concurrency: number
  trials: number
  retries: number
  timeoutMs: number
  maxCostUsd: number | null
}

export function readJobFields(values: Values) {
  const floor = values.number('floor')
  const seconds = values.number('timeout')
  return {
    // By way of its digits, because 57.3 / 100 is not the number nearest to 0.573.
    gate: { minPassRate: floor === undefined ? undefined : Number((floor / 100).toFixed(10)) },
    model: values.text('modelOverride'),
    concurrency: values.number('concurrency'),
    trials: values.number('trials'),
    retries: values.number('retries'),
    timeoutMs: seconds && Math.round(seconds * 1000),
    maxCostUsd: values.number('maxCostUsd'),
  }
}

export function JobFields({ from, defaultFloor = 1 }: { from?: JobOptions | undefined; defaultFloor?: number }) {
  const floor = from?.gate.minPassRate
  return (
    <>
      <Columns>
        <TextField
          name="floor"
          label="Lowest pass rate (%)"
          type="number"
          min={0}
          max={100}
          step="any"
          placeholder={String(Math.round(defaultFloor * 100))}
          hint="Under this, the job fails its gate."
          defaultValue={floor == null ? undefined : Number((floor * 100).toFixed(8))}
        />
        <TextField
          name="trials"
          label="Trials"
          type="number"
          min={1}
          max={100}
          placeholder="1"
          hint="Runs of each item."
          defaultValue={from?.trials}
        />
      </Columns>
      <More title="Limits and model">
        <Columns>
          <TextField
            name="concurrency"
            label="Calls at once"
            type="number"
            min={1}
            max={1024}
            placeholder="16"
            defaultValue={from?.concurrency}
          />
          <TextField
            name="retries"
            label="Retries"
            type="number"
            min={0}
            max={10}
            placeholder="3"
            defaultValue={from?.retries}
          />
          <TextField
            name="timeout"
            label="Timeout (s)"
            type="number"
            min={0.001}
            step="any"
            placeholder="60"
            defaultValue={from && from.timeoutMs / 1000}
          />
          <TextField
            name="maxCostUsd"
            label="Most cost ($)"
            type="number"
            min={0}
            step="any"
            placeholder="No limit"
            defaultValue={from?.maxCostUsd}
          />
        </Columns>
        <TextField
          name="modelOverride"
          label="Model"
          placeholder="The agent version's own"
          defaultValue={from?.model}
        />
      </More>
    </>
  )
}
