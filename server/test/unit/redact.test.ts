import { expect, test } from 'vitest'
import { createRedactor } from '../../src/platform/redact.ts'

const basic = (login: string) => `Basic ${Buffer.from(login).toString('base64')}`

test.each([
  ['authorization', 'Bearer tok-123', 'Bearer tok-123 or tok-123', '[secret] or [secret]'],
  ['authorization', 'Api-Key tok-123', 'Bad key tok-123', 'Bad key [secret]'],
  ['authorization', basic('alice:hunter2'), 'alice sent hunter2', 'alice sent [secret]'],
  ['authorization', basic('key-123:'), 'Bad key key-123', 'Bad key [secret]'],
  ['cookie', 'a=first-1; b=second-2', 'second-2 first-1', '[secret] [secret]'],
  ['x-api-key', 'a/b+c"&', 'a%2Fb%2Bc%22%26 a/b+c\\"& a\\/b+c\\"&', '[secret] [secret] [secret]'],
  ['x-api-key', 'ab+c&', 'ab+c\\u0026 ab\\u002Bc\\u0026', '[secret] [secret]'],
  ['x-api-key', 'a/b+c=', 'a/b+c\\u003d a/b%2Bc%3D a%2fb%2bc%3d', '[secret] [secret] [secret]'],
  ['x-tenant', 'long-enough', 'long-enough', '[secret]'],
  ['key', 'ollama', 'run ollama serve', 'run ollama serve'],
  ['x-env', 'production', 'production', 'production'],
  ['x-language', 'en', 'ten', 'ten'],
  ['accept', 'application/json', 'application/json', 'application/json'],
])('with %s: %s, %j becomes %j', (name, value, text, redacted) => {
  expect(createRedactor([[name, value]])(text)).toBe(redacted)
})

test('a secret that starts with another is removed whole', () => {
  expect(createRedactor(Object.entries({ 'a-key': 'abcd', 'b-key': 'abcdefgh' }))('abcdefgh')).toBe('[secret]')
})
