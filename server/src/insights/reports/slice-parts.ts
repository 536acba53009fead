// The pass rate by a column, as it appears in the report of a job or of a benchmark.
import {
  describeOmittedSlices,
  formatSliceSize,
  formatSliceTitle,
  formatSliceValue,
} from '@broks-forge/sdk/slice-wording'
import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import { withRates } from '../../evaluations/summaries/rates.ts'
import { loadSlices } from '../../evaluations/summaries/slices.ts'
import type { Context } from '../../platform/context.ts'
import { describeRate } from '../../statistics/rate-text.ts'
import type { ReportTable } from './document.ts'

/** Of one column. */
export const MAX_REPORTED_VALUES = 100

export const loadReportedSlices = (ctx: Context, job: EvaluationJob, most = MAX_REPORTED_VALUES) =>
  Promise.all(
    job.slices.map(async (column) => {
      const slices = await loadSlices(ctx, job, column, most)
      return { ...slices, values: slices.values.map(withRates) }
    }),
  )

/** `subject` tells the jobs of a benchmark apart. */
export const loadSliceTables = async (ctx: Context, job: EvaluationJob, most: number, subject = '') =>
  (await loadReportedSlices(ctx, job, most)).map(({ column, totalCount, values }): ReportTable => ({
    title: formatSliceTitle(column) + (subject && `: ${subject}`),
    columns: ['Value', 'Size', 'Pass rate'],
    pages: [values.map((slice) => [formatSliceValue(slice.value), formatSliceSize(slice), describeRate(slice)])],
    note: describeOmittedSlices(values.length, totalCount),
  }))
