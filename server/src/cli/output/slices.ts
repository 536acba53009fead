// A job's pass rate by the columns in its `slices`.
import type { JobReport } from '@broks-forge/sdk/client/operations'
import { truncate } from '@broks-forge/sdk/format'
import {
  describeOmittedSlices,
  formatSliceSize,
  formatSliceTitle,
  formatSliceValue,
} from '@broks-forge/sdk/slice-wording'
import { describeRate } from '../../statistics/rate-text.ts'
import { alignRows } from './layout.ts'
import { toTerminalLine, type Paint } from './terminal.ts'

const MAX_VALUE_WIDTH = 40

/** Shows at most `most` values of a column. `subject` tells the jobs of a matrix apart. */
export const formatSliceLines = ({ summary }: JobReport, paint: Paint, most: number, subject = '') =>
  summary.slices.flatMap(({ column, values }) => {
    const rows = values.nodes
      .slice(0, most)
      .map((slice): [string, string] => [
        `  ${truncate(toTerminalLine(formatSliceValue(slice.value)), MAX_VALUE_WIDTH)}`,
        `${describeRate(slice)}, ${formatSliceSize(slice)}`,
      ])
    const omitted = describeOmittedSlices(rows.length, values.totalCount)
    return [
      '',
      paint('bold', toTerminalLine(formatSliceTitle(column) + (subject && `: ${subject}`))),
      ...alignRows(rows, paint),
      ...(omitted ? [paint('dim', `  ${omitted}`)] : []),
    ]
  })
