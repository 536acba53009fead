import { requirePrincipal } from '../access/authorize.ts'
import { MetricTypeEnum } from '../metrics/profiles.graphql.ts'
import { builder, describedEnum } from '../platform/graphql/builder.ts'
import { TEMPLATES } from './catalog.ts'
import {
  estimateDuration,
  needsGrader,
  PROVENANCE,
  type GalleryTemplate,
  type TemplateItem,
  type TemplateMetric,
} from './template.ts'

export const TemplateKey = describedEnum(
  'TemplateKey',
  'A template of the gallery.',
  Object.fromEntries(TEMPLATES.map(({ key, description }) => [key, description])),
)

const Difficulty = describedEnum('TemplateDifficulty', "What a template's items ask for. It is not a measurement.", {
  EASY: 'Following plain instructions.',
  MEDIUM: 'Care over details, some of which mislead.',
  HARD: 'Several exact steps.',
})

const Item = builder.objectRef<TemplateItem>('TemplateItem').implement({
  description: 'One model-written case of a template.',
  fields: (t) => ({
    key: t.exposeString('id', { description: 'Its `id` column in the dataset.' }),
    input: t.exposeString('input', { description: "Of a conversation, the user's messages, one on each line." }),
    context: t.exposeString('context', { nullable: true, description: 'The source text, where there is one.' }),
    expected: t.exposeString('expected', { description: 'A right answer. For a judge, it is one of many.' }),
  }),
})

const Metric = builder.objectRef<TemplateMetric>('TemplateMetric').implement({
  description: 'One metric of a template, before a provider is chosen for it.',
  fields: (t) => ({
    type: t.field({ type: MetricTypeEnum, resolve: ({ type }) => type }),
    label: t.exposeString('label'),
    about: t.exposeString('about', { description: 'When it passes.' }),
    rubric: t.string({
      nullable: true,
      description: 'What the judge is told.',
      resolve: (metric) => ('rubric' in metric ? metric.rubric : null),
    }),
  }),
})

const Estimate = builder.objectRef<ReturnType<typeof estimateDuration>>('TemplateEstimate').implement({
  description: 'How long one trial of a template may take. Calls that are answered side by side take less.',
  fields: (t) => ({ minutes: t.exposeInt('minutes'), assumes: t.exposeString('assumes') }),
})

const TemplateObject = builder.objectRef<GalleryTemplate>('Template').implement({
  description: 'A ready-made prompt, dataset and profile.',
  fields: (t) => ({
    key: t.expose('key', { type: TemplateKey }),
    title: t.exposeString('title'),
    description: t.exposeString('description'),
    difficulty: t.expose('difficulty', { type: Difficulty }),
    estimate: t.field({ type: Estimate, resolve: estimateDuration }),
    needsJudge: t.boolean({ resolve: (template) => needsGrader(template, 'judge') }),
    needsEmbedder: t.boolean({ resolve: (template) => needsGrader(template, 'embedder') }),
    minPassRate: t.exposeFloat('minPassRate', { description: "The gate's floor, unless the job is given another." }),
    requires: t.exposeString('requires', {
      nullable: true,
      description: 'What an agent must have. Null if any will do.',
    }),
    prompt: t.exposeString('prompt'),
    metrics: t.expose('metrics', { type: [Metric], description: 'A run must pass all of them.' }),
    items: t.expose('items', { type: [Item] }),
    provenance: t.string({ description: 'Where the items come from.', resolve: () => PROVENANCE }),
  }),
})

builder.queryField('templates', (t) =>
  t.field({
    type: [TemplateObject],
    description: 'The gallery, which is the same in every project.',
    resolve(_root, _args, ctx) {
      requirePrincipal(ctx)
      return TEMPLATES
    },
  }),
)
