import { expect, test } from 'vitest'
import { withoutKeys } from '../../src/agents/without-keys.ts'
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

test.each([
  [
    { url: 'https://a.test/?v=2&code=abc&X-Api-Key=d#e' },
    { url: 'https://a.test/?v=2&code=[secret]&X-Api-Key=[secret]#e' },
  ],
  [{ body: '{"apiKey": "a\\"b","q":"{{input}}"}' }, { body: '{"apiKey": "[secret]","q":"{{input}}"}' }],
  [{ parameters: { auth: { token: 'abc' } } }, { parameters: { auth: { token: '[secret]' } } }],
  [
    { parameters: '{"client_secret":"abc","n":9007199254740993}' },
    { parameters: '{"client_secret":"[secret]","n":9007199254740993}' },
  ],
  [{ url: 'https://a.test/?monkey=1', body: '{"code":"x"}', parameters: { eos_token: '</s>', max_tokens: 5 } }],
])('a key outside the headers is masked, and nothing else: %j', (settings, masked = settings) => {
  expect([withoutKeys(settings), withoutKeys(masked)]).toEqual([masked, masked])
})
