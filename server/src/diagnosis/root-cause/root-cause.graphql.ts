import { ComparisonType } from '../../comparisons/comparison.graphql.ts'
import { EvaluationJob } from '../../evaluations/jobs/jobs.graphql.ts'
import { builder, describedEnum } from '../../platform/graphql/builder.ts'
import { BasisEnum, ConfidenceEnum, Reference, toReferences } from '../../record/vocabulary.graphql.ts'
import { CAUSE_GROUPS, CAUSES, type CauseKey } from '../causes.ts'
import { PatternType } from '../patterns/patterns.graphql.ts'
import { loadPattern } from '../patterns/patterns.ts'
import { SeverityEnum } from '../statements.graphql.ts'
import type { CauseFinding } from './derive-findings.ts'
import { CONCLUSIONS, loadRegressionCause, loadRootCause, type RootCause } from './root-cause.ts'

const titles = Object.fromEntries(Object.entries(CAUSES).map(([key, { title }]) => [key, `${title}.`]))

const Cause = describedEnum('Cause', 'Why runs went wrong, or why a job stopped.', titles as Record<CauseKey, string>)

const CauseGroup = describedEnum('CauseGroup', 'Where a cause lies.', CAUSE_GROUPS)

const Conclusion = describedEnum('RootCauseConclusion', 'What an analysis came to.', CONCLUSIONS)

const FindingType = builder.objectRef<CauseFinding>('Finding').implement({
  description:
    'One cause. A change or a slice explains runs that another finding counts too, so shares need not add up.',
  fields: (t) => ({
    cause: t.expose('cause', { type: Cause }),
    group: t.field({ type: CauseGroup, resolve: ({ cause }) => CAUSES[cause].group }),
    title: t.string({ resolve: ({ cause }) => CAUSES[cause].title }),
    explanation: t.exposeString('explanation'),
    recommendation: t.exposeString('recommendation'),
    pattern: t.field({
      type: PatternType,
      resolve: ({ cause }, _args, ctx) => loadPattern(ctx, CAUSES[cause].pattern),
    }),
    basis: t.expose('basis', { type: BasisEnum }),
    severity: t.expose('severity', { type: SeverityEnum }),
    confidence: t.expose('confidence', { type: ConfidenceEnum }),
    runs: t.exposeInt('runs', { nullable: true, description: 'Null for a cause that is not counted in runs.' }),
    share: t.exposeFloat('share', { nullable: true, description: "Of all the job's finished runs." }),
    examples: t.field({
      type: [Reference],
      description: 'A few of those runs.',
      resolve: ({ examples }) => toReferences(examples),
    }),
    references: t.field({ type: [Reference], resolve: ({ references }) => toReferences(references) }),
  }),
})

export const RootCauseType = builder.objectRef<RootCause>('RootCause').implement({
  description: 'Why a job went wrong, counted over all its runs.',
  fields: (t) => ({
    conclusion: t.expose('conclusion', { type: Conclusion }),
    headline: t.exposeString('headline', { description: 'The top cause in words, or why there is none.' }),
    findings: t.expose('findings', {
      type: [FindingType],
      description: 'The top cause first. There is at most one for each cause.',
    }),
  }),
})

builder.prismaObjectField(EvaluationJob, 'rootCause', (t) =>
  t.field({
    type: RootCauseType,
    description: "It is set against the gate's baseline, or else the last good job of its agent and dataset.",
    resolve: (job, _args, ctx) => loadRootCause(ctx, job),
  }),
)

builder.objectField(ComparisonType, 'rootCause', (t) =>
  t.field({
    type: RootCauseType,
    description: 'Of the regression: causes are ranked by the items that got worse.',
    resolve: (comparison, _args, ctx) => loadRegressionCause(ctx, comparison),
  }),
)
