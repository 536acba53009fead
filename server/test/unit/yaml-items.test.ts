import { stringifyJson } from '@broks-forge/sdk/json'
import fc from 'fast-check'
import { LosslessNumber } from 'lossless-json'
import { describe, expect, test } from 'vitest'
import { parseForgeFile } from '../../src/cli/forge-file/parse.ts'
import { formatYaml, parseYaml } from '../../src/platform/yaml.ts'
import { load, loadPairs } from '../support/files.ts'

const loadYaml = (text, options?) => load('cases.yaml', text, options)
const lines = (...items) => items.map((item) => JSON.stringify(item)).join('\n')
const ROLES = { turns: 'turns', goal: 'goal', checks: 'checks' }
const CHECK = { type: 'CONTAINS', value: 'refund' }

describe('a YAML file', () => {
  test.each('no 007 1.10 12345678901234567890 1e3 0x1F +1 .5 True NULL 2024-02-01 12:30 .inf ${HOME}'.split(' '))(
    'keeps %s as it was typed',
    async (typed) => {
      expect(await loadPairs('a.yml', `%YAML 1.1\n---\n- input: q\n  expected: ${typed}`)).toEqual([['q', typed]])
    },
  )

  test('may have its items under a key, and use an anchor any number of times', async () => {
    const text = `base: &base { city: Oslo, expected: a }\nitems:\n${'- { input: q, expected: b, <<: *base }\n'.repeat(500)}- alone`
    const { items } = await loadYaml(text)
    expect(items[499]).toMatchObject({ input: 'q', expected: 'b', columns: '{"city":"Oslo"}' })
    expect(items[500].input).toBe('alone')
  })

  const bomb = Array.from({ length: 30 }, (_, at) => `- &a${at + 1} [*a${at}, *a${at}, *a${at}]`).join('\n')
  test.each([
    ['a repeated key', '- input: a\n  input: b', 'Line 2: This key appears twice.'],
    ['a comma that cuts a text', '- a\n- { input: Hello, world }', /^Line 2: .* holds a comma needs quotes/],
    ['a placeholder with no quotes', '- a\n- input: {{name}}', /^Line 2: A value needs quotes/],
    ['a tag', '- input: !!python/object x', /^Line 1: /],
    ['a tab', '- input: a\n\texpected: b', /^Line 2: .*not tabs/],
    ['no space after a colon', '- a\n- input:b', /^Line 2: A colon needs/],
    ['two documents', '- a\n---\n- b', /^Line 2: A second YAML document/],
    ['a map', 'input: a', /list of items.* the keys "input"/],
    ['only a comment', '# none', 'The file is empty.'],
    ['an item that is a list', '- a\n- [b]', /item at line 2 must be an object/],
    ['an alias bomb', `- &a0 [x]\n${bomb}`, /^Line \d+: With its aliases written out/],
    ['an alias of itself', '- &a { input: *a }', /^Line 1: This alias is inside/],
    ['deep nesting', `- input: ${'['.repeat(300)}${']'.repeat(300)}`, /line 1 is nested over 200 deep/],
    ['a million open brackets', `- a\n- ${'['.repeat(1_000_000)}`, /line 2 is nested over 200 deep/],
    ['too many bytes', `- ${'a'.repeat(10_000_000)}`, /at most 10 MB/],
  ])('is refused for %s', async (_name, text, message) => {
    await expect(loadYaml(text)).rejects.toThrow(message)
  })

  test('is read back as it was written', () => {
    const pieces = [...' \n\t\r"\'#:-,[{*&!|>%\\\u0085\u00a0\u2028\ufeffa1.é', '<<', 'no', 'null', '---', '1e3', '~']
    const text = fc.array(fc.constantFrom(...pieces), { maxLength: 6 }).map((some) => some.join(''))
    const number = fc.constantFrom('1.10', '-0', '1e999', '12345678901234567890').map((n) => new LosslessNumber(n))
    const plain = fc.oneof(text, number, fc.boolean(), fc.constant(null))
    const item = fc.dictionary(text, fc.oneof(plain, fc.array(plain), fc.dictionary(text, plain)))
    const property = fc.property(fc.array(item, { maxLength: 3 }), fc.boolean(), (items, isOneLine) => {
      const written = formatYaml(items, { isOneLine })
      expect(written).toMatch(isOneLine ? /^[^\n]+\n$/ : /\n$/)
      const read = parseYaml(written, (_line, message) => new Error(message))
      expect(stringifyJson(read.value)).toBe(stringifyJson(items))
    })
    fc.assert(property, { seed: 1, numRuns: 300 })
  })
})

