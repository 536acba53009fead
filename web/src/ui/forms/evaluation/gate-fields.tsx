// The fields of a job's gate, other than its lowest pass rate.
import { formatMetricLabel } from '../../../api/metric-names.ts'
import { useState } from 'react'
import { toApiError } from '../../../api/client.ts'
import { uploadFile } from '../../../api/files.ts'
import { JobPicker } from '../../jobs/picker/job-picker.tsx'
import { Checkbox, FieldColumns, Field, Disclosure, NumberField, TextArea, TextField } from '../fields.tsx'
import type { GateRulesData } from './gate-rules.ts'
import { readRuleFields, RuleFields } from './rule-fields.tsx'
import { formatSliceFloor, parseSliceFloor } from './slice-floors.ts'
import { shareToPercent, percentToShare, type FormValues } from '../values.ts'

const FLOOR = 'floor'
const FILE = 'file'

const BASELINES = {
  [FLOOR]: 'None: the floor decides',
  active: "The active version's baseline",
  [FILE]: 'An exported file…',
}

function readFloor(line: string) {
  const [, metric, floor] = /^(.+?)\s*[:=]\s*(\d+(?:\.\d+)?)\s*%?$/.exec(line) ?? []
  if (metric === undefined) throw new Error(`Write the floor "${line}" as a label, a colon and a percentage.`)
  return { metric, minPassRate: percentToShare(Number(floor)) }
}

export function readGateFields(values: FormValues) {
  const chosen = values.text('baseline')
  const baseline = chosen === FILE ? values.text('baselineUpload') : chosen === FLOOR ? undefined : chosen
  if (chosen === FILE && !baseline)
    throw new Error('The baseline file has not been uploaded. Choose it, and wait for it.')
  const [floors, sliceFloors] = [values.lines('metricFloors'), values.lines('sliceFloors')]
  return {
    minPassRate: values.share('floor'),
    baseline,
    allowMissingBaseline: values.flag('allowMissingBaseline') || undefined,
    failFast: values.flag('failFast') || undefined,
    ...readRuleFields(values),
    mustPass: values.text('mustPass'),
    metricFloors: floors.length > 0 ? floors.map(readFloor) : undefined,
    sliceFloors: sliceFloors.length > 0 ? sliceFloors.map(parseSliceFloor) : undefined,
    maxP95LatencyMs: values.number('maxP95LatencyMs'),
    maxMeanCostUsd: values.number('maxMeanCostUsd'),
    maxMeanTokens: values.number('maxMeanTokens'),
  }
}

function BaselineFile() {
  const [{ id = '', note }, setState] = useState<{ id?: string; note: string }>({ note: "A job's JSON export." })
  async function send(file: File | undefined) {
    setState({ note: file ? 'Uploading…' : "A job's JSON export." })
    if (file)
      setState(
        await uploadFile(file).then(
          (uploaded) => ({ id: uploaded, note: 'Uploaded.' }),
          (error: unknown) => ({ note: toApiError(error).message }),
        ),
      )
  }
  return (
    <>
      <TextField
        name="baselineFile"
        label="Baseline file"
        type="file"
        accept=".json"
        required
        hint={note}
        className="control py-1"
        onChange={({ target }) => void send(target.files?.[0])}
      />
      <input type="hidden" name="baselineUpload" value={id} />
    </>
  )
}

export function GateFields({ from }: { from: GateRulesData | undefined }) {
  const [baseline, setBaseline] = useState(from?.baseline ?? FLOOR)
  return (
    <>
      <Field name="baseline" label="Baseline">
        {(wiring) => (
          <JobPicker
            {...wiring}
            value={baseline}
            choose={setBaseline}
            others={BASELINES}
            placeholder="The same as before"
          />
        )}
      </Field>
      {baseline === FILE && <BaselineFile />}
      <Disclosure title="More rules for the gate">
        {(baseline !== FLOOR || from) && (
          <>
            <RuleFields from={from} />
            <div className="-mt-3">
              <Checkbox
                name="failFast"
                label="Stop as soon as a regression is shown"
                defaultChecked={from?.failFast ?? false}
              />
              {baseline === 'active' && (
                <Checkbox
                  name="allowMissingBaseline"
                  label="Let the floor decide while there is no baseline"
                  defaultChecked={from?.allowMissingBaseline ?? false}
                />
              )}
            </div>
          </>
        )}
        <FieldColumns>
          <NumberField
            name="maxP95LatencyMs"
            label="Most p95 latency (ms)"
            placeholder="Any"
            defaultValue={from?.maxP95LatencyMs}
          />
          <NumberField
            name="maxMeanCostUsd"
            label="Most cost a run ($)"
            placeholder="Any"
            defaultValue={from?.maxMeanCostUsd}
          />
          <NumberField
            name="maxMeanTokens"
            label="Most tokens a run"
            placeholder="Any"
            defaultValue={from?.maxMeanTokens}
          />
        </FieldColumns>
        <TextField name="mustPass" label="Column that marks items that must pass" defaultValue={from?.mustPass} />
        <TextArea
          name="metricFloors"
          label="Floors for single metrics"
          hint="One to a line, such as Polite: 95"
          defaultValue={from?.metricFloors
            .map(({ metric, minPassRate }) => `${formatMetricLabel(metric)}: ${shareToPercent(minPassRate)}`)
            .join('\n')}
        />
        <TextArea
          name="sliceFloors"
          label="Floors for slices"
          hint="One to a line, such as category = safety: 98"
          defaultValue={from?.sliceFloors.map(formatSliceFloor).join('\n')}
        />
      </Disclosure>
    </>
  )
}
