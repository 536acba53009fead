// What differs between the two jobs, and the slices in which regressions cluster.
import { labelPath } from '@broks-forge/sdk/field-labels'
import { formatMetricLabel } from '../../api/metric-names.ts'
import { hasChangedCode } from '@broks-forge/sdk/comparison-wording'
import { formatCount, formatPValue } from '@broks-forge/sdk/format'
import clsx from 'clsx'
import { ChevronRight } from 'lucide-react'
import { FieldChanges } from '../../ui/artifacts/field-diff.tsx'
import { humanizeName } from '../../ui/display/format.ts'
import { Card } from '../../ui/layout/page.tsx'
import { useUrlState } from '../../ui/navigation/url-state.ts'
import type { ComparisonData } from './comparison.ts'

const namePin = (pin: string, name: string | null) =>
  (pin === 'PROFILE' ? name?.split(', ').map(formatMetricLabel).join(', ') : name) ?? 'none'

export const ChangedPins = ({ changedPins }: ComparisonData) => (
  <Card title="What changed">
    {changedPins.length === 0 && (
      <p className="text-muted">
        Nothing that the jobs pinned. Any difference comes from the agent itself, or from chance.
      </p>
    )}
    {changedPins.map(({ pin, before, after, fields }) => (
      <details key={pin} className="group">
        <summary className="flex list-none items-start gap-1 rounded">
          <ChevronRight className="mt-0.5 text-muted transition-transform group-open:rotate-90" />
          <span className="w-14 shrink-0 font-medium">{humanizeName(pin)}</span>
          <span className="min-w-0 wrap-anywhere">
            {before === after ? (
              fields.map(({ path }) => labelPath(path)).join(', ')
            ) : (
              <>
                <span className="text-muted">{namePin(pin, before)} →</span> {namePin(pin, after)}
                {hasChangedCode(fields) && ', with other code'}
              </>
            )}
          </span>
        </summary>
        <div className="mt-2 flex flex-col gap-2 pl-5">
          <FieldChanges fields={fields} />
        </div>
      </details>
    ))}
  </Card>
)

export function Slices({ slices, regressed, verdict }: ComparisonData) {
  const [state, change] = useUrlState()
  return (
    <Card
      title="Where the regressions gather"
      aside={
        slices.totalCount > slices.nodes.length &&
        `The surest ${slices.nodes.length} of ${formatCount(slices.totalCount)}`
      }
    >
      {slices.totalCount === 0 ? (
        <p className="text-muted">
          {verdict === 'NOT_COMPARABLE'
            ? 'The jobs cannot be compared, so there is nothing to look for.'
            : regressed === 0
              ? 'No item regressed.'
              : 'In no value of any column, beyond what chance would give. A column such as topic or language lets Forge look.'}
        </p>
      ) : (
        <ul className="-mx-2 -my-1">
          {slices.nodes.map(({ column, value, compared, pValue, ...slice }) => {
            const isOn = state.column === column && state.value === value
            return (
              <li key={`${column} ${value}`}>
                <button
                  type="button"
                  aria-pressed={isOn}
                  title={`${formatPValue(pValue)}, corrected for the slices tried`}
                  onClick={() =>
                    change({ column: isOn ? undefined : column, value: isOn ? undefined : value, item: undefined })
                  }
                  className={clsx(
                    'flex h-7 w-full items-center gap-3 rounded-md px-2 text-left',
                    isOn ? 'bg-accent-soft' : 'hover:bg-hover',
                  )}
                >
                  <span className="min-w-0 flex-1 truncate">
                    <span className="text-muted">{column} =</span> <span className="font-medium">{value}</span>
                  </span>
                  <span aria-hidden className="h-1.5 w-24 overflow-hidden rounded-full bg-hover">
                    <span
                      className="block h-full bg-bad-fill"
                      style={{ width: `${(100 * slice.regressed) / compared}%` }}
                    />
                  </span>
                  <span className="whitespace-nowrap tabular-nums">
                    {formatCount(slice.regressed)} of {formatCount(compared)} regressed
                  </span>
                </button>
              </li>
            )
          })}
        </ul>
      )}
    </Card>
  )
}
