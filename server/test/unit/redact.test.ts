import { expect, test } from 'vitest'
import { createRedactor } from '../../src/platform/secrets/redact.ts'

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
  ['key', 'grün😀"1', 'gr\\u00fcn\\ud83d\\ude00\\"1 gr\\u00FCn😀\\u00221', '[secret] [secret]'],
  ['key', 'grün"1', '\\n gr\\\\u00fcn\\\\\\"1 \\u00fc gr\\xfcn"1', '\\n [secret] \\u00fc [secret]'],
  ['key', `a<ü&'"b`, 'a&lt;ü&amp;&#x27;&quot;b &amp; a&lt;&#252;&amp;&#039;&#34;b', '[secret] &amp; [secret]'],
  ['key', 'a<ü"b', 'a&lt;\\u00fc\\&quot;b a\\u0026lt;ü\\u0026quot;b', '[secret] [secret]'],
  ['key', "a(ü)'b", '%20a%28%c3%BC%29%27b%ff', '%20[secret]%ff'],
  ['key', 'pass-grün<1', 'pass-gr\\u00fc… pass-grün&l…', '[secret]… [secret]…'],
  ['key', 'tok-123', '&#999999; \\u00 100% &amp;', '&#999999; \\u00 100% &amp;'],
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
