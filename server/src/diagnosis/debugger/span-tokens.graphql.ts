import { count } from '@broks-forge/sdk/format'
import { EvaluationJob } from '../../evaluations/jobs.graphql.ts'
import { isActive } from '../../evaluations/pins.ts'
import { Run } from '../../evaluations/runs.graphql.ts'
import { storedSummary } from '../../evaluations/summary.ts'
import { builder } from '../../platform/builder.ts'
import { loadJobTokens, MOST_SPANS } from '../../evaluations/spans/job-tokens.ts'
import { loadSpans } from '../../evaluations/spans/run-spans.ts'
import { hasTokens, tokenTotals, type Tokens } from '../../traces/token-totals.ts'
import { waterfallOf } from './waterfall.ts'

const SpanTokens = builder.objectRef<Tokens & { runs: number }>('SpanTokens').implement({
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
      const totals = tokenTotals(waterfallOf(await loadSpans(ctx, run)))
      return hasTokens(totals) ? { ...totals, runs: 1 } : null
    },
  }),
)

builder.prismaObjectField(EvaluationJob, 'spanTokens', (t) =>
  t.field({
    type: SpanTokens,
    nullable: true,
    description: `Null unless it has ended, no reply reported tokens, and its spans, at most ${count(MOST_SPANS)}, do.`,
    resolve: (job, _args, ctx) =>
      isActive(job) || storedSummary(job)?.runsWithTokens ? null : loadJobTokens(ctx, job.id),
  }),
)
