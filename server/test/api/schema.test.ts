import fs from 'node:fs'
import path from 'node:path'
import { metricSchema } from '@broks-forge/sdk/schema/metric'
import * as operations from '@broks-forge/sdk/client/operations'
import { isSpecifiedScalarType, parse, print, validate } from 'graphql'
import { expect, test } from 'vitest'
import { GENERATED } from '../../scripts/schemas.ts'
import { TABS } from '../../src/app/http/playground.ts'
import { schema } from '../../src/app/schema.ts'
import { packageFile } from '../../src/platform/package-root.ts'

test.each(Object.entries(GENERATED).map(([file, text]) => [path.basename(file), file, text]))(
  '%s is current',
  (_name, file, text) => {
    expect(fs.readFileSync(file, 'utf8') === text, 'run `npm run schema`').toBe(true)
  },
)

test('every type and root field has a description', () => {
  const types = Object.values(schema.getTypeMap()).filter(
    (type) => !type.name.startsWith('__') && !isSpecifiedScalarType(type),
  )
  const roots = [schema.getQueryType(), schema.getMutationType(), schema.getSubscriptionType()]
  const described = [...types, ...roots.flatMap((root) => Object.values(root.getFields()))]
  expect(described.filter(({ description }) => !description).map(({ name }) => name)).toEqual([])
})

test("the API takes every metric's options", () => {
  const options = new Set(metricSchema.options.flatMap(({ shape }) => Object.keys(shape)))
  expect(Object.keys(schema.getType('MetricInput').getFields()).sort()).toEqual([...options, 'values'].sort())
})

const pages = [
  'README.md',
  ...fs
    .readdirSync(packageFile('docs'))
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
]
const inDocs = pages.flatMap((page) =>
  [...fs.readFileSync(packageFile(page), 'utf8').matchAll(/```graphql\n([^]*?)```/g)].map(([, query], index) => [
    `${page} ${index + 1}`,
    query,
  ]),
)

const inCli = Object.entries(operations).map(([name, document]) => [name, print(document)])

test.each([...inCli, ...TABS.map(({ query }, index) => [`tab ${index + 1}`, query]), ...inDocs])(
  '%s is valid',
  (_name, query) => {
    expect(validate(schema, parse(query)).map(({ message }) => message)).toEqual([])
  },
)
