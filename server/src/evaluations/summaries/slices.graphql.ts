import { slicesSchema } from '@broks-forge/sdk/schema/job'
import { validate } from '@broks-forge/sdk/schema/validation'
import * as z from 'zod'
import type { EvaluationJob } from '../../../generated/prisma/client.ts'
import { builder } from '../../platform/graphql/builder.ts'
import { defineConnection, pageArgs } from '../../platform/graphql/connections.ts'
import { pageByOffset } from '../../platform/graphql/paging.ts'
import { loadVersion } from '../../versions/versions.ts'
import { countFinishedRuns } from './rates.ts'
import { loadSlices, MAX_VALUE_LENGTH, requireSliceColumns, type SliceSummary } from './slices.ts'
import { rateFields, SummaryType } from './summary.graphql.ts'

const SliceSummaryConnection = defineConnection(
  builder.objectRef<SliceSummary>('SliceSummary').implement({
    description: 'The runs of the items with one value in a column. An item with a list counts under each entry.',
    fields: (t) => ({
      value: t.exposeString('value', {
        nullable: true,
        description: `Null for a blank. One of over ${MAX_VALUE_LENGTH} characters is cut, and ends in an ellipsis.`,
      }),
      items: t.exposeInt('items', { description: "The dataset's items with the value." }),
      notRun: t.exposeInt('notRun', { description: 'Those of them with no finished run.' }),
      total: t.int({ description: 'Finished runs.', resolve: countFinishedRuns }),
      ...rateFields(t),
    }),
  }),
)

const ColumnSummary = builder.objectRef<{ job: EvaluationJob; column: string }>('ColumnSummary').implement({
  description: "A job's pass rate by the values of one column.",
  fields: (t) => ({
    column: t.exposeString('column'),
    values: t.field({
      type: SliceSummaryConnection,
      description: 'The lowest pass rates first, as if unscored runs had failed. Those with no run come last.',
      args: pageArgs(t.arg),
      resolve({ job, column }, args, ctx) {
        // A page and the count of all values come from one statement.
        let totalCount = 0
        const page = pageByOffset<SliceSummary>(args, {
          async load(take, skip) {
            const slices = await loadSlices(ctx, job, column, take, skip)
            totalCount = slices.totalCount
            return slices.values
          },
          count: (): Promise<number> => page.rows().then(() => totalCount),
        })
        return page
      },
    }),
  }),
})

builder.objectField(SummaryType, 'slices', (t) =>
  t.field({
    type: [ColumnSummary],
    description: 'The pass rate by each of some columns.',
    args: { columns: t.arg.stringList({ description: "Any of the dataset's. The default is the job's `slices`." }) },
    async resolve({ job }, args, ctx) {
      const { columns = job.slices } = validate(z.object({ columns: slicesSchema }), {
        columns: args.columns ?? undefined,
      })
      if (args.columns) requireSliceColumns(await loadVersion(ctx, job.datasetVersionId), columns, 'columns')
      return columns.map((column) => ({ job, column }))
    },
  }),
)
