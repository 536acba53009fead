import { pluralize } from '@broks-forge/sdk/format'
import { Options } from '../../ui/forms/fields.tsx'
import { useUrlState } from '../../ui/navigation/url-state.ts'

const DEFAULT_DAYS = 30
const SPANS = [7, DEFAULT_DAYS, 90, 365]

/** The window in the address: two dates, or else a number of days up to today. */
export function useDateRange() {
  const [{ days = '', from, to }] = useUrlState()
  if (from || to) return { days: undefined, from, to }
  return { days: /^\d{1,6}$/.test(days) ? Number(days) : DEFAULT_DAYS, from: undefined, to: undefined }
}

function DateInput({ name, label }: { name: 'from' | 'to'; label: string }) {
  const [state, change] = useUrlState()
  return (
    <input
      type="date"
      aria-label={label}
      required
      min="2000-01-01"
      max="2999-12-31"
      className="control w-auto"
      // Not controlled, because a year passes through 0002 and 0020 while it is typed.
      ref={(input) => {
        if (input && input !== document.activeElement) input.value = state[name] ?? ''
      }}
      onChange={({ target }) => target.validity.valid && change({ [name]: target.value }, { replace: true })}
    />
  )
}

/** `shown` is the window on screen, from which a choice of dates starts. */
export function DateRangePicker({ shown }: { shown: { from: string; to: string } | undefined }) {
  const [, change] = useUrlState()
  const { days } = useDateRange()
  const spans = [...new Set([...SPANS, days ?? DEFAULT_DAYS])].toSorted((a, b) => a - b)
  return (
    <>
      {days === undefined && (
        <>
          <DateInput name="from" label="First day" />
          <DateInput name="to" label="Last day" />
        </>
      )}
      <select
        aria-label="Window"
        className="control w-auto"
        value={days ?? ''}
        onChange={({ target: { value } }) =>
          change(
            value
              ? { days: value, from: undefined, to: undefined }
              : { days: undefined, from: shown?.from, to: shown?.to },
          )
        }
      >
        <Options options={spans.map((span) => [span, `Last ${pluralize(span, 'day')}`])} />
        <option value="">Between dates</option>
      </select>
    </>
  )
}
