import fs from 'node:fs'
import path from 'node:path'
import { removeAsides } from '@broks-forge/sdk/asides'
import { labelPath } from '@broks-forge/sdk/field-labels'
import ts from 'typescript'
import { expect, test } from 'vitest'
import { rewordError, rewordFields } from '../../../web/src/api/screen-wording.ts'
import { packageFile } from '../../src/platform/package-root.ts'
import { findJargon } from '../support/jargon.ts'

const JOB = 'evaluation:0190a1b2-0000-7000-8000-000000000000'

test.each([
  ['Raise the timeout (`timeoutMs`), or wait.', 'Raise the timeout, or wait.'],
  ['Name one (`gate.baseline` or `--baseline`).', 'Name one.'],
  [`A later job (${JOB}) called it.`, 'A later job called it.'],
  ['It closed the connection (UND_ERR_SOCKET).', 'It closed the connection.'],
  ['It refused the connection (ECONNREFUSED).', 'It refused the connection.'],
  ['It has one region (EMEA).'],
  ['It rose by 5 points (2 to 8).'],
  ['The column "size (`cm`)" is empty.'],
  ['Set the path (`output`). It said: call it (`now`).', 'Set the path. It said: call it (`now`).'],
])('a page shows %s', (message, shown = message) => expect(removeAsides(message)).toBe(shown))

test.each([
  ['metrics[1].ifExpected', 'Metric 2: Only if expected'],
  ['gate.sliceFloors[0].minPassRate', 'Floors for slices 1: Lowest pass rate'],
  ['simulator.maxTurns', 'Simulator: Most turns'],
  ['parameters.max_tokens', 'Parameters: max_tokens'],
  ['add[0].turns', 'Turns'],
  ['constructor', 'Constructor'],
])('%s is labelled %s', (field, label) => expect(labelPath(field)).toBe(label))

test("only what Forge wrote loses its asides, and never a user's text", () => {
  const [written, shown] = ['Call it (`now`).', 'Call it.']
  const run = (text) => ({
    __typename: 'Run',
    error: text,
    output: written,
    metadata: { headline: written },
    results: [
      { __typename: 'Result', passed: null, detail: text },
      { __typename: 'Result', passed: false, detail: written },
    ],
  })
  const others = {
    thrown: { __typename: 'Run', errorClass: 'CODE_ERROR', error: written },
    move: { __typename: 'PointerMove', reason: written },
  }
  expect(rewordFields({ run: run(written), ...others })).toEqual({ run: run(shown), ...others })
})

test('a refusal names each field by its label, and no id', () => {
  const fields = [{ path: 'metrics[0].weight', message: 'must be more than 0' }]
  expect(rewordError('metrics[0].weight must be more than 0.', fields)).toBe('Metric 1: Weight must be more than 0.')
  expect(rewordError(`There is no job "${JOB}".`)).toBe('There is no such job.')
})

/** What these write is read in a terminal or in the API's reference, or is sample data. */
const NEVER_ON_A_PAGE =
  /^server\/src\/(cli|app|gallery\/templates|brok\/language|platform\/(config|database|graphql|concurrency|network\/mail|package-root))|^sdk\/src\/(client|code|library|network\/(?!proxy)|schema\/forge-file)|\.graphql\.ts$|\.d\.ts$/

/** Refusals of input that no form can send. */
const ONLY_FOR_PROGRAMS = [
  'runOn',
  'its codeHash',
  'utcOffsetMinutes',
  'secretsFrom',
  'promoteEvaluation',
  'activeVersion',
  'maxLength',
  'autoTrials',
  'gate.baseline must be',
  'part.onlyFailed',
  'timeZone must be',
  'rankBy',
  'exactly one of bearer',
  'uploadId',
]

/** They quote a key of the item that the user wrote. */
const ABOUT_ITEMS = ['where they would not be used', 'parse-check.ts: is not valid', 'parse-check.ts: has `x`']

/** A command is the only way. */
const ONLY_WAY = [
  'Only a runner can call',
  'Run `forge resume`',
  'assign-runner.ts',
  'that `forge serve` prints',
  '`forge reset-link`',
  '`forge import` does that',
]

function listSentences(file) {
  const sentences = []
  const visit = (node) => {
    const isSql = ts.isTaggedTemplateExpression(node)
    // A schema's descriptions are reference text.
    if (isSql || (ts.isCallExpression(node) && /\.(describe|meta)$/.test(node.expression.getText()))) return
    if (ts.isStringLiteralLike(node)) sentences.push(node.text)
    if (ts.isTemplateExpression(node))
      sentences.push([node.head, ...node.templateSpans.map(({ literal }) => literal)].map(({ text }) => text).join('x'))
    ts.forEachChild(node, visit)
  }
  visit(ts.createSourceFile(file, fs.readFileSync(packageFile(file), 'utf8'), ts.ScriptTarget.Latest, true))
  return sentences.filter(
    (text) => /[a-z] [a-z]+ |[a-z] `|^`\w+[:`]/.test(text) && !/\b(SELECT|WHERE|THEN|AND)\b|:root/.test(text),
  )
}

test('a message names a key, a flag, a command or a constant only in an aside', () => {
  const files = ['server/src', 'sdk/src']
    .flatMap((root) =>
      fs.readdirSync(packageFile(root), { recursive: true }).map((file) => path.posix.join(root, file)),
    )
    .filter((file) => file.endsWith('.ts') && !NEVER_ON_A_PAGE.test(file))
  const faults = files.flatMap((file) =>
    listSentences(file)
      .filter((text) => findJargon(removeAsides(text)).length > 0)
      .map((text) => `${file}: ${text}`),
  )
  const allowed = [...ONLY_FOR_PROGRAMS, ...ABOUT_ITEMS, ...ONLY_WAY]
  expect(faults.filter((fault) => !allowed.some((phrase) => fault.includes(phrase)))).toEqual([])
  expect(allowed.filter((phrase) => !faults.some((fault) => fault.includes(phrase)))).toEqual([])
})
