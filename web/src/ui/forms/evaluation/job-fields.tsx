import { shareToPercent } from '../values.ts'
import { FieldColumns, Disclosure, NumberField, PercentField, TextArea, TextField } from '../fields.tsx'
import { GateFields, readGateFields } from './gate-fields.tsx'
import type { GateRulesData } from './gate-rules.ts'
import type { FormValues } from '../values.ts'

const DEFAULT_SPAN_WAIT_MS = 10_000

export interface JobOptions {
  gate: GateRulesData
  model: string | null
  concurrency: number
  trials: number
  maxTrials: number | null
  retries: number
  timeoutMs: number
  spanWaitMs: number
  maxCostUsd: number | null
  slices: string[]
}

export function readJobFields(values: FormValues) {
  const seconds = values.number('timeout')
  const trials = values.number('trials')
  const spanWait = values.number('spanWait')
  return {
    gate: readGateFields(values),
    slices: values.lines('slices'),
    model: values.text('modelOverride'),
    concurrency: values.number('concurrency'),
    ...(trials ? { trials } : { autoTrials: true, maxTrials: values.number('maxTrials') }),
    retries: values.number('retries'),
    timeoutMs: seconds && Math.round(seconds * 1000),
    spanWaitMs: spanWait && Math.round(spanWait * 1000),
    maxCostUsd: values.number('maxCostUsd'),
  }
}

interface Props {
  from?: JobOptions | undefined
  defaultFloor?: number
  /** Filled in where `from` is not given. */
  lastFloor?: number | null | undefined
  /** Automatic without it. */
  defaultTrials?: number
}

export const JobFields = ({ from, defaultFloor, lastFloor, defaultTrials }: Props) => (
  <>
    <FieldColumns>
      <PercentField
        key={lastFloor ?? 'none'}
        name="floor"
        label="Lowest pass rate (%)"
        max={100}
        placeholder={defaultFloor === undefined ? '100, or none with a baseline' : String(shareToPercent(defaultFloor))}
        hint="Under this, the job fails its gate."
        share={from ? from.gate.minPassRate : lastFloor}
      />
      <NumberField
        name="trials"
        label="Trials"
        step={1}
        min={1}
        max={100}
        placeholder="Automatic"
        hint="Runs of each item. Left blank, as many as settle the verdict."
        defaultValue={from?.maxTrials ? undefined : (from?.trials ?? defaultTrials)}
      />
    </FieldColumns>
    <GateFields from={from?.gate} />
    <Disclosure title="Slices">
      <TextArea
        name="slices"
        label="Columns to give the pass rate by"
        hint="One to a line. The job's reports have them too."
        defaultValue={from?.slices.join('\n')}
      />
    </Disclosure>
    <Disclosure title="Limits and model">
      <FieldColumns>
        <NumberField
          name="concurrency"
          label="Concurrency"
          step={1}
          min={1}
          max={1024}
          placeholder="16"
          defaultValue={from?.concurrency}
        />
        <NumberField name="retries" label="Retries" step={1} max={10} placeholder="3" defaultValue={from?.retries} />
        <NumberField
          name="timeout"
          label="Timeout (s)"
          min={0.001}
          max={3600}
          placeholder="60"
          defaultValue={from && from.timeoutMs / 1000}
        />
        <NumberField
          name="spanWait"
          label="Wait for spans (s)"
          max={300}
          placeholder={String(DEFAULT_SPAN_WAIT_MS / 1000)}
          hint="If a metric needs calls or documents that a reply does not show."
          // A wait that is set makes judges wait too, so the default stays unset.
          defaultValue={from && from.spanWaitMs !== DEFAULT_SPAN_WAIT_MS ? from.spanWaitMs / 1000 : undefined}
        />
        <NumberField
          name="maxTrials"
          label="Most automatic trials"
          step={1}
          min={2}
          max={100}
          placeholder="10"
          defaultValue={from?.maxTrials}
        />
        <NumberField name="maxCostUsd" label="Most cost ($)" placeholder="No limit" defaultValue={from?.maxCostUsd} />
      </FieldColumns>
      <TextField name="modelOverride" label="Model" placeholder="The agent version's own" defaultValue={from?.model} />
    </Disclosure>
  </>
)
