import { formatCount } from '@broks-forge/sdk/format'
import { EvaluationJob } from '../../evaluations/jobs/jobs.graphql.ts'
import { isJobActive } from '../../evaluations/jobs/pins.ts'
import { Run } from '../../evaluations/runs/runs.graphql.ts'
import { parseSummary } from '../../evaluations/summaries/summary.ts'
import { builder } from '../../platform/graphql/builder.ts'
import { loadJobTokens, MAX_TOKEN_SPANS } from '../../evaluations/spans/job-tokens.ts'
import { loadRunTrace } from '../../evaluations/spans/run-spans.ts'
import { hasTokens, sumSpanTokens, type TokenTotals } from '../../traces/token-totals.ts'
import { computeWaterfall } from './waterfall.ts'

const SpanTokens = builder.objectRef<TokenTotals & { runs: number }>('SpanTokens').implement({
  description: "The tokens that an agent's spans report. What a parent repeats of its children counts once.",
  fields: (t) => ({
    inputTokens: t.exposeFloat('inputTokens', { nullable: true }),
    outputTokens: t.exposeFloat('outputTokens', { nullable: true }),
    runs: t.exposeInt('runs', { description: 'The runs that they cover.' }),
  }),
})

builder.objectField(Run, 'spanTokens', (t) =>
  t.field({
    type: SpanTokens,
    nullable: true,
    description: 'Null unless its spans report tokens and its reply did not.',
    async resolve(run, _args, ctx) {
      if (hasTokens(run)) return null
      const totals = sumSpanTokens(computeWaterfall((await loadRunTrace(ctx, run)).spans))
      return hasTokens(totals) ? { ...totals, runs: 1 } : null
    },
  }),
)

builder.prismaObjectField(EvaluationJob, 'spanTokens', (t) =>
  t.field({
    type: SpanTokens,
    nullable: true,
    description: `Null unless it has ended, no reply reported tokens, and its spans, at most ${formatCount(MAX_TOKEN_SPANS)}, do.`,
    resolve: (job, _args, ctx) =>
      isJobActive(job) || parseSummary(job)?.runsWithTokens ? null : loadJobTokens(ctx, job.id),
  }),
)
