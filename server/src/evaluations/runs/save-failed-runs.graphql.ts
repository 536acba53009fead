import { withoutNulls } from '@broks-forge/sdk/schema/validation'
import { Dataset } from '../../datasets/datasets.graphql.ts'
import { builder } from '../../platform/graphql/builder.ts'
import { saveFailedRuns } from './save-failed-runs.ts'

const SaveFailedRunsInput = builder.inputType('SaveFailedRunsInput', {
  description: "A new dataset in the job's project.",
  fields: (t) => ({
    name: t.string({ required: true }),
    description: t.string(),
    tags: t.stringList(),
    includeErrored: t.boolean({ description: 'Also the items with an errored run. False by default.' }),
  }),
})

builder.mutationField('saveFailedRuns', (t) =>
  t.field({
    type: Dataset,
    description: 'Saves the items that failed in any trial of a job that has ended, each once, as a new dataset.',
    args: { jobId: t.arg.id({ required: true }), input: t.arg({ type: SaveFailedRunsInput, required: true }) },
    resolve: (_root, { jobId, input }, ctx) => saveFailedRuns(ctx, jobId, withoutNulls(input)),
  }),
)
