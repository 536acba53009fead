import { builder, describedEnum } from '../../platform/graphql/builder.ts'
import { defineConnection, pageArgs } from '../../platform/graphql/connections.ts'
import { pageInMemory } from '../../platform/graphql/paging.ts'
import { BasisEnum, ConfidenceEnum, Reference, toReferences } from '../../record/vocabulary.graphql.ts'
import { PATTERN_CATEGORIES, type Category } from '../patterns/patterns.ts'
import { CategoryEnum, PatternType } from '../patterns/patterns.graphql.ts'
import { SeverityEnum } from '../statements.graphql.ts'
import { SEVERITIES, type Severity } from '../severity.ts'
import { loadAdvice, requireAdviceSubject, type AdviceReport, type Recommendation } from './advice.ts'
import { ADVISORS, ADVICE_OUTCOMES, type AdvisorReport } from './report.ts'

const AdvisorEnum = describedEnum('Advisor', 'One of the five sets of checks.', ADVISORS)

const OutcomeEnum = describedEnum('AdviceOutcome', 'What looking came to.', ADVICE_OUTCOMES)

const RecommendationType = builder.objectRef<Recommendation>('Recommendation').implement({
  description: 'Something worth changing in an agent or a prompt version.',
  fields: (t) => ({
    subject: t.field({ type: Reference, resolve: ({ subjectId }) => ({ id: subjectId }) }),
    advisor: t.expose('advisor', { type: AdvisorEnum }),
    category: t.expose('category', { type: CategoryEnum }),
    severity: t.expose('severity', { type: SeverityEnum }),
    title: t.exposeString('title'),
    why: t.exposeString('why'),
    whatChanged: t.exposeString('whatChanged', { description: 'Against the version or the job before.' }),
    howToFix: t.exposeString('howToFix'),
    expectedImprovement: t.exposeString('expectedImprovement', { description: 'Any number in it was measured.' }),
    basis: t.expose('basis', { type: BasisEnum, description: 'Of `why`.' }),
    confidence: t.expose('confidence', { type: ConfidenceEnum }),
    items: t.exposeInt('items', {
      description: 'The scored items behind it. For a text or a setting, those of the newest job of its version.',
    }),
    evidence: t.field({ type: [Reference], resolve: ({ evidence }) => toReferences(evidence) }),
    pattern: t.expose('pattern', { type: PatternType }),
  }),
})

const RecommendationConnection = defineConnection(RecommendationType)

const AdvisorReportType = builder.objectRef<AdvisorReport>('AdvisorReport').implement({
  description: 'What one advisor came to.',
  fields: (t) => ({
    advisor: t.expose('advisor', { type: AdvisorEnum }),
    outcome: t.expose('outcome', { type: OutcomeEnum }),
    summary: t.exposeString('summary'),
    wouldHelp: t.exposeStringList('wouldHelp', { description: 'What would let it tell more.' }),
  }),
})

const SeverityCount = builder.objectRef<{ severity: Severity; count: number }>('SeverityCount').implement({
  description: 'How many recommendations have a severity.',
  fields: (t) => ({ severity: t.expose('severity', { type: SeverityEnum }), count: t.exposeInt('count') }),
})

const CategoryCount = builder.objectRef<{ category: Category; count: number }>('CategoryCount').implement({
  description: 'How many recommendations are in a category.',
  fields: (t) => ({ category: t.expose('category', { type: CategoryEnum }), count: t.exposeInt('count') }),
})

type Filter = { [Key in 'category' | 'severity' | 'advisor']?: Recommendation[Key] | null | undefined }

const filterRecommendations = ({ recommendations }: AdviceReport, { category, severity, advisor }: Filter) =>
  recommendations.filter(
    (each) =>
      (!category || each.category === category) &&
      (!severity || each.severity === severity) &&
      (!advisor || each.advisor === advisor),
  )

const AdviceType = builder.objectRef<AdviceReport>('Advice').implement({
  description: 'What the advisors say of a project, an agent or a prompt version. It is derived on read.',
  fields: (t) => ({
    subject: t.field({ type: Reference, resolve: ({ subjectId }) => ({ id: subjectId }) }),
    outcome: t.expose('outcome', { type: OutcomeEnum }),
    headline: t.exposeString('headline'),
    severity: t.field({
      type: SeverityEnum,
      nullable: true,
      description: 'Of the gravest recommendation.',
      resolve: ({ recommendations }) => recommendations[0]?.severity,
    }),
    advisors: t.expose('advisors', { type: [AdvisorReportType] }),
    severities: t.field({
      type: [SeverityCount],
      description: 'Those that occur, the gravest first.',
      resolve: (advice) =>
        (Object.keys(SEVERITIES) as Severity[])
          .map((severity) => ({ severity, count: filterRecommendations(advice, { severity }).length }))
          .filter(({ count }) => count > 0),
    }),
    categories: t.field({
      type: [CategoryCount],
      description: 'Those that occur.',
      resolve: (advice) =>
        (Object.keys(PATTERN_CATEGORIES) as Category[])
          .map((category) => ({ category, count: filterRecommendations(advice, { category }).length }))
          .filter(({ count }) => count > 0),
    }),
    recommendations: t.field({
      type: RecommendationConnection,
      description: 'The gravest first, then those with the most items behind them.',
      args: {
        category: t.arg({ type: CategoryEnum }),
        severity: t.arg({ type: SeverityEnum }),
        advisor: t.arg({ type: AdvisorEnum }),
        ...pageArgs(t.arg),
      },
      resolve: (advice, args) => pageInMemory(args, () => filterRecommendations(advice, args)),
    }),
  }),
})

builder.queryField('advice', (t) =>
  t.field({
    type: AdviceType,
    description: 'What is worth changing in a project, an agent or a prompt version.',
    args: {
      subject: t.arg.id({
        required: true,
        description: "The id of one of those, a project's slug, or a prompt's id for its active version.",
      }),
    },
    resolve: async (_root, { subject }, ctx) => loadAdvice(ctx, await requireAdviceSubject(ctx, subject)),
  }),
)
