// The editor is drawn from the JSON Schema of `forge.yaml`, so a new metric or option needs no change here.
import { removeAsides } from '@broks-forge/sdk/asides'
import { properties as fileSchema } from '@broks-forge/sdk/forge.schema.json'
import { labelKey } from '@broks-forge/sdk/field-labels'
import { Plus, X } from 'lucide-react'
import { useState } from 'react'
import { PRESETS, type Preset } from '@broks-forge/sdk/presets'
import type { Schema } from '../../../api/graphql.ts'
import { Button } from '../../controls/button.tsx'
import { ConditionField, readConditionField, type Condition } from './condition-field.tsx'
import { humanizeName } from '../../display/format.ts'
import { Checkbox, FieldColumns, Disclosure, Select, TextArea, TextField } from '../fields.tsx'
import { HeaderFields, readHeaderFields } from '../agent/header-fields.tsx'
import { RememberInput } from '../remember-input.tsx'
import { ProviderSelect } from '../agent/provider-select.tsx'
import type { FormValues } from '../values.ts'
import { OPTION_WORDING } from './metric-wording.ts'

interface Option {
  type?: string
  const?: string
  default?: unknown
  description?: string
}

interface Definition {
  description: string
  properties: Record<string, Option | undefined>
  required: string[]
}

const DEFINITIONS = new Map(
  (fileSchema.metrics.items.oneOf as unknown as Definition[]).map((metric) => [
    metric.properties.type?.const ?? '',
    metric,
  ]),
)

const listMetricOptions = (type: string) =>
  Object.entries(DEFINITIONS.get(type)?.properties ?? {}).flatMap(([key, option]) =>
    option && key !== 'type' && key !== 'when' ? [{ key, ...option }] : [],
  )

interface MetricDraft {
  type: string
  label?: string
  weight?: number
  options?: unknown
}

/** A text with a line break in it stays one value, unless the lines are marked as a list. */
function readAlternatives(values: FormValues, name: string) {
  const text = values.raw(name).replaceAll('\r\n', '\n')
  const lines = text.split('\n').filter((line) => line.trim() !== '')
  return values.flag(`${name}.isList`) && lines.length > 0 ? ['values', lines] : ['value', text || undefined]
}

const splitNames = (text: string) => text.split(',').flatMap((name) => name.trim() || [])

/** Lists of tools are typed as names with commas between them. `before` has a list on each line. */
function readTools(values: FormValues, name: string, key: string) {
  const text = values.text(name)
  if (text === undefined) return undefined
  if (text.startsWith('[')) return values.json(name, labelKey(key))
  return key === 'before' ? text.split(/\s*\n\s*/).map(splitNames) : splitNames(text.replaceAll('\n', ','))
}

