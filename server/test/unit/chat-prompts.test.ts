import { parsePromptMessages, toPromptTemplate } from '@broks-forge/sdk/prompt'
import { fillText, parseTemplate } from '@broks-forge/sdk/template'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { compileBody } from '../../src/agents/protocols/request-body.ts'
import { createRequestBuilder } from '../../src/agents/turn-request.ts'
import { parsePromptFile } from '../../src/cli/forge-file/prompt-file.ts'
import { checkPromptText } from '../../src/diagnosis/advisor/prompt-advisor.ts'
import { createBase64Cutter } from '../../src/platform/network/streamed-body.ts'
import { diffFields } from '../../src/versions/diff.ts'

const DATASET = { inputColumn: 'question', expectedColumn: null, columns: [{ name: 'lang' }] }
const EARLIER = [{ input: 'a', output: 'ok' }]
const PLACE = { content: '{{run.messages}}' }
const system = (content) => ({ role: 'system', content })
const user = (content) => ({ role: 'user', content })
const lines = (messages) => messages.map(({ role, content }) => `${role[0]} ${content}`).join(', ')
const item = (input) => (name) => ({ input, question: input, lang: 'Dutch' })[name]
const build = (messages) => createRequestBuilder(toPromptTemplate(messages), DATASET)

test.each([
  [[system('In {{lang}}')], 's In Dutch, u b', 's In Dutch, u a, a ok, u b', 'u b'],
  [[system('S'), user('For {{lang}}')], 's S, u For Dutch, u b', 's S, u For Dutch, u a, a ok, u b', 'u b'],
  [
    [system('S'), PLACE, user('Be brief')],
    's S, u b, u Be brief',
    's S, u a, a ok, u b, u Be brief',
    'u b, u Be brief',
  ],
  [[system('S'), PLACE, user('Q: {{input}}')], 's S, u Q: b', 's S, u a, a ok, u Q: b', 'u Q: b'],
  [[system('S'), user('{{input}}'), user('T')], 's S, u b, u T', 's S, u a, a ok, u b, u T', 'u b, u T'],
])('the prompt %j sends each message once', (messages, single, whole, toThread) => {
  expect(lines(build(messages)(item('b')).messages())).toBe(single)
  const later = build(messages)(item(undefined), 'b', EARLIER)
  expect([lines(later.messages()), lines(later.newMessages())]).toEqual([whole, toThread])
})

test('the conversation is left out where the input is sent under its own name, or there is none', () => {
  expect(lines(build([system('S'), user('Q: {{question}}')])(item('b')).messages())).toBe('s S, u Q: b')
  expect(lines(build([system('S'), user('{{lang}}')])(item(undefined)).messages())).toBe('s S, u Dutch')
})

test('an input that is a chat goes in as its messages', () => {
  const chat = [user('a'), { role: 'assistant', content: 'ok' }, user('b')]
  expect(build([system('S')])(item(chat)).messages()).toEqual([system('S'), ...chat])
})

test('a list that was written as a template gets the conversation only if it has no message of the user', () => {
  const send = (list) => lines(createRequestBuilder(JSON.stringify(list), DATASET)(item('b')).messages())
  expect(send([system('In {{lang}}')])).toBe('s In Dutch, u b')
  expect(send([system('S'), user('{{lang}}')])).toBe('s S, u Dutch')
})

test.each([
  ['{"text":"{{input}}"}', 's S, u a, a ok, u b'],
  ['{"text":"{{input}}","thread":"{{run.session}}"}', 'u b'],
])('the body %s gets what its agent has not heard', (body, sent) => {
  const request = build([system('S')])(item(undefined), 'b', EARLIER)
  expect(lines(JSON.parse(compileBody({ body }).value({ ...request, uuid: 'id' }).text))).toBe(sent)
})

test('a message means in a list what it would as a text, and is read back to the same template', () => {
  const piece = fc.constantFrom('{{lang}}', '{{ input? }}', '{{', '}}', '{', '\\', '"', '\n', 'a', '\\u0000', 'é')
  const lookUp = item('x"\n{{lang}}')
  fc.assert(
    fc.property(fc.array(piece, { minLength: 1 }), (pieces) => {
      const content = pieces.join('')
      const template = toPromptTemplate([system(content), user('{{input}}')])
      const [first] = createRequestBuilder(template, DATASET)(lookUp).messages()
      expect(first).toEqual(system(fillText(parseTemplate(content), lookUp)))
      expect(toPromptTemplate(parsePromptMessages(template))).toBe(template)
    }),
    { numRuns: 1000 },
  )
})

test.each([
  'Answer {{input}}',
  '[{"role":"user","content":{{input}}}]',
  '[{"role":"user","content":"Hi","name":"Ann"}]',
  '[{"role":"user","content":[{"type":"text","text":"Hi"}]}]',
])('%s is shown as a template, since messages would lose some of it', (template) => {
  expect(parsePromptMessages(template)).toBeNull()
})

test('a file of YAML or JSON gives messages, and one that was a template stays one', () => {
  const messages = [system('S'), PLACE]
  expect(parsePromptFile("- role: system\n  content: S\n- '{{run.messages}}'\n", 'p.yaml')).toEqual({ messages })
  expect(parsePromptFile('[{"role":"system","content":"S"},"{{run.messages}}"]', 'p.json')).toEqual({ messages })
  for (const [text, file] of [
    ['[{"role":"system","content":"S"}]', 'p.json'],
    ['task: Answer {{input}}', 'p.yaml'],
    ['role: a helpful agent\ntask: {{input}}', 'p.yaml'],
  ])
    expect(parsePromptFile(`${text}\n`, file)).toEqual({ template: text })
  expect(() => parsePromptFile('- role: sistem\n  content: S', 'p.yml')).toThrow(/p\.yml: messages\[0\]\.role/)
})

test("the advisor and the diff read the messages' text", () => {
  const repeated = 'Always greet the customer by name.'
  const before = toPromptTemplate([system(`${repeated}\n${repeated}`), user('{{input}}')])
  const issues = checkPromptText(before, { promptCharacters: 1000, promptVariables: 5 })
  expect(issues.map(({ pattern }) => pattern)).toEqual(['PROMPT_REPETITION'])
  const [change] = diffFields({ template: before }, { template: toPromptTemplate([system('Say "hi"\nfirst')]) })
  expect(change.after).toBe('system:\nSay "hi"\nfirst')
})

test('long Base64 is cut alike wherever a reply is split', () => {
  const reply = Buffer.from(JSON.stringify({ a: 'Q'.repeat(50_000), b: 'é', c: 'R'.repeat(16_384) }))
  fc.assert(
    fc.property(fc.array(fc.nat(reply.length), { maxLength: 6 }), (cuts) => {
      const [cut, ends] = [createBase64Cutter(), [...new Set([0, ...cuts, reply.length])].sort((a, b) => a - b)]
      const pieces = ends.slice(1).map((end, index) => cut(reply.subarray(ends[index], end)))
      expect(JSON.parse(Buffer.concat(pieces))).toEqual({
        a: `${'Q'.repeat(16_384)}...`,
        b: 'é',
        c: 'R'.repeat(16_384),
      })
    }),
    { numRuns: 30, examples: [[[16_390]]] },
  )
})
