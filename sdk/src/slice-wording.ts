// The words for a job's pass rate by a column, the same in the CLI, the reports and the web app.
import { formatCount, pluralize } from './format.ts'

export const formatSliceTitle = (column: string) => `Pass rate by ${column}`

export const formatSliceValue = (value: string | null) => value ?? '(blank)'

export const formatSliceSize = ({ items, notRun }: { items: number; notRun: number }) =>
  notRun === 0 ? pluralize(items, 'item') : `${formatCount(items - notRun)} of ${pluralize(items, 'item')} run`

/** Undefined if every value is shown. */
export const describeOmittedSlices = (shown: number, all: number) =>
  shown < all
    ? `These are the ${formatCount(shown)} lowest of ${formatCount(all)} values. ${formatCount(all - shown)} ${all - shown === 1 ? 'is' : 'are'} left out.`
    : undefined
