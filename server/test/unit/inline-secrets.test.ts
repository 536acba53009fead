import fc from 'fast-check'
import { expect, test } from 'vitest'
import { headersSchema } from '../../src/platform/header-schema.ts'
import { fillSecrets, maskSecrets, readSecrets, redactable, splitSecrets } from '../../src/platform/inline-secrets.ts'
import { createRedactor } from '../../src/platform/redact.ts'

const starred = (settings) => JSON.parse(JSON.stringify(settings).replaceAll('[secret]', '*'))

const redactorOf = (settings) => createRedactor(redactable(splitSecrets(settings).secrets))

test.each([
  [{ url: 'https://a.test/?v=2&code=a1b2c3d4&X-Api-Key=d#e' }, { url: 'https://a.test/?v=2&code=*&X-Api-Key=*#e' }],
  [{ healthUrl: 'https://a.test/?subscription-key=abc' }, { healthUrl: 'https://a.test/?subscription-key=*' }],
  [{ url: 'https://a.test/{{secret:a?b}}/x?u={{ secret:c&d}}' }, { url: 'https://a.test/*/x?u=*' }],
  [{ url: 'https://a.test/?sig=[secret:3f9a]&token=%5Bsecret%5D' }, { url: 'https://a.test/?sig=*&token=*' }],
  [{ body: '{"apiKey":"a\\"b","q":"{{input}}"}' }, { body: '{"apiKey":"*","q":"{{input}}"}' }],
  [{ body: '{"who":["Key {{secret:abc}}, {{input}}"]}' }, { body: '{"who":["Key *, {{input}}"]}' }],
  [
    { parameters: { auth: { token: 'abc', aws_secret_access_key: 'd' } } },
    { parameters: { auth: { token: '*', aws_secret_access_key: '*' } } },
  ],
  [
    { parameters: '{"client_secret":"abc","n":9007199254740993}' },
    { parameters: '{"client_secret":"*","n":9007199254740993}' },
  ],
  [{ metrics: [{ url: 'https://a.test/?sig=abc' }] }, { metrics: [{ url: 'https://a.test/?sig=*' }] }],
  [{ url: 'https://a.test/?monkey=1', body: '{"code":"x"}', parameters: { eos_token: '</s>', max_tokens: 5 } }],
  [{ url: 'https://a.test/?code=en-US&key=summarize&secret=true&token=' }],
  [{ body: '{"password":"{{password}}","authorization":"Bearer {{token}}"}', healthUrl: null }],
  [
    { parameters: { hf_token: 'hf_k7Qm2xVb9Zr4Lp8w', key: '01a2d58f-3c8e-73da-945c-ab99fa843800' } },
    { parameters: { hf_token: '*', key: '*' } },
  ],
  [{ parameters: { prompt_key: 'customer-support-v2', key: 'classification', pad_token: '<|reserved_token_0|>' } }],
  [{ url: 'no URL', body: 'no JSON', metrics: [null] }],
])('a key outside the headers is masked once, and nothing else: %j', (settings, masked = settings) => {
  expect(starred(maskSecrets(settings))).toEqual(masked)
  expect(maskSecrets(maskSecrets(settings))).toEqual(maskSecrets(settings))
})

test.each([
  { url: 'https://a.test/{{secret:abc}' },
  { body: '{"a":"{{secret:}}"}' },
  { metrics: [{ parameters: { '{{secret:abc}}': 1 } }] },
])('a mark that would leave its key in the clear is refused: %j', (settings) => {
  expect(() => readSecrets(settings)).toThrow(/has a mark that is not whole/)
})

test("a mark in a header's value is not sent", () => {
  expect(headersSchema.parse({ Authorization: 'Bearer {{secret:abc}}' })).toEqual({ Authorization: 'Bearer abc' })
})

test('a value that may be an ordinary word stays in an answer', () => {
  const redact = redactorOf({ url: 'https://a.test/?token=test', body: '{"secret":"banana","password":"hunter2"}' })
  expect(redact('test banana hunter2')).toBe('test banana [secret]')
})

test('wherever a key stands and however it is escaped there, it is masked, sent as written and removed from an echo', () => {
  const key = fc.stringMatching(/^K[\w+/="&-]{15,40}Z$/)
  fc.assert(
    fc.property(key, key, fc.boolean(), (first, second, isMarked) => {
      function everywhere(write) {
        const [a, b] = [first, second].map(write)
        const [inUrl, twice] = [first, second].map((each) => write(encodeURIComponent(each)))
        const object = { x: { api_key: a }, 'x.api_key': b, list: [{ token: b }, { token: a }] }
        const url = `https://a.test/?code=${inUrl}&v=1&code=${twice}`
        const metrics = [
          { label: 'a', url },
          { label: 'b', url: `https://a.test/?code=${twice}`, parameters: object },
        ]
        return [{ url }, { body: JSON.stringify(object) }, { parameters: object }, { metrics }]
      }
      const sent = everywhere((each) => each)
      for (const [index, settings] of everywhere((each) => (isMarked ? `{{secret:${each}}}` : each)).entries()) {
        const { masked, secrets } = readSecrets(settings)
        expect(JSON.stringify(masked)).not.toContain('K')
        expect(fillSecrets(masked, secrets)).toEqual(sent[index])
        expect(redactorOf(settings)(`${first} ${JSON.stringify(second)} ${sent[0].url}`)).not.toContain('K')
      }
    }),
    { numRuns: 25 },
  )
})
