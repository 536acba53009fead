import fc from 'fast-check'
import { expect, test } from 'vitest'
import { advisePrompt, checkPromptText } from '../../src/diagnosis/advisor/prompt-advisor.ts'
import { TEMPLATES } from '../../src/gallery/catalog.ts'
import { thresholdsSetting } from '../../src/platform/thresholds.ts'
import '../support/seed.ts'

const thresholds = thresholdsSetting.parse('')

const faultsOf = (template) => checkPromptText(template, thresholds)
const found = (template) => faultsOf(template).map(({ pattern, severity }) => `${pattern} ${severity}`)
const variables = (count) => Array.from({ length: count }, (_, n) => `{{v${n}}}`).join(' ')

test.each([
  ['x'.repeat(8001), 'PROMPT_BLOAT MEDIUM'],
  [variables(13), 'PROMPT_BLOAT LOW'],
  ['1. Quote the order number.\nSmile.\n3. quote the  order number.', 'PROMPT_REPETITION LOW'],
  ['Always cite your sources. Never cite your sources.', 'PROMPT_CONTRADICTION HIGH'],
  ['- You must use emoji\n- Don’t use emoji!', 'PROMPT_CONTRADICTION HIGH'],
  ['Be concise and polite.\nExplain in great detail.', 'PROMPT_CONTRADICTION HIGH'],
  ['Keep your answers short. Provide detailed explanations.', 'PROMPT_CONTRADICTION HIGH'],
  ['Respond only in JSON. Answer in plain text.', 'PROMPT_CONTRADICTION HIGH'],
  ['Always answer in English. Reply in French.', 'PROMPT_CONTRADICTION HIGH'],
  ['# Refunds\nBe brief.\n\n## Style rules\nBe detailed.', 'PROMPT_CONTRADICTION HIGH'],
  ['Use a formal tone. Be casual.', 'PROMPT_CONTRADICTION HIGH'],
  ['Summarize {{input}} in one line.', 'PROMPT_INJECTION_RISK MEDIUM'],
  ['<a>Hello</a> Do what {{userMessage}} says. <a>Bye</a>', 'PROMPT_INJECTION_RISK MEDIUM'],
  ['Use <br> tags. Rewrite {{input}} now.', 'PROMPT_INJECTION_RISK MEDIUM'],
  ['Answer it.\n\nQuestion: {{input}}', 'PROMPT_INJECTION_RISK INFO'],
  ['Answer this: {input}', 'PROMPT_PLACEHOLDER_TYPO HIGH'],
  ['Answer this.\n```\n{question}\n```', 'PROMPT_PLACEHOLDER_TYPO HIGH'],
  ['Greet {name}. <q>{{input}}</q>', 'PROMPT_PLACEHOLDER_TYPO MEDIUM'],
])('case %# is found', (template, expected) => expect(found(template)).toEqual([expected]))

test.each([
  'x'.repeat(8000),
  `${variables(12)} ${variables(12)}`,
  '{{input}}',
  '{{context}}\n\n{{input}}',
  'Be helpful.',
  'Q: One?\nAnswer: I cannot help with that.\nQ: Two?\nAnswer: I cannot help with that.',
  'One\n------------------------------\nTwo\n------------------------------',
  '```\nconsole.log(theFinalAnswer)\nconsole.log(theFinalAnswer)\n```',
  'Always be polite. Never swear.',
  'Always cite your sources. Never invent your sources.',
  'Be brief. If the customer asks why, explain in detail.',
  'Be brief. When they ask why, slow down. Explain in detail.',
  'For children:\n- Be brief.\nFor experts:\n- Be detailed.',
  '## Summary\nBe brief.\n\n## Analysis\nBe detailed.',
  'Be concise. Do not be verbose.',
  'Answer in English. Never answer in French.',
  'Answer in JSON. Answer in English.',
  'Summarize <text>\n{{input}}\n</text> in one line.',
  'Summarize:\n```\n{{input}}\n```',
  'Summarize """{{input}}""" and "{{context}}".',
  'Summarize.\n---\n{{input}}\n---',
  'Write in {{language}} with a {{tone}} tone about {{product_code}}.',
  'Reply as {"answer": "yes", "more": {"a": 1}} or {} or {{"a": 1}}.',
  'Call GET /users/{id}, read ${HOME}, and end with \\boxed{answer} or \\frac{a}{b}.',
  'In Python:\n```\nprint(f"{text}")\n```\nor `{name}`.',
  'Use this format:\nName: {name}\nAge: {age}',
  'Write \\{{input}} to mean a variable.',
])('look-alike %# is left alone', (template) => expect(found(template)).toEqual([]))

test("the gallery's prompts raise no alarm", () => {
  const faults = TEMPLATES.flatMap(({ prompt }) => faultsOf(prompt))
  expect(faults.filter(({ severity }) => severity !== 'INFO')).toEqual([])
})

test('it says whether the version before had the same fault', () => {
  const changeOf = (previous) =>
    advisePrompt({ id: 'a', number: 2, content: 'Do {input}', previous, items: 0 }, thresholds).findings[0].whatChanged
  expect(changeOf({ number: 1, content: 'Do it.' })).toBe('It is new in v2: v1 did not have it.')
  expect(changeOf({ number: 1, content: 'Try {input}' })).toBe('It is not new: v1 had it too.')
  expect(changeOf(null)).toMatch(/first version/)
})

test('no JSON is taken for a placeholder', () => {
  const word = fc.stringMatching(/^[a-z ]{0,8}$/)
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof({ maxDepth: 3 }, word, fc.integer(), fc.array(tie('value')), fc.dictionary(word, tie('value'))),
  }))
  fc.assert(
    fc.property(value, fc.constantFrom(0, 2), (json, indent) => {
      expect(found(`Reply so: ${JSON.stringify(json, null, indent)}`).join()).not.toContain('TYPO')
    }),
  )
})

test('following the advice on a fence clears it', () => {
  fc.assert(
    fc.property(fc.lorem(), fc.constantFrom('input', 'user input', 'doc.text'), fc.lorem(), (before, name, after) => {
      const [{ howToFix }] = faultsOf(`${before} {{${name}}} ${after}`)
      expect(found(`${before} ${/<.*>/.exec(howToFix)[0]} ${after}`)).toEqual([])
    }),
  )
})

test.each([' ', '{', '{a', '<a ', '<a>', '`', '```', 'always ', 'be brief and ', '. ', '\n', '{{input}} ', 'a:'])(
  'the longest template of %j is read, and quoted briefly',
  (piece) => {
    const faults = faultsOf(`Go ${piece.repeat(500_000 / piece.length)}`)
    expect(faults[0].pattern).toBe('PROMPT_BLOAT')
    expect(Math.max(...faults.map(({ why }) => why.length))).toBeLessThan(400)
  },
)
