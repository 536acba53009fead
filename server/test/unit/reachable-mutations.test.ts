import fs from 'node:fs'
import path from 'node:path'
import { buildSchema, parse } from 'graphql'
import { expect, test } from 'vitest'
import { packageFile } from '../../src/platform/package-root.ts'

/** Why the app has no use for each, and what it offers in its place. */
const NOT_IN_THE_APP = {
  evaluateMatrix: 'It takes the matrix of a forge.yaml. The app starts one from versions that exist.',
  dryRunEvaluation: 'It is the dry run of `evaluate`. The app shows the estimate of a job before it starts.',
  dryRunMatrix: 'It is the dry run of `evaluateMatrix`. The app shows the estimate of a matrix before it starts.',
}

function listSentMutations(...folder) {
  const root = packageFile(...folder)
  const files = fs.readdirSync(root, { recursive: true }).filter((file) => /\.tsx?$/.test(file))
  return files
    .flatMap((file) => [
      ...fs.readFileSync(path.join(root, file), 'utf8').matchAll(/(['`])\s*(mutation\b[^'`]*\{[^'`]*)\1/g),
    ])
    .flatMap(([, , document]) => parse(document).definitions[0].selectionSet.selections.map(({ name }) => name.value))
}

test('the app sends every mutation, but for those that are listed as only for the command line', () => {
  const schema = buildSchema(fs.readFileSync(packageFile('schema.graphql'), 'utf8'))
  const sent = listSentMutations('web', 'src')
  const unsent = Object.keys(schema.getMutationType().getFields()).filter((name) => !sent.includes(name))
  expect(unsent.sort()).toEqual(Object.keys(NOT_IN_THE_APP).sort())
  expect(listSentMutations('sdk', 'src', 'client')).toEqual(expect.arrayContaining(unsent))
})