describe('turns, goals and checks', () => {
  const MIXED = `
- { input: Refund A1, checks: [{ type: CONTAINS, value: refund }] }
- turns: [17, { user: Cancel it, checks: [{ type: CONTAINS, value: refund }] }]
- { goal: Get a refund, checks: [] }`

  test('make the same version from any format, and only YAML needs no option', async () => {
    const turns = [{ user: '17' }, { checks: [CHECK], user: 'Cancel it' }]
    const json = lines({ input: 'Refund A1', checks: [CHECK] }, { turns, input: '' }, { goal: 'Get a refund' })
    const cell = (value) => `"${JSON.stringify(value).replaceAll('"', '""')}"`
    const csv = `goal,checks,turns,input\n,${cell([CHECK])},,Refund A1\n,,${cell(turns)},\nGet a refund,[],,`
    const yaml = await loadYaml(MIXED)
    expect(yaml.items.map(({ input }) => input)).toEqual(['Refund A1', '17 → Cancel it', 'Goal: Get a refund'])
    expect(yaml.content).toMatchObject({ roles: ROLES, checks: { items: 2 } })
    expect((await load('a.jsonl', json, ROLES)).identity).toEqual(yaml.identity)
    expect((await load('a.csv', csv, ROLES)).identity).toEqual(yaml.identity)
    const plain = await load('a.jsonl', lines({ input: 'a', goal: 'b', checks: 'c' }))
    expect(plain.content.roles).toBeUndefined()
    expect((await loadYaml('- { input: a, goal: b, checks: c }', { goal: null, checks: null })).identity).toEqual(
      plain.identity,
    )
  })

  test('leave no trace where no item has them', async () => {
    const table = await load('a.csv', 'input,Turns,checks\na,,[]', { turns: 'turns', checks: 'checks' })
    expect(table).toEqual(await loadYaml('- a'))
    const talk = await load('a.csv', 'input,turns\n,"[""a""]"', { turns: 'turns' })
    expect(talk.identity).toEqual((await loadYaml('- turns: [a]')).identity)
  })

  test('are not taken for the input, whatever their name', async () => {
    const { content } = await load('a.jsonl', lines({ messages: ['a', 'b'] }), { turns: 'messages' })
    expect(content).toMatchObject({ inputColumn: null, roles: { turns: 'messages' } })
  })

  test.each([
    ['{ input: a, turns: [b] }', 'line 2 has both an input and turns'],
    ['{ goal: a, turns: [b] }', 'line 2 has both turns and a goal'],
    ['{ turns: [] }', 'line 2 has no input, turns or goal'],
    ['{ turns: hello }', 'line 2: The turns must be a list'],
    [`{ turns: [${'a,'.repeat(101)}] }`, 'line 2: A conversation may have at most 100 turns'],
    ['{ turns: [a, { user: b, assistant: c }] }', /line 2: Turn 2 has "assistant".* The agent gives the replies/],
    ['{ turns: [{ role: user, content: b }] }', /line 2: Turn 1 has "role", "content".* List only the user's/],
    ['{ turns: [a, " "] }', 'line 2: Turn 2 has no message'],
    ['{ turns: [{ user: { text: a } }] }', 'line 2: The `user` of turn 1 must be a text'],
    ['{ turns: [a, { user: b, checks: [{ type: NON_EMPTY }, { type: NOPE }] }] }', 'line 2: Check 2 of turn 2'],
    ['{ goal: [a] }', 'line 2: The goal must be a text'],
    ['{ input: a, checks: { type: NON_EMPTY } }', 'line 2: The checks must be a list'],
    ['{ input: a, checks: [{ type: CONTAINS }] }', 'line 2: Check 1 needs an expected value'],
    ['{ input: a, checks: [{ type: CONTAINS, value: "${KEY}" }] }', 'line 2: Check 1 holds ${KEY}'],
    ['{ input: a, Turns: [b] }', 'The turns column could be any of'],
  ])('are refused in %s', async (item, message) => {
    await expect(loadYaml(`- turns: [fine]\n- ${item}`)).rejects.toThrow(message)
  })

  test.each([
    [{ input: 'a' }, { checks: 'tests' }, '(`checks`) is given as "tests"'],
    [{ dialogue: ['a'] }, { turns: 'dialog' }, '(`turns`) is given as "dialog"'],
    [{ turns: ['a'] }, {}, '(`turns: turns`)'],
    [{ a: 'b' }, { input: 'a', goal: 'a' }, '"a" cannot be both the input and the goal'],
  ])('of %j are refused with the options %j', async (item, options, message) => {
    await expect(load('a.jsonl', lines(item), options)).rejects.toThrow(message)
  })
})

describe("a forge.yaml's own items", () => {
  const HEAD =
    'project: p\nagent: { name: a, url: "http://a.test", body: { key: &key "${TOKEN}" } }\ndataset:\n  name: d\n'
  const parse = (tail) => parseForgeFile(HEAD + tail, 'forge.yaml', { TOKEN: 'hunter2' })

  test('make the version that a file of them would, and nothing of the environment reaches them', async () => {
    const items = '  - { input: "${TOKEN} ${UNSET}", expected: 1.10, zip: 007 }\n  - turns:\n    - KEY\n'
    const { dataset, agent } = parse(`  items:\n${items.replace('KEY', '*key')}`)
    expect(agent.body).toContain('hunter2')
    expect(dataset.items).not.toMatch(/hunter2|a\.test/)
    expect((await loadYaml(dataset.items)).identity).toEqual(
      (await loadYaml(items.replace('KEY', () => '${TOKEN}'))).identity,
    )
  })

  test('keep their lines, and lend their anchors to the rest of the file', async () => {
    const { dataset, metrics } = parse(
      '  items:\n  - input: a\n    checks: [&m { type: NON_EMPTY }]\n  - { input: b, checks: &all [*m] }\n\n  - goal: []\nmetrics: *all',
    )
    expect(metrics).toMatchObject([{ type: 'NON_EMPTY' }])
    await expect(loadYaml(dataset.items)).rejects.toThrow('The item at line 10: The goal')
  })

  test.each([
    ['', /dataset needs either a file or items/],
    ['  file: a.csv\n  items: [a]', /dataset needs either a file or items/],
    ['  items: []', /:5: dataset.items must not be empty/],
    ['  items: cases.yaml', /:5: dataset.items must be a list/],
    ['  items: [a]\n  format: CSV', /:6: dataset.format is for a file/],
    ['  items:\n  - { input: a, b }', /:6: A key here has no value/],
  ])('are refused in %j', (tail, message) => {
    expect(() => parse(tail)).toThrow(message)
  })
})
