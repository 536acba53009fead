import SchemaBuilder from '@pothos/core'
import PrismaPlugin from '@pothos/plugin-prisma'
import { GraphQLError } from 'graphql'
import * as z from 'zod'
import type PrismaTypes from '../../../generated/pothos.ts'
import { getDatamodel } from '../../../generated/pothos.ts'
import type { Context } from '../context.ts'

export const builder = new SchemaBuilder<{
  Context: Context
  PrismaTypes: PrismaTypes
  DefaultFieldNullability: false
  Scalars: {
    ID: { Input: string; Output: string }
    DateTime: { Input: Date; Output: Date }
    JSON: { Input: unknown; Output: unknown }
  }
}>({
  plugins: [PrismaPlugin],
  defaultFieldNullability: false,
  prisma: { client: (ctx) => ctx.prisma, dmmf: getDatamodel() },
})

export type SchemaTypes = typeof builder.$inferSchemaTypes

builder.queryType({ description: 'Reads. A query never writes and never calls out.' })
builder.mutationType({ description: 'Actions. Each one happens whole or not at all.' })
builder.subscriptionType({ description: 'Live updates, over server-sent events.' })

builder.scalarType('DateTime', {
  description: 'A moment in ISO 8601 form, such as `2027-01-31T09:30:00Z`.',
  serialize: (date) => date.toISOString(),
  parseValue(value) {
    const date = new Date(typeof value === 'string' && z.regexes.date.test(value.slice(0, 10)) ? value : Number.NaN)
    if (Number.isNaN(date.getTime())) throw new GraphQLError('A DateTime looks like "2027-01-31T09:30:00Z".')
    return date
  },
})

builder.scalarType('JSON', { description: 'Any JSON value.', serialize: (value) => value })

/** An enum whose values are the keys of `descriptions`. */
export function describedEnum<Value extends string>(
  name: string,
  description: string,
  descriptions: Record<Value, string>,
) {
  const entries = Object.entries<string>(descriptions).map(([value, about]) => [value, { value, description: about }])
  const values = Object.fromEntries(entries) as Record<string, { value: Value; description: string }>
  return builder.enumType(name, { description, values })
}
