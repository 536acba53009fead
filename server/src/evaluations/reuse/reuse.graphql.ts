import { builder } from '../../platform/graphql/builder.ts'
import { EvaluationJob } from '../jobs/jobs.graphql.ts'
import { parsePins, type Pins } from '../jobs/pins.ts'
import { Run } from '../runs/runs.graphql.ts'
import { SummaryType } from '../summaries/summary.graphql.ts'
import { describeObstacle } from './obstacles.ts'

const Reuse = builder.objectRef<NonNullable<Pins['reuse']>>('Reuse').implement({
  description: "What came of a job's `reuse`. Its summary counts the answers and grades that it took.",
  fields: (t) => ({
    jobId: t.id({
      nullable: true,
      description: 'The job that it stood for. Null if `last` found none.',
      resolve: ({ jobId }) => jobId && `evaluation:${jobId}`,
    }),
    whyNone: t.string({
      nullable: true,
      description: 'Why nothing could be reused. Null if something could, and then that job is the `source`.',
      resolve: ({ obstacle, jobId }) => obstacle && describeObstacle(obstacle, jobId),
    }),
  }),
})

builder.objectField(EvaluationJob, 'reuse', (t) =>
  t.field({
    type: Reuse,
    nullable: true,
    description: 'Null unless it was asked to reuse.',
    resolve: (job) => parsePins(job).reuse,
  }),
)

builder.objectFields(SummaryType, (t) => ({
  reusedAnswers: t.int({
    description:
      'Runs whose answer was reused. Their latency, tokens and cost count here as measured, and in no spend.',
    resolve: ({ reused }) => reused?.answers ?? 0,
  }),
  reusedGrades: t.int({
    description: "Grades of judges and scorers that were taken from an earlier job. Forge's own checks always run.",
    resolve: ({ reused }) => reused?.grades ?? 0,
  }),
}))

builder.objectField(Run, 'reusedFrom', (t) =>
  t.id({
    nullable: true,
    description: 'If its answer was reused: the id of the run that made the call.',
    resolve: ({ reusedFrom }) => reusedFrom && `run:${reusedFrom}`,
  }),
)
