import { headersSchema } from '@broks-forge/sdk/schema/headers'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import {
  fillSecrets,
  maskSecrets,
  parseSecrets,
  toRedactorEntries,
  splitSecrets,
} from '../../src/platform/secrets/inline-secrets.ts'
import { createRedactor } from '../../src/platform/secrets/redact.ts'

const starred = (settings) => JSON.parse(JSON.stringify(settings).replaceAll('[secret]', '*'))

const redactorOf = (settings) => createRedactor(toRedactorEntries(splitSecrets(settings).secrets))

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
  expect(() => parseSecrets(settings)).toThrow(/has a mark that is not whole/)
})

test("a mark in a header's value is not sent", () => {
  expect(headersSchema.parse({ Authorization: 'Bearer {{secret:abc}}' })).toEqual({ Authorization: 'Bearer abc' })
})

const RANDOM = 'k7Qm2xVb9Zr4Lp8w'

const LONG = `${RANDOM}${RANDOM}`

test.each([
  { url: `https://a.test/hooks/«sk-proj-${LONG}»/run?k=«AIza${LONG}»&v=2` },
  { url: `https://a.test/services/T0123456789/B0123456789/«${LONG}»` },
  { url: `https://a.test/«bot1234567890:AA${LONG}»/send` },
  { body: `{"who":"«eyJ${RANDOM}.eyJ${RANDOM}.${RANDOM}»","note":"Send Bearer «${LONG}». {{input}}"}` },
  {
    parameters: {
      github: `«ghp_${LONG}»`,
      pem: `«-----BEGIN PRIVATE KEY-----\n${LONG}${LONG}\n-----END PRIVATE KEY-----»`,
    },
  },
  { url: `https://sk-${LONG.toLowerCase()}.test/flows/01a2d58f-3c8e-73da-945c-ab99fa843800?commit=${LONG}` },
  { parameters: { assistant: `asst_${LONG}`, task: `task-${LONG}`, model: 'sk-sales-assistant-for-europe-2024' } },
  { parameters: { system: `Write sk-${'x'.repeat(40)}, or Bearer YOUR_ACCESS_TOKEN_GOES_HERE.` } },
])('a key is known by its form under any name, and an id is not: %j', (marked) => {
  const rewrite = (replacement) => JSON.parse(JSON.stringify(marked).replace(/«(.*?)»/g, replacement))
  const { masked, secrets } = splitSecrets(rewrite('$1'))
  expect(starred(masked)).toEqual(rewrite('*'))
  expect(fillSecrets(masked, secrets)).toEqual(rewrite('$1'))
})

test('a key that was stored as plain text does not take the value of a secret beside it', () => {
  const { secrets } = splitSecrets({ url: 'https://a.test/{{secret:abc}}' })
  expect(fillSecrets({ url: `https://a.test/sk-${LONG}/[secret]` }, secrets).url).toBe(`https://a.test/sk-${LONG}/abc`)
})

