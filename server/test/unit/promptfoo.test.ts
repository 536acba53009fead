import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import fc from 'fast-check'
import nunjucks from 'nunjucks'
import { describe, expect, onTestFinished, test } from 'vitest'
import { OUTPUT_RULES } from '../../src/cli/promptfoo/checks/rules.ts'
import { renderTemplate } from '../../src/cli/promptfoo/config/template.ts'
import { convertConfig } from '../../src/cli/promptfoo/convert.ts'
import { compileLinearRegex } from '../../src/platform/regex.ts'

const SEEDED = { seed: 20270102, numRuns: 3000 }
const joinSome = (pieces, maxLength) => fc.array(fc.constantFrom(...pieces), { maxLength }).map((all) => all.join(''))

describe('a template', () => {
  const vars = { name: 'ann lee', n: 7, none: null, list: [3, 1, 2], user: { tags: ['a', 'b'], age: 30 } }

  test.each([
    '{{ name | title }} {{ missing }} {{ none }} {{ list }} {{ user }} {{ user.tags[1] }} {{ name.length }}',
    '{{ user | dump }} {{ list | sort(reverse=true) | join("-") }} {{ missing | default("x") }} {{ list | select("odd") }}',
    '{% for key, value in user %}{{ loop.index }}:{{ key }}={{ value }}{% if not loop.last %}, {% endif %}{% endfor %}',
    '{% for x in missing %}{{ x }}{% else %}none{% endfor %} {% for i in range(1, 6, 2) %}{{ i }}{% endfor %}',
    '{% set sum = 0 %}{% for x in list %}{% set sum = sum + x %}{% set inner = 1 %}{% endfor %}{{ sum }}{{ inner }}',
    '{% if n > 9 %}a{% elif n == "7" and "ann" in name %}b{% else %}c{% endif %}{{ "y" if n is odd }}{{ 4 not in list }}',
    '{{ n + 1 }} {{ n ~ 1 }} {{ n // 2 }} {{ (n - 1) * -2 }} {{ name.split(" ")[0].toUpperCase() }} {{ name | replace(r/n+/g, "m") }}',
    ' {#- note -#} {%- set block %}a{{ n }}{% endset -%} {{ block }} {% raw %}{{ n }}{% endraw %} {% filter upper %}x{% endfilter %}',
  ])('renders as Nunjucks does: %s', (template) => {
    expect(renderTemplate(template, vars, {})).toBe(
      new nunjucks.Environment(null, { autoescape: false }).renderString(template, vars),
    )
  })

  test.each([
    ['{{ name.constructor.constructor("return 1")() }}', /calls a function/],
    ['{% set o = { split: name.constructor } %}{{ o.split("x") }}', /calls a function/],
    ['{% include "other" %}', /uses include/],
    ['{{ name | shout }}', /the filter "shout"/],
    ['{{ env.HOME }}', /HOME from the environment/],
    ['{{ not n == 7 }}', /needs brackets/],
    ['{{ range(1000000000) }}', /too long/],
  ])('is left over: %s', (template, message) => {
    expect(() => renderTemplate(template, vars, {})).toThrow(message)
  })
})

test('a pattern becomes REGEX_MATCH only if RE2 matches as JavaScript does', () => {
  const tokens = String.raw`a b é 😀 - . ^ $ * + ? | ( ) (?: (?= [ ] [^ {2} {1,} { \d \w \s \b \. \n \1`.split(' ')
  const texts = fc.array(joinSome([...'ab1é😀-.[{ \n\r\u00a0'], 4), { minLength: 8 })
  let converted = 0
  fc.assert(
    fc.property(joinSome(tokens, 5), texts, (value, outputs) => {
      if (!OUTPUT_RULES.get('regex')({ value })) return
      converted++
      const [linear, native] = [compileLinearRegex(value), new RegExp(value)]
      expect(outputs.map((text) => linear.test(text))).toEqual(outputs.map((text) => native.test(text)))
    }),
    SEEDED,
  )
  expect(converted).toBeGreaterThan(200)
})

function convert(config, url, name = 'config.yaml') {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'forge-import-'))
  onTestFinished(() => fs.rmSync(folder, { recursive: true }))
  const file = path.join(folder, name)
  fs.writeFileSync(
    file,
    typeof config === 'string' ? config : JSON.stringify({ prompts: ['{{q}}'], providers: ['echo'], ...config }),
  )
  return convertConfig(file, folder, url)
}

const withTest = (test) => ({ tests: [{ vars: { q: 'x' }, ...test }] })
const withAssertion = (assertion) => withTest({ assert: [assertion] })

