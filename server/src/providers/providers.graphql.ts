import { badInput } from '@broks-forge/sdk/errors'
import { PROVIDER_TYPES, providerSchema, type Prices, type ProviderType } from '@broks-forge/sdk/schema/provider'
import { withoutNulls } from '@broks-forge/sdk/schema/validation'
import type { InputFieldBuilder } from '@pothos/core'
import { Prisma } from '../../generated/prisma/client.ts'
import { Project, PROJECT_REFERENCE } from '../access/organizations/projects.graphql.ts'
import { findProject, loadProject } from '../access/organizations/projects.ts'
import { builder, describedEnum, type SchemaTypes } from '../platform/graphql/builder.ts'
import { defineConnection, pageArgs } from '../platform/graphql/connections.ts'
import { maskSecrets } from '../platform/secrets/inline-secrets.ts'
import { Node, registerNode } from '../platform/graphql/nodes.ts'
import { pageNewestFirst } from '../platform/graphql/paging.ts'
import { HeaderInput, parseHeaderInputs } from '../versions/secret-headers.graphql.ts'
import { PROVIDER_CATALOG, defaultProviderUrl } from './catalog.ts'
import { canEmbed, toProviderPin } from './pin.ts'
import { KEY_CHECKS, listProviderModels, testProvider, type ProviderProbeResult } from './calls/probe.ts'
import { createProvider, deleteProvider, findProvider, findProviderInProject, updateProvider } from './providers.ts'
import { loadKeyHint } from './secrets.ts'

const ProviderTypeEnum = describedEnum(
  'ProviderType',
  'Whose API a provider speaks.',
  Object.fromEntries(PROVIDER_TYPES.map((type) => [type, `${PROVIDER_CATALOG[type].title}.`])) as Record<
    ProviderType,
    string
  >,
)

const ProviderPrices = builder.objectRef<Prices>('ProviderPrices').implement({
  description: 'USD per million tokens.',
  fields: (t) => ({
    input: t.exposeFloat('input'),
    output: t.exposeFloat('output'),
    cachedInput: t.exposeFloat('cachedInput', { nullable: true, description: 'Null where it is the input price.' }),
  }),
})

export const Provider = builder.prismaObject('Provider', {
  description: 'An account with a service that runs models, for judges, embeddings and agents that are a model.',
  interfaces: [Node],
  fields: (t) => ({
    id: t.id({ resolve: ({ id }) => `provider:${id}` }),
    name: t.exposeString('name'),
    slug: t.exposeString('slug'),
    type: t.field({ type: ProviderTypeEnum, resolve: (provider) => toProviderPin(provider).type }),
    url: t.string({
      description: 'The base URL of its API. A key in it reads `[secret]`.',
      resolve: ({ url }) => maskSecrets({ url }).url,
    }),
    hasDefaultUrl: t.boolean({ resolve: (provider) => provider.url === defaultProviderUrl(toProviderPin(provider)) }),
    keyHint: t.string({
      nullable: true,
      description: "The last characters of a long key. Null if none is stored for the URL's origin.",
      resolve: (provider, _args, ctx) => loadKeyHint(ctx, provider),
    }),
    headerNames: t.stringList({ resolve: (provider) => toProviderPin(provider).headerNames }),
    model: t.exposeString('model', { nullable: true, description: 'The model to use where none is named.' }),
    prices: t.field({ type: ProviderPrices, nullable: true, resolve: (provider) => toProviderPin(provider).prices }),
    requestsPerMinute: t.exposeInt('requestsPerMinute', { nullable: true }),
    region: t.string({ nullable: true, resolve: (provider) => toProviderPin(provider).region }),
    cloudProject: t.string({ nullable: true, resolve: (provider) => toProviderPin(provider).cloudProject }),
    location: t.string({ nullable: true, resolve: (provider) => toProviderPin(provider).location }),
    canEmbed: t.boolean({ resolve: ({ type }) => canEmbed(type) }),
    enabled: t.exposeBoolean('enabled', { description: 'No job starts with a provider that is switched off.' }),
    revision: t.exposeInt('revision', { description: 'Send it with an edit. A stale one is a CONFLICT.' }),
    createdAt: t.expose('createdAt', { type: 'DateTime' }),
    updatedAt: t.expose('updatedAt', { type: 'DateTime' }),
    project: t.field({ type: Project, resolve: ({ projectId }, _args, ctx) => loadProject(ctx, projectId) }),
  }),
})
const ProviderConnection = defineConnection(Provider)
registerNode('provider', 'Provider', findProvider)

builder.prismaObjectField(Project, 'providers', (t) =>
  t.field({
    type: ProviderConnection,
    description: 'Newest first.',
    args: pageArgs(t.arg),
    resolve: ({ id }, args, ctx) => pageNewestFirst(ctx, args, 'Provider', Prisma.sql`"projectId" = ${id}::uuid`),
  }),
)

builder.queryField('provider', (t) =>
  t.field({
    type: Provider,
    nullable: true,
    description: 'By id, or by project and slug.',
    args: { id: t.arg.id(), project: t.arg.id({ description: PROJECT_REFERENCE }), slug: t.arg.string() },
    async resolve(_root, { id, project: reference, slug }, ctx) {
      if (id != null) return findProvider(ctx, id)
      if (reference == null || slug == null) throw badInput('Give an id, or a project and a slug.')
      const project = await findProject(ctx, reference)
      return project && findProviderInProject(ctx, project.id, slug)
    },
  }),
)

