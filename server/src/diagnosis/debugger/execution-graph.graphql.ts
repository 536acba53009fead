import { EvaluationJob } from '../../evaluations/jobs/jobs.graphql.ts'
import { loadLiveSummary } from '../../evaluations/progress/live-counts.ts'
import { builder, describedEnum } from '../../platform/graphql/builder.ts'
import { StageStatusEnum } from './debugger.graphql.ts'
import { computeExecutionSteps, STEP_NAMES, type ExecutionStep } from './execution-graph.ts'

const StepName = describedEnum('ExecutionStepName', 'A step that every run of a job takes.', STEP_NAMES)

const Reason = builder.objectRef<ExecutionStep['reasons'][number]>('ExecutionReason').implement({
  description: 'Why runs broke at a step. A run can count under several metrics.',
  fields: (t) => ({
    name: t.exposeString('name', { description: "An `ErrorClass` at CALL, and a metric's label after it." }),
    count: t.exposeInt('count'),
  }),
})

const ExecutionStepType = builder.objectRef<ExecutionStep>('ExecutionStep').implement({
  description: "How many of a job's runs came to a step, and what became of them.",
  fields: (t) => ({
    name: t.expose('name', { type: StepName }),
    status: t.expose('status', { type: StageStatusEnum }),
    entered: t.exposeInt('entered', { description: 'At INPUT every planned run, finished or not.' }),
    passed: t.exposeInt('passed', { description: 'These enter the next step.' }),
    broke: t.exposeInt('broke'),
    reasons: t.expose('reasons', { type: [Reason], description: 'The commonest first.' }),
    explanation: t.exposeString('explanation'),
  }),
})

builder.prismaObjectField(EvaluationJob, 'executionGraph', (t) =>
  t.field({
    type: [ExecutionStepType],
    description: 'The five steps, in order.',
    resolve: async (job, _args, ctx) => computeExecutionSteps(job, await loadLiveSummary(ctx, job)),
  }),
)