test.each([
  [withAssertion({ type: 'select-best', value: 'x' }), /no check like/],
  [withAssertion({ type: 'contains' }), /needs a text or a number/],
  [withAssertion({ type: 'python', value: 'file://gone.py' }), /gone.py does not exist/],
  [withAssertion({ type: 'javascript', value: '!context.trace?.spans.length' }), /context.trace/],
  [withAssertion({ type: 'javascript', value: '!context.metadata?.leaked' }), /context.metadata/],
  [withAssertion({ type: 'similar', value: 'x', provider: 'sagemaker:embedding:e' }), /no provider like/],
  [withAssertion({ $ref: 'https://example.com/a.yaml' }), /\$ref/],
  [withAssertion({ type: 'assert-set', assert: [{ type: 'meteor', value: 'x' }] }), /assert\[0\].assert\[0\]/],
  [withTest({ vars: { q: 'a\ud83d' }, assert: [{ type: 'contains', value: '\ufffd' }] }), /lone surrogate/],
  [withAssertion({ type: 'not-contains', value: '\0' }), /NUL/],
  [{ ...withTest({}), prompts: ['{{q}}\udc00'] }, /lone surrogate/],
  [{ prompts: ['Hello'], tests: [{ question: 'x' }] }, /no key of a test/],
  [withTest({ options: { transformVars: 'vars' } }), /transformVars/],
  [withTest({ assertScoringFunction: 'file://score.js' }), /assertScoringFunction/],
  [{ ...withTest({}), defaultTest: 'file://gone.yaml' }, /gone.yaml does not exist/],
  [{ ...withTest({}), extensions: ['file://hooks.js:run'] }, /Extensions/],
  [{ ...withTest({}), prompts: ['langfuse://greeting'] }, /fetches nothing/],
  [{ tests: 'huggingface://datasets/a/b' }, /fetches nothing/],
])('what is left over keeps its case from passing: %j', (config, message) => {
  const { report, items } = convert(config, 'http://127.0.0.1:1/')
  expect([...report.leftOvers]).toEqual([expect.stringMatching(message)])
  expect(items).toMatchObject([{ checks: expect.arrayContaining([{ use: 'Left over' }]) }])
})

test.each([
  ['', /not a promptfoo config/],
  ['project: a\nagent: {}\nproviders: []', /not a promptfoo config/],
  ['prompts:\n\t- a', /config.yaml:2: YAML is indented with spaces/],
  ['tests:\n  - assert: { type: equals }', /config.yaml:2 \(tests\[0\]\): assert/],
])('a file that is no config is refused: %j', (text, message) => {
  expect(() => convert(text)).toThrow(message)
})

test('tests that replay their conversation become its turns', () => {
  const earlier = '{"role": "user", "content": "{{turn.input}}"}, {"role": "assistant", "content": "{{turn.output}}"},'
  const withLoop = (loop) => [
    `[{% for turn in _conversation %}${loop}{% endfor %} {"role": "user", "content": "{{q}}"}]`,
  ]
  const tests = ['a', 'b', 'c'].map((q) => ({
    vars: { q },
    metadata: { conversationId: q === 'b' ? 'second' : 'first' },
    assert: [{ type: 'icontains', value: q }],
  }))
  const { items, report } = convert({ prompts: withLoop(earlier), tests }, 'http://127.0.0.1:1/')
  const toTurn = (user) => ({ user, checks: [{ type: 'CONTAINS', value: user, verbatim: true, of: 'reply' }] })
  expect([items, report.leftOvers.size]).toEqual([[{ turns: ['a', 'c'].map(toTurn) }, { turns: [toTurn('b')] }], 0])

  const forgetful = convert({ prompts: withLoop(''), tests }, 'http://127.0.0.1:1/')
  expect([...forgetful.report.leftOvers]).toEqual([expect.stringContaining('_conversation')])
})

test("messages in a provider's own shape are left over", () => {
  const prompts = [JSON.stringify([{ role: 'user', parts: [{ text: '{{q}}' }] }])]
  const { report } = convert({ ...withTest({}), prompts, providers: ['google:gemini'] })
  expect([...report.leftOvers]).toEqual([expect.stringContaining("one provider's own shape")])
})

test('a quoted cell keeps its line breaks', () => {
  expect(convert('q,__expected\r\n"a\r\nb",x\r\n', 'http://127.0.0.1:1/', 'tests.csv').items[0].q).toBe('a\r\nb')
})

test('a count of calls to a tool becomes that many calls and a ceiling', () => {
  const { items } = convert(withAssertion({ type: 'trajectory:tool-used', value: { name: 'find', min: 2, max: 3 } }))
  expect(items[0].checks).toEqual([{ type: 'TOOL_CALL_MATCH', tools: ['find', 'find'], only: ['find'], maxCalls: 3 }])
})

test('a cell that is left over is named by its line and column', () => {
  const { report } = convert('q;__expected\r\n"a\r\nb";x\r\n\r\nc;perplexity\r\n', 'http://127.0.0.1:1/', 'tests.csv')
  expect([...report.leftOvers]).toEqual([expect.stringContaining('tests.csv:5 (__expected): ')])
})

test('a plain suite needs no code, however many checks or names it has', () => {
  const tests = Array.from({ length: 300 }, (_, n) => ({
    vars: { q: `q${n}` },
    assert: [{ type: 'equals', value: n, metric: `m${n}` }],
  }))
  const defaultTest = { assert: [{ type: 'llm-rubric', value: 'Answers {{q}}' }] }
  const { settings, items, code } = convert({ tests, defaultTest }, 'http://127.0.0.1:1/')
  expect(settings).toMatchObject({ dataset: { input: 'q' }, metrics: [{ type: 'LLM_JUDGE', rubric: 'Answers {{q}}' }] })
  expect([code.scorers, items[299].checks]).toEqual([
    [],
    [{ type: 'EXACT_MATCH', value: '299', caseSensitive: true, verbatim: true, of: 'reply' }],
  ])
})