// Each key is written «so».
test.each([
  { apiKey: ['«abc»', '«def»'], api_keys: ['«ghi»'], tokens: [`«${RANDOM}»`, 'the'] },
  { api_keys: { openai: `«${RANDOM}»`, key_id: 'a1b2c3d4e5f6a7' }, secret_key_base: '«abc»' },
  {
    headers: [
      { name: 'Authorization', value: '«Bearer abc»' },
      { Key: 'X-Api-Key', Value: '«d»' },
    ],
  },
  { headers: [['Authorization', `«Bearer ${RANDOM}»`], `X-Api-Key: «${RANDOM}»`] },
  { cookie: '«sid=abc; a=1»', passphrase: '«two words»', db_pwd: '«abc»', dbPass: '«hunter2»' },
  { credentials: { pass: '«swordfish»' }, smtp: { user: 'a', pass: '«swordfish»' } },
  { callback: 'https://b.test/?q={{ input }}&api_key=«a%2Fb»&auth[token]=«c»#top' },
  { db: 'postgres://user:«p@ss:word»@db:5432/x?password=«abc»', cache: 'redis://:«abc»@cache' },
  { config: '{ "n": 1.10,\n "api_key" : "«a\\"\\u00fc»", "mode": "x", "1": {"token": "«y»"}, "q": {{input}} }' },
  { config: '[{"db":"mysql:\\/\\/u:«abc»@db","more":"{\\"password\\":\\"«d\\\\\\"e»\\"}"}]' },
  { prompt: `Say [secret]. Call https://b.test/?key=«${RANDOM}», or postgres://u:«s3cretPw»@db. {{input}}` },
  { prompt: `Send {"api_key": "«${RANDOM}»"} with Authorization: Bearer «${RANDOM}».` },
  { max_tokens: '4096', max_session_tokens: '4096', stop_tokens: ['END'], keys: ['name'], secrets: ['He is a spy'] },
  { pass: true, a: { pass: '1' }, b: { pass: 'second' }, c: { pass: 'It names 2 cities' }, bypass: 'cache-v2' },
  { user: 'a', first_pass: 'model-4o', options: [{ name: 'Reset password', value: 'reset' }] },
  { cookie: 'chocolate chip', pwd: '/home/app', headers: [{ name: 'Accept', value: 'text/plain' }] },
  { apiKey: ['{{key}}'], cookie: 'sid={{session}}', pair: { name: 'token', value: '{{input}}' } },
  { db: 'postgres://u:{{password}}@db', to: 'https://b.test:8080/@me?token={{ token }}&code=SUMMER2025&pass=1' },
  { config: '{"api_key":"{{key}}","token":"","pass":true}' },
  {
    properties: { password: { type: ['string', 'null'], description: 'The password', examples: [RANDOM] } },
    required: ['password', 'address_line1'],
    dependentRequired: { password: ['username'] },
  },
  { schema: '{"properties":{"password":{"type":"string"}},"required":["password","email"]}' },
  { prompt: 'Your password: never. See https://b.test/?api_key=YOUR_API_KEY or postgres://user:password@host.' },
  { messages: [{ role: 'assistant', content: '{"token":"the","password":"string"}' }] },
])('the keys in a body or parameters are masked and sent as written, and the rest stays: %j', (example) => {
  const text = JSON.stringify(example)
  const [written, hidden] = ['$1', '[secret]'].map((key) => text.replace(/«(.*?)»/g, key))
  const { masked, secrets } = parseSecrets({ body: written, parameters: JSON.parse(written) })
  expect(masked).toEqual({ body: hidden, parameters: JSON.parse(hidden) })
  const stored = secrets.filter(({ value }) => value !== null)
  expect(fillSecrets(masked, stored)).toEqual({ body: written, parameters: JSON.parse(written) })
  expect(splitSecrets(masked).secrets).toMatchObject(secrets.map(({ name }) => ({ name, value: null })))
})

test.each([
  ['pwd=abc&pass=hunter2&passphrase=a+b', 'pwd=*&pass=*&passphrase=*'],
  ['auth[token]=a&auth%5Bpass%5D=swordfish&api_keys[]=c', 'auth[token]=*&auth%5Bpass%5D=*&api_keys[]=*'],
  ['user=a&pass=swordfish', 'user=a&pass=*'],
  ['user=a&pass=1&max_tokens=100&page[size]=10&bypass=cache-v2'],
  ['pass=second&pass=true'],
])('the keys in the query %s are masked, and nothing else', (query, masked = query) => {
  expect(starred(maskSecrets({ url: `https://a.test/?${query}` })).url).toBe(`https://a.test/?${masked}`)
})

test('a string of deeply nested JSON text stays as it is', () => {
  const settings = { parameters: { text: '['.repeat(5000) + ']'.repeat(5000) } }
  expect(maskSecrets(settings)).toEqual(settings)
})

test('a mask where a key belongs needs a stored value, and one in a sentence does not', () => {
  const { secrets } = splitSecrets({ parameters: { db: 'postgres://u:[secret]@db', prompt: 'Say [secret].' } })
  expect(secrets.map(({ mayBeText }) => mayBeText)).toEqual([false, true])
})

test('a key from inside a string is removed from an answer as the agent reads it', () => {
  const parameters = { db: 'postgres://u:p%40ss-1@db', config: '{"token":"gr\\u00fcn-2"}', cookie: 'a=dark; b=sid-3' }
  expect(redactorOf({ parameters })('p@ss-1 grün-2 sid-3 dark')).toBe('[secret] [secret] [secret] dark')
})

test('whatever a string holds, it is sent as written, and masking it again finds nothing new', () => {
  const pieces = ['https://', 'u:', '@', '?', '&', ' ', '"', '\\', '.', 'token=', 'pass=', 'abc', RANDOM, '{{input}}']
  const text = fc.array(fc.constantFrom(...pieces), { maxLength: 12 }).map((parts) => parts.join(''))
  fc.assert(
    fc.property(text, text, (a, token) => {
      const settings = { parameters: { a, url: `https://${a}`, json: JSON.stringify({ a, token }) } }
      const { masked, secrets } = splitSecrets(settings)
      expect(fillSecrets(masked, secrets)).toEqual(settings)
      expect(maskSecrets(masked)).toEqual(masked)
    }),
    { numRuns: 300 },
  )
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
        const { masked, secrets } = parseSecrets(settings)
        expect(JSON.stringify(masked)).not.toContain('K')
        expect(fillSecrets(masked, secrets)).toEqual(sent[index])
        expect(redactorOf(settings)(`${first} ${JSON.stringify(second)} ${sent[0].url}`)).not.toContain('K')
      }
    }),
    { numRuns: 25 },
  )
})
