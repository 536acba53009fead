import fc from 'fast-check'
import { expect, test } from 'vitest'
import { createRedactor } from '../../src/platform/redact.ts'
import { maskKeys, strayKeys } from '../../src/platform/stray-keys.ts'

const starred = (settings) => JSON.parse(JSON.stringify(settings).replace(/\[secret:[\da-f]{4}]/g, '*'))

test.each([
  [{ url: 'https://a.test/?v=2&code=abc&X-Api-Key=d#e' }, { url: 'https://a.test/?v=2&code=*&X-Api-Key=*#e' }],
  [{ healthUrl: 'https://a.test/?subscription-key=abc' }, { healthUrl: 'https://a.test/?subscription-key=*' }],
  [{ body: '{"apiKey": "a\\"b","q":"{{input}}"}' }, { body: '{"apiKey": "*","q":"{{input}}"}' }],
  [{ parameters: { auth: { token: 'abc' } } }, { parameters: { auth: { token: '*' } } }],
  [
    { parameters: '{"client_secret":"abc","n":9007199254740993}' },
    { parameters: '{"client_secret":"*","n":9007199254740993}' },
  ],
  [{ metrics: [{ url: 'https://a.test/?sig=abc' }] }, { metrics: [{ url: 'https://a.test/?sig=*' }] }],
  [{ url: 'https://a.test/?monkey=1', body: '{"code":"x"}', parameters: { eos_token: '</s>', max_tokens: 5 } }],
  [{ body: '{"password":"{{password}}"}', healthUrl: null }],
])('a key outside the headers is masked once, and nothing else: %j', (settings, masked = settings) => {
  expect(starred(maskKeys(settings))).toEqual(masked)
  expect(maskKeys(maskKeys(settings))).toEqual(maskKeys(settings))
})

test('a value that may be an ordinary word stays in an answer', () => {
  const redact = createRedactor(strayKeys({ url: 'https://a.test/?key=summarize', body: '{"secret":"banana"}' }))
  expect(redact('summarize banana')).toBe('summarize banana')
})

test('wherever a key stands and however it is escaped there, it is masked and its echo is removed', () => {
  fc.assert(
    fc.property(fc.stringMatching(/^K[\w+/="&-]{15,40}Z$/), (key) => {
      const json = JSON.stringify({ api_key: key })
      const url = `https://a.test/?code=${encodeURIComponent(key)}&v=1`
      for (const settings of [{ url }, { body: json }, { parameters: { api_key: key } }, { metrics: [{ url }] }]) {
        expect(JSON.stringify(maskKeys(settings))).not.toContain('K')
        expect(createRedactor(strayKeys(settings))(`${key} ${json} ${url}`)).not.toContain('K')
      }
    }),
  )
})