/** As JSON where names alone would not say it all. */
function formatTools(tools: unknown[], key: string) {
  const lines = key === 'before' ? (tools as unknown[][]) : [tools]
  const isPlain = tools.length > 0 && lines.flat().every((tool) => typeof tool === 'string' && !/[,[\n]/.test(tool))
  return isPlain ? lines.map((names) => names.join(', ')).join('\n') : JSON.stringify(tools)
}

export function readMetricFields(values: FormValues) {
  return values.all('metric').map((prefix) => {
    const type = values.required(`${prefix}.type`)
    const entries = listMetricOptions(type).map(({ key, type: kind }) => {
      const name = `${prefix}.${key}`
      if (key === 'headers') return [key, readHeaderFields(values, name)]
      if (key === 'value' && kind === undefined) return readAlternatives(values, name)
      if (kind === 'array') return [key, readTools(values, name, key)]
      if (kind === 'boolean') return [key, values.flag(name)]
      if (kind === 'number' || kind === 'integer') return [key, values.number(name)]
      return [key, kind === 'string' ? values.raw(name) || undefined : values.json(name, labelKey(key))]
    })
    return {
      type,
      when: readConditionField(values, `${prefix}.when`),
      ...Object.fromEntries(entries),
    } as Schema<'MetricInput'>
  })
}

function MetricOptions({ prefix, type, from }: { prefix: string; type: string; from: Record<string, unknown> }) {
  const options = listMetricOptions(type)
  function field({ key, type: kind, default: usual, description }: (typeof options)[number]) {
    const given = from[key] ?? usual
    const { choices, ...wording } = OPTION_WORDING[key] ?? {}
    const shared = {
      name: `${prefix}.${key}`,
      label: labelKey(key),
      required: DEFINITIONS.get(type)?.required.includes(key),
      hint: description && removeAsides(description),
      ...wording,
    }
    if (key === 'headers')
      return (
        <HeaderFields
          key={key}
          name={shared.name}
          stored={(from.headerNames as string[] | undefined)?.map((name) => ({ name }))}
        />
      )
    // The hash is of the code at that module, and only a runner can read it.
    if (key === 'codeHash') return <input key={key} type="hidden" name={shared.name} value={given as string} />
    if (key === 'module')
      return (
        <TextField
          key={key}
          {...shared}
          mono
          readOnly
          placeholder="A function given to the SDK"
          hint="To change it or its code, edit it where it is kept and run forge eval."
          defaultValue={given as string | undefined}
        />
      )
    if (key === 'provider') return <ProviderSelect key={key} name={shared.name} chosen={given as string | undefined} />
    if (key === 'rubric') return <TextArea key={key} {...shared} rows={3} defaultValue={given as string | undefined} />
    if (choices) return <Select key={key} {...shared} options={choices} defaultValue={given as string | undefined} />
    if (kind === 'array')
      return (
        <TextArea
          key={key}
          {...shared}
          mono
          rows={key === 'tools' || key === 'before' ? 2 : 1}
          defaultValue={Array.isArray(given) ? formatTools(given, key) : undefined}
        />
      )
    if (key === 'value' && kind === undefined)
      return (
        <div key={key} className="flex flex-col gap-2">
          <TextArea {...shared} rows={2} defaultValue={[given ?? []].flat().join('\n')} />
          <Checkbox
            name={`${shared.name}.isList`}
            label="Each line is an entry of a list"
            defaultChecked={Array.isArray(given)}
          />
        </div>
      )
    if (kind === 'boolean')
      return <Checkbox key={key} name={shared.name} label={shared.label} defaultChecked={given === true} />
    if (kind === 'string')
      return (
        <TextField
          key={key}
          {...shared}
          mono={key === 'pattern' || key === 'url'}
          defaultValue={given as string | undefined}
        />
      )
    if (kind === 'number' || kind === 'integer')
      return (
        <TextField
          key={key}
          {...shared}
          type="number"
          step={kind === 'number' ? 'any' : 1}
          defaultValue={given as number | undefined}
        />
      )
    return (
      <TextArea
        key={key}
        {...shared}
        mono
        hint="As JSON."
        defaultValue={given === undefined ? undefined : JSON.stringify(given)}
      />
    )
  }
  const isRare = ({ key }: { key: string }) =>
    ['label', 'weight', 'parameters', 'list', 'only', 'of', 'onlyIfUsed'].includes(key)
  const own = options.filter((option) => !isRare(option))
  const inline = own.filter(({ type: kind }) => kind === 'number' || kind === 'integer')
  const selects = own.filter(({ key }) => key === 'mode' || key === 'argumentMatch')
  const rules = own.filter(({ key }) => key === 'forbidden' || key === 'before')
  const flags = own.filter(({ type: kind }) => kind === 'boolean')
  return (
    <>
      {own.filter((option) => ![inline, selects, flags, rules].flat().includes(option)).map(field)}
      {selects.length > 0 && <FieldColumns>{selects.map(field)}</FieldColumns>}
      {flags.length > 0 && <div className="flex gap-5">{flags.map(field)}</div>}
      {rules.map(field)}
      {inline.length > 0 && <FieldColumns>{inline.map(field)}</FieldColumns>}
      <Disclosure title="More options" open={Boolean(from.of ?? from.only ?? from.onlyIfUsed)}>
        <FieldColumns>{options.filter(isRare).map(field)}</FieldColumns>
      </Disclosure>
    </>
  )
}

let rowsMade = 0
const createRow = (type: string, given: Record<string, unknown> = {}) => ({
  key: rowsMade++,
  type,
  firstType: type,
  given,
})

export function MetricFields({ from }: { from: MetricDraft[] | undefined }) {
  const [rows, setRows] = useState(
    from?.map(({ type, label, weight, options }) => createRow(type, { label, weight, ...(options as object) })) ?? [
      createRow('EXACT_MATCH'),
    ],
  )
  // A new profile starts with a suggestion, which a preset replaces unless it was edited.
  const [suggested, setSuggested] = useState(from ? undefined : rows[0]?.key)
  const addPreset = (preset: Preset) =>
    setRows([
      ...rows.filter(({ key }) => key !== suggested),
      ...PRESETS[preset].metrics.map((metric) => createRow(metric.type, metric)),
    ])
  return (
    <div className="flex flex-col items-start gap-3">
      {rows.map((row, index) => (
        <div
          key={row.key}
          className="relative flex w-full flex-col gap-3 rounded-lg border p-3"
          onChange={() => row.key === suggested && setSuggested(undefined)}
        >
          <input type="hidden" name="metric" value={`metric${row.key}`} />
          <Select
            name={`metric${row.key}.type`}
            label={`Metric ${index + 1}`}
            hint={`Passes when ${DEFINITIONS.get(row.type)?.description.replace(/^./, (first) => first.toLowerCase())}`}
            value={row.type}
            options={[...DEFINITIONS.keys()]
              .filter((type) => type !== 'CODE' || row.firstType === type)
              .map((type) => [type, humanizeName(type)])}
            onChange={(event) => setRows(rows.with(index, { ...row, type: event.target.value }))}
          />
          <RememberInput variant={row.type}>
            <MetricOptions
              key={row.type}
              prefix={`metric${row.key}`}
              type={row.type}
              from={row.type === row.firstType ? row.given : {}}
            />
          </RememberInput>
          <ConditionField name={`metric${row.key}.when`} from={row.given.when as Condition | undefined} />
          <Button
            look="quiet"
            small
            icon={X}
            aria-label={`Remove metric ${index + 1}`}
            className="absolute! top-2 right-2"
            onClick={() => setRows(rows.toSpliced(index, 1))}
          />
        </div>
      ))}
      <div className="flex items-center gap-2">
        <Button
          look="quiet"
          small
          icon={Plus}
          className="-ml-1.5"
          onClick={() => setRows([...rows, createRow('CONTAINS')])}
        >
          Add a metric
        </Button>
        <select
          aria-label="Add a preset"
          value=""
          className="control h-6 w-32 border-transparent text-xs font-medium text-muted hover:bg-hover"
          onChange={(event) => addPreset(event.target.value as Preset)}
        >
          <option value="">Add a preset</option>
          {Object.entries(PRESETS).map(([name, { about }]) => (
            <option key={name} value={name}>
              {humanizeName(name)}: {removeAsides(about)}
            </option>
          ))}
        </select>
      </div>
    </div>
  )
}
