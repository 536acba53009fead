import { hashFunction } from '@broks-forge/sdk/library/hash-function'
import { expect, test, vi } from 'vitest'
import * as z from 'zod'

/** Makes the scorer from its text, so that each case has a scope of its own. */
const hash = (code, depth = 'constants') => hashFunction(new Function('z', code)(z), depth)

const HELPER = 'const helper = (text) => text.length < X; return ({ output }) => helper(output)'
const LIMIT = 'const limit = X; return ({ output }) => output.length < limit'

test.for([
  ['its own text', 'return ({ output }) => output.length < X'],
  ['a helper', HELPER],
  ['helpers that call each other', 'const a = (n) => n && b(n), b = (n) => a(n - X); return () => a(4)'],
  ['a constant', LIMIT],
  ["a factory's argument", 'return ((word) => ({ output }) => output.includes(word))("X")'],
  ['a regular expression', 'const pattern = /X/; return ({ output }) => pattern.test(output)'],
  ['a list', 'const words = ["a", "X"]; return ({ output }) => words.some((word) => output.includes(word))'],
  ['a spread set', 'const words = new Set(["X"]); return () => [...words].length'],
  ['a table', 'const limits = { a: { b: X } }; return ({ input }) => limits[input].b'],
  ['a member', 'const rules = { get limit() { return X } }; return () => rules?.limit'],
  [
    'a method and its field',
    'const judge = new (class { n = X; grade() { return this.n } })(); return () => judge.grade()',
  ],
  ['a bound function', 'return ((limit, run) => limit + X).bind(null, 0)'],
  [
    'a constant beside getters without end',
    'const make = () => ({ get next() { return make() } }), list = make(), n = X; return () => [list, n]',
  ],
  ['a date', 'const until = new Date(X); return () => until.getTime() > 0'],
  ['a schema', 'const schema = z.object({ a: z.array(z.string().min(X)) }); return (run) => schema.safeParse(run)'],
  ["a schema's refinement", 'const schema = z.number().refine((n) => n > X); return (run) => schema.parse(run)'],
  ['a bound argument', 'return ((limit, run) => limit).bind(null, X)'],
])('the hash follows %s', ([, code]) => {
  const [one, again, two] = ['1', '1', '2'].map((value) => hash(code.replace('X', value)))
  expect(again).toBe(one)
  expect(two).not.toBe(one)
})

test.for([
  ['a value that only its neighbour reads', 'const items = [X], other = () => items; return () => true'],
  ['a member that it does not read', 'const rules = { a: 0, b: X }; return () => rules.a'],
  ['a counter', 'let calls = X; return () => ++calls'],
  ['a log', 'const seen = [X]; return (run) => seen.push(run) && seen.length'],
  ['a cache', 'const cache = { a: X }; return ({ input }) => (cache[input] ??= 1)'],
  [
    'a name that it declares too',
    'const items = [X], other = () => items; return () => { const items = []; return items }',
  ],
  [
    'whether a schema has been used, and its default',
    `const schema = z.object({ a: z.lazy(() => z.email()), b: z.number().default(() => Date.now()) })
    if (X > 1) schema.safeParse({ a: '' })
    return (run) => schema.safeParse(run)`,
  ],
  ["a client's fields", 'const client = new (class { port = X })(); return () => String(client)'],
  ['a key from the environment', 'const key = process.env.KEY_X; return () => key', 'constants'],
  ["an agent's constants", LIMIT, 'functions'],
  ['helpers, where there is a version', HELPER, 'source'],
])('the hash leaves out %s', ([, code, depth]) => {
  vi.stubEnv('KEY_1', 'first-secret').stubEnv('KEY_2', 'second-secret')
  const [one, two] = ['1', '2'].map((value) => hash(code.replace('X', value), depth))
  vi.unstubAllEnvs()
  expect(two).toBe(one)
})
