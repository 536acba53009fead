import { badInput } from '@broks-forge/sdk/errors'
import { builder } from '../platform/graphql/builder.ts'
import { Artifact, Version } from './interfaces.graphql.ts'
import { replaceSecretHeaders } from './secret-headers.ts'
import type { SavedVersion } from './secret-versions.ts'

export const SecretHeader = builder.prismaObject('Secret', {
  name: 'SecretHeader',
  description: 'A request header whose value is stored encrypted and is sent to one origin only.',
  fields: (t) => ({
    name: t.exposeString('name'),
    origin: t.exposeString('origin'),
    hint: t.string({
      description: 'Always an ellipsis.',
      deprecationReason: 'Nothing of a value is shown. Tell values apart by `updatedAt`.',
      resolve: () => '…',
    }),
    updatedAt: t.expose('updatedAt', { type: 'DateTime' }),
  }),
})

export const SECRETS_FROM =
  'The version that you are editing. A header with no value and a `[secret]` keep its values. The active one by default.'

builder.interfaceField(Version, 'replacedSecrets', (t) =>
  t.stringList({
    description:
      'In the reply to a mutation whose settings this version already had: the secrets that got a new value. Otherwise empty.',
    resolve: (version: SavedVersion) => version.replacedSecrets ?? [],
  }),
)

export const HeaderInput = builder.inputType('HeaderInput', {
  description: 'A request header. Its value is stored as a secret.',
  fields: (t) => ({
    name: t.string({ required: true }),
    value: t.string({ description: 'Leave it out to keep the value that is stored for the same origin.' }),
  }),
})

export function parseHeaderInputs(list: (typeof HeaderInput.$inferInput)[] | null | undefined) {
  if (!list) return undefined
  const headers = Object.fromEntries(list.map(({ name, value }) => [name, value ?? null]))
  if (Object.keys(headers).length < list.length) throw badInput('headers names one header twice.', 'headers')
  return headers
}

builder.mutationField('replaceSecretHeaders', (t) =>
  t.field({
    type: Artifact,
    description:
      "Gives new values to headers of an agent or of a profile's scorer, in every version and job that sends them to the origin. It makes no version.",
    args: {
      id: t.arg.id({ required: true }),
      url: t.arg.string({ required: true, description: 'Any URL on the origin that the headers are sent to.' }),
      headers: t.arg({ type: [HeaderInput], required: true }),
      previousUpdatedAt: t.arg({
        type: 'DateTime',
        description:
          'The latest `updatedAt` that you read of these headers. If one has changed since, this is a CONFLICT.',
      }),
    },
    resolve: (_root, { id, url, headers, previousUpdatedAt }, ctx) =>
      replaceSecretHeaders(ctx, id, { url, headers: parseHeaderInputs(headers) }, previousUpdatedAt),
  }),
)