const ProviderPricesInput = builder.inputType('ProviderPricesInput', {
  description: 'USD per million tokens.',
  fields: (t) => ({
    input: t.float({ required: true }),
    output: t.float({ required: true }),
    cachedInput: t.float({ description: 'The input price by default.' }),
  }),
})

const about = (field: keyof typeof providerSchema.shape) => ({ description: providerSchema.shape[field].description })

const optionalFields = (t: InputFieldBuilder<SchemaTypes, 'InputObject'>) => ({
  url: t.string(about('url')),
  apiKey: t.string(about('apiKey')),
  headers: t.field({ type: [HeaderInput], ...about('headers') }),
  model: t.string(about('model')),
  prices: t.field({ type: ProviderPricesInput, ...about('prices') }),
  requestsPerMinute: t.int(),
  region: t.string(about('region')),
  accessKeyId: t.string(about('accessKeyId')),
  secretAccessKey: t.string(about('secretAccessKey')),
  sessionToken: t.string(about('sessionToken')),
  cloudProject: t.string(about('cloudProject')),
  location: t.string(about('location')),
  serviceAccount: t.string(about('serviceAccount')),
})

export const ProviderInput = builder.inputType('ProviderInput', {
  description: 'A provider. Its slug is made from its name.',
  fields: (t) => ({
    name: t.string({ required: true }),
    type: t.field({ type: ProviderTypeEnum, required: true }),
    ...optionalFields(t),
  }),
})

const UpdateProviderInput = builder.inputType('UpdateProviderInput', {
  description: 'What is left out stays as it is, and null clears. A null apiKey removes any kind of credential.',
  fields: (t) => ({
    revision: t.int({ required: true }),
    name: t.string(),
    type: t.field({ type: ProviderTypeEnum }),
    enabled: t.boolean(),
    ...optionalFields(t),
  }),
})

const readNested = ({ headers, prices }: Pick<typeof ProviderInput.$inferInput, 'headers' | 'prices'>) => ({
  headers: headers && parseHeaderInputs(headers),
  prices: prices && withoutNulls(prices),
})

/** Gives what `providerSchema` takes. */
export const readProviderInput = (input: typeof ProviderInput.$inferInput) =>
  withoutNulls({ ...input, ...readNested(input) })

const KeyCheck = describedEnum('KeyCheck', 'What a test of the connection shows of the key.', KEY_CHECKS)

const ProviderProbe = builder.objectRef<ProviderProbeResult>('ProviderProbe').implement({
  description: 'One request to a provider that spends no tokens.',
  fields: (t) => ({
    ok: t.exposeBoolean('ok'),
    keyCheck: t.expose('keyCheck', { type: KeyCheck }),
    probed: t.exposeString('probed', { description: 'The request, such as `GET https://host/v1/models`.' }),
    httpStatus: t.exposeInt('httpStatus', { nullable: true }),
    latencyMs: t.exposeFloat('latencyMs', { nullable: true }),
    error: t.exposeString('error', { nullable: true }),
  }),
})

builder.mutationFields((t) => {
  const subject = () => ({
    id: t.arg.id({ description: 'A saved provider. With an input, it only lends the secrets that the input lacks.' }),
    project: t.arg.id({ description: `For an input without an id. ${PROJECT_REFERENCE}` }),
    input: t.arg({ type: ProviderInput, description: 'Settings that need not be saved. Needs ADMIN.' }),
  })
  return {
    createProvider: t.field({
      type: Provider,
      description: 'Needs ADMIN.',
      args: {
        project: t.arg.id({ required: true, description: PROJECT_REFERENCE }),
        input: t.arg({ type: ProviderInput, required: true }),
      },
      resolve: (_root, { project, input }, ctx) => createProvider(ctx, project, readProviderInput(input)),
    }),
    updateProvider: t.field({
      type: Provider,
      description: 'Secrets do not follow a URL to another origin. Needs ADMIN.',
      args: { id: t.arg.id({ required: true }), input: t.arg({ type: UpdateProviderInput, required: true }) },
      resolve: (_root, { id, input }, ctx) => updateProvider(ctx, id, { ...input, ...readNested(input) }),
    }),
    deleteProvider: t.field({
      type: Provider,
      description: 'One that a version of an agent or profile names is a CONFLICT. Needs ADMIN.',
      args: { id: t.arg.id({ required: true }) },
      resolve: (_root, { id }, ctx) => deleteProvider(ctx, id),
    }),
    testProvider: t.field({
      type: ProviderProbe,
      description: 'Tests the connection without spending tokens, and says what was asked. It stores nothing.',
      args: subject(),
      resolve: (_root, { input, ...args }, ctx) =>
        testProvider(ctx, { ...args, input: input && readProviderInput(input) }),
    }),
    listProviderModels: t.stringList({
      description: 'Asks the provider for the names of its models. It stores nothing.',
      args: subject(),
      resolve: (_root, { input, ...args }, ctx) =>
        listProviderModels(ctx, { ...args, input: input && readProviderInput(input) }),
    }),
  }
})
