import { parse } from 'csv-parse/sync'
import fc from 'fast-check'
import { randomUUID } from 'node:crypto'
import { describe, expect, test } from 'vitest'
import { ARTICLES, parquet, withHiddenRows, workbook } from '../support/files.ts'
import { useForge } from '../support/forge.ts'
import { echoItems, jsonl, mockAgent } from '../support/mock-agent.ts'

const forge = useForge()

const VERSION = `id number itemCount hiddenRows inputColumn expectedColumn dataset { id }
  items { nodes { input(maxLength: 100) inputIsJson expected columns { name value } } }`

function datasetsOf(api) {
  return {
    ...api,
    create: async (version) =>
      (
        await api.run(
          `mutation ($input: CreateDatasetInput!) { createDataset(input: $input) { activeVersion { ${VERSION} } } }`,
          {
            input: { project: api.project, name: randomUUID(), version },
          },
        )
      ).activeVersion,
    add: ({ dataset }, input) =>
      api.run(
        `mutation ($id: ID!, $input: DatasetVersionInput!) { createDatasetVersion(datasetId: $id, input: $input) { ${VERSION} } }`,
        { id: dataset.id, input },
      ),
    edit: ({ id }, input) =>
      api.run(
        `mutation ($id: ID!, $input: EditDatasetItemsInput!) { editDatasetItems(versionId: $id, input: $input) { ${VERSION} } }`,
        { id, input },
      ),
    preview: (input, id?) =>
      api.run(
        `query ($input: DatasetVersionInput!, $id: ID) { datasetPreview(input: $input, datasetId: $id) {
          format sheets hiddenRows columns inputColumn expectedColumn problem { message option } items { input expected } } }`,
        { input, id },
      ),
    stored: async (name, body) => ({ uploadId: (await api.upload(name, body)).id }),
    exported: ({ id }, format) => api.fetch(`/exports/${id}?format=${format}`),
  }
}

const tenant = async () => datasetsOf(await forge.tenant())
const csv = (text, options = {}) => ({ format: 'CSV', text, ...options })
const lines = (text, options = {}) => ({ format: 'JSONL', text, ...options })
const pairs = ({ items }) => items.nodes.map(({ input, expected }) => [input, expected])

async function reimport(api, version, format) {
  const bytes = Buffer.from(await (await api.exported(version, format)).arrayBuffer())
  return api.add(version, await api.stored(`export.${format}`, bytes))
}

describe('a preview', () => {
  test('gives a problem as data, with what there is to choose from, and leaves the upload', async () => {
    const api = await tenant()
    const file = await api.stored(
      'a.xlsx',
      await workbook({
        Notes: [['hi']],
        Cases: [
          ['case', 'rule'],
          ['a', 7],
        ],
      }),
    )
    expect(await api.preview(file)).toMatchObject({ sheets: ['Notes', 'Cases'], problem: { option: 'sheet' } })
    expect(await api.preview({ ...file, sheet: 'Cases' })).toMatchObject({
      columns: ['case', 'rule'],
      inputColumn: null,
      problem: { option: 'input' },
    })
    const chosen = { ...file, sheet: 'Cases', input: 'case', expected: 'rule' }
    expect(await api.preview(chosen)).toMatchObject({ problem: null, items: [{ input: 'a', expected: '7' }] })
    const version = await api.create(chosen)
    expect(pairs(version)).toEqual([['a', '7']])
    expect(await api.preview(csv('case,rule\nb,8'), version.dataset.id)).toMatchObject({ expectedColumn: 'rule' })
  })

  test('reads only the start', async () => {
    const api = await tenant()
    const file = await api.stored('a.jsonl', `${jsonl(echoItems(20_000))}not JSON`)
    expect(await api.preview(file)).toMatchObject({ problem: null, items: echoItems(5) })
    await expect(api.create(file)).rejects.toThrow(/a\.jsonl: Line 20001/)
  })
})

test('hidden rows are counted over the whole sheet, in the preview and on the version', async () => {
  const api = await tenant()
  const rows = [['input'], ...Array.from({ length: 150 }, (_, index) => [`q${index}`])]
  const file = await api.stored('a.xlsx', await withHiddenRows(rows, [2, 140]))
  expect(await api.preview(file)).toMatchObject({ format: 'XLSX', hiddenRows: 2, problem: null })
  const version = await api.create(file)
  expect(version).toMatchObject({ itemCount: 150, hiddenRows: 2 })
  expect((await api.add(version, csv(rows.join('\n')))).id).toBe(version.id)
})

test.each([
  ['header', csv('What is 2 plus 2?,4\nWhat is 3 plus 3?,6'), { header: false, input: '1', expected: 'column2' }, 2],
  ['records', { format: 'JSON', text: JSON.stringify(ARTICLES) }, { records: '$.data[*].paragraphs[*].qas[*]' }, 3],
])('a file that needs `%s` asks for it, and its export comes back', async (option, file, options, itemCount) => {
  const api = await tenant()
  expect(await api.preview(file)).toMatchObject({ problem: { option }, items: [] })
  const version = await api.create({ ...file, ...options })
  expect(version.itemCount).toBe(itemCount)
  expect((await api.add(version, { ...file, ...options, input: undefined, expected: undefined })).id).toBe(version.id)
  expect((await reimport(api, version, 'jsonl')).id).toBe(version.id)
})

test('an earlier mapping is kept over a name that says "expected", until another is named', async () => {
  const api = await tenant()
  const text = 'question,response,expected_answer\nq,logged,right'
  const first = await api.create(csv(text, { expected: 'response' }))
  expect((await reimport(api, first, 'csv')).id).toBe(first.id)
  expect(pairs(await api.add(first, csv(text, { expected: 'expected_answer' })))).toEqual([['q', 'right']])
  expect(pairs(await api.add(first, csv(`${text}er`)))).toEqual([['q', 'righter']])
})

test('Parquet is read in ranges from an upload of many chunks', async () => {
  const api = await tenant()
  const input = Array.from({ length: 40_000 }, () => randomUUID())
  const file = await api.stored('a.parquet', parquet({ input }, { rowGroupSize: 9000 }))
  expect((await api.preview(file)).items[4].input).toBe(input[4])
  const version = await api.create(file)
  expect((await api.add(version, lines(jsonl(input)))).id).toBe(version.id)
})

describe('editing', () => {
  test('makes the version that an import of the same items is', async () => {
    const api = await tenant()
    const first = await api.create(csv('question,answer,city\na,1,\nb,2,Oslo\nc,3,\n'))
    const second = await api.edit(first, {
      remove: [2],
      change: [{ sequence: 3, expected: null, columns: [{ name: 'id', value: '9007199254740993', isJson: true }] }],
      add: [{ input: '[{"n": 1.10}]', inputIsJson: true, expected: '4' }],
    })
    expect([second.number, pairs(second)]).toEqual([
      2,
      [
        ['a', '1'],
        ['c', null],
        ['[{"n":1.10}]', '4'],
      ],
    ])
    const same =
      '{"question":"a","answer":"1"}\n{"question":"c","id":9007199254740993}\n{"question":[{"n":1.10}],"answer":"4"}'
    expect((await api.add(first, lines(same))).id).toBe(second.id)
    expect((await api.edit(second, { change: [{ sequence: 1, input: 'a' }] })).id).toBe(second.id)
    await expect(api.edit(first, { remove: [1] })).rejects.toMatchObject({ code: 'CONFLICT' })
  })

  test('gives a dataset its first expected value', async () => {
    const api = await tenant()
    const edited = await api.edit(await api.create(csv('input\na\nb')), { change: [{ sequence: 2, expected: 'x' }] })
    expect([edited.expectedColumn, pairs(edited)]).toEqual([
      'expected',
      [
        ['a', null],
        ['b', 'x'],
      ],
    ])
  })

  test.each([
    [{ remove: [3] }, /no item 3/],
    [{ remove: [1, 2] }, /at least one item/],
    [{ remove: [1], change: [{ sequence: 1 }] }, /twice/],
    [{ add: [{ expected: 'x' }] }, /position 3 has no value for its input/],
    [{ add: [{ input: '{', inputIsJson: true }] }, /add\[0\]\.input is not valid JSON/],
    [{ add: [{ input: 'x', columns: [{ name: 'expected', value: 'y' }] }] }, /Set it in its own field/],
  ])('refuses %j', async (edit, message) => {
    const api = await tenant()
    await expect(api.edit(await api.create(csv('input,expected\na,1\nb,2')), edit)).rejects.toThrow(message)
  })
})

describe('an export imports back as the same version', () => {
  test.each([
    ['usual names', csv('input,expected,note,blank\n你好 🙂,9007199254740993123,,\n007,,"a,""b""\nc",\n')],
    ['unusual names', csv('case,gold,question,answer\n你好 🙂,1,q,a\n', { input: 'case', expected: 'gold' })],
    ['no input or expected', csv('text,answer\na,b\n', { input: null, expected: null })],
    ['one column', csv('case\n"a;b;c"\n d\n', { input: 'case' })],
  ])('with %s', async (_, file) => {
    const api = await tenant()
    const version = await api.create(file)
    for (const format of ['jsonl', 'csv']) expect(await reimport(api, version, format)).toEqual(version)
  })

  test('with JSON values, which CSV refuses', async () => {
    const api = await tenant()
    const version = await api.create(
      lines('{"input":"a"}\n{"input":{"order":9007199254740993},"n":1.10,"__proto__":"p"}'),
    )
    expect(await reimport(api, version, 'jsonl')).toEqual(version)
    const refusal = await api.exported(version, 'csv')
    expect([refusal.status, await refusal.text()]).toEqual([400, expect.stringMatching(/item 2 has JSON.*JSON Lines/)])
  })

  test.each([
    [{ input: 'a', n: 1 }, /has JSON/],
    [{ input: 'a\rb' }, /carriage return/],
    [{ input: 'a', note: 'b\r' }, /carriage return/],
    [{ input: 'a', note: '' }, /empty text/],
    [{ input: '\u00a0 ' }, /blank row/],
    [{ input: ' input', note: 'note' }, /repeat the header/],
    [{ input: 'a', ' note': 'b' }, /cannot name the column/],
  ])('or CSV refuses %j', async (item, message) => {
    const api = await tenant()
    const version = await api.create(lines(jsonl([item])))
    expect(await (await api.exported(version, 'csv')).text()).toMatch(message)
    expect(await reimport(api, version, 'jsonl')).toEqual(version)
  })

  test('with any text, and none of it is a formula', async () => {
    const api = await tenant()
    const unit = fc.constantFrom(
      '=',
      '+',
      '-',
      '@',
      "'",
      '\u2060',
      '"',
      ',',
      ';',
      '|',
      '\n',
      '\t',
      ' ',
      '\\',
      'a',
      '🙂',
    )
    const text = fc.string({ unit, maxLength: 6 }).filter((value) => value.trim() !== '')
    const items = fc.array(fc.record({ input: text, expected: text, '=note': text }), { minLength: 20, maxLength: 60 })
    const property = fc.asyncProperty(items, async (some) => {
      const version = await api.create(lines(jsonl(some)))
      const cells = parse(await (await api.exported(version, 'csv')).text()).flat()
      expect(cells.filter((cell) => /^\s*[=+\-@]/.test(cell))).toEqual([])
      for (const format of ['jsonl', 'csv']) expect((await reimport(api, version, format)).id).toBe(version.id)
    })
    await fc.assert(property, { numRuns: 10 })
  })
})

test('large items are listed by their start, and whole only in a page that is small enough', async () => {
  const api = await tenant()
  const items = Array.from({ length: 70 }, (_, i) => ({
    input: `${i}`.padEnd(480_000, 'x'),
    note: 'y'.repeat(480_000),
  }))
  const uploaded = await api.stored('a.jsonl', jsonl(items))
  const { activeVersion: version } = await api.run(
    'mutation ($input: CreateDatasetInput!) { createDataset(input: $input) { activeVersion { id dataset { id } } } }',
    { input: { project: api.project, name: 'large', version: uploaded } },
  )
  const page = async (first, fields) =>
    (await api.node(version.id, `... on DatasetVersion { items(first: ${first}) { nodes { ${fields} } } }`)).items.nodes
  expect((await page(500, 'input(maxLength: 3) columns { value(maxLength: 2) }'))[69]).toEqual({
    input: '69x…',
    columns: [{ value: 'yy…' }],
  })
  expect((await page(2, 'input columns { value }'))[1]).toEqual({
    input: items[1].input,
    columns: [{ value: items[1].note }],
  })
  await expect(page(500, 'input')).rejects.toMatchObject({ code: 'TOO_LARGE' })
  expect((await (await api.exported(version, 'jsonl')).text()) === jsonl(items)).toBe(true)
})

test("a job's failures become a dataset, each item once", async () => {
  const api = await tenant()
  const { url } = await mockAgent(({ input }, { response }) =>
    input === 'c' ? void response.writeHead(400).end() : { output: input },
  )
  const dataset = csv('case,gold,city\na,a,\nb,x,Oslo\nc,c,\nd,x,\n', { input: 'case', expected: 'gold' })
  const job = await api.evaluate({ url, dataset, trials: 3, concurrency: 1 })
  const save = async (input, id = job.id) =>
    (
      await api.run(
        `mutation ($id: ID!, $input: SaveFailedRunsInput!) { saveFailedRuns(jobId: $id, input: $input) { activeVersion { ${VERSION} } } }`,
        { id, input },
      )
    ).activeVersion
  const failed = await save({ name: 'failed' })
  expect([failed.inputColumn, pairs(failed)]).toEqual([
    'case',
    [
      ['b', 'x'],
      ['d', 'x'],
    ],
  ])
  expect(failed.items.nodes[0].columns).toEqual([{ name: 'city', value: 'Oslo' }])
  expect(pairs(await save({ name: 'all', includeErrored: true })).map(([input]) => input)).toEqual(['b', 'c', 'd'])
  await expect(save({ name: 'none' }, (await api.evaluate({ url })).id)).rejects.toThrow(/nothing to save/)
})

test('a viewer may export but not edit, and a stranger finds nothing', async () => {
  const api = await tenant()
  const version = await api.create(csv('input\na\nb'))
  const viewer = datasetsOf(await api.key('VIEWER'))
  const stranger = datasetsOf(await (await tenant()).key('OWNER'))
  expect([(await viewer.exported(version, 'csv')).status, (await stranger.exported(version, 'csv')).status]).toEqual([
    200, 404,
  ])
  await expect(viewer.edit(version, { remove: [1] })).rejects.toMatchObject({ code: 'FORBIDDEN' })
  await expect(stranger.edit(version, { remove: [1] })).rejects.toMatchObject({ code: 'NOT_FOUND' })
  await expect(stranger.preview(await api.stored('a.csv', 'input\na'))).rejects.toMatchObject({ code: 'NOT_FOUND' })
})

describe('items with turns, a goal or checks', () => {
  const check = (value) => ({ type: 'CONTAINS', value })
  const ITEMS = [
    { turns: ['=a "b"', { user: 'c\nd', checks: [check('no')] }], city: 'Oslo' },
    { input: 'e', checks: [check('007')] },
    { goal: 'f', expected: 'g' },
  ]
  const read = async (api, { id }) =>
    api.run(`{ node(id: "${id}") { ... on DatasetVersion { inputColumn columns { name }
      roles { turns { name count } goal { name } checks { name } }
      items { nodes { input goal turns { user checks { name yaml } } checks { json } columns { name } } } } } }`)

  test('are given inline, read apart from the other columns, and come back from every export', async () => {
    const api = await tenant()
    const version = await api.create({ items: ITEMS })
    const { items, ...content } = await read(api, version)
    expect(content).toMatchObject({ columns: [{ name: 'city' }], roles: { turns: { name: 'turns', count: 1 } } })
    expect(items.nodes).toMatchObject([
      {
        input: '=a "b" → c\nd',
        turns: [
          { checks: [] },
          { user: 'c\nd', checks: [{ name: 'CONTAINS', yaml: '{ type: CONTAINS, value: "no" }' }] },
        ],
        columns: [{ name: 'city' }],
      },
      { turns: null, checks: [{ json: JSON.stringify(check('007')) }], columns: [] },
      { goal: 'f' },
    ])
    for (const format of ['jsonl', 'csv', 'yaml']) {
      expect(await (await api.exported(version, format)).text()).not.toMatch(/→|Goal:/)
      expect((await reimport(api, version, format)).id, format).toBe(version.id)
    }
    await expect(api.create({ items: ['a', { turns: [{}] }] })).rejects.toThrow('The item at position 2: Turn 1')
  })

  test('keep their columns in a new version whose first item lacks them, and in YAML', async () => {
    const api = await tenant()
    const talk = { dialogue: ['a'], tests: [check('a')] }
    const first = await api.create(lines(jsonl([talk]), { turns: 'dialogue', checks: 'tests' }))
    const second = await api.add(first, lines(jsonl([{ input: 'b' }, talk])))
    expect((await read(api, second)).roles).toMatchObject({ turns: { name: 'dialogue' }, checks: { name: 'tests' } })
    expect((await reimport(api, first, 'yaml')).id).toBe(first.id)
    const named = await api.create(csv('case,gold\na,\nb,1', { input: 'case', expected: 'gold' }))
    expect((await reimport(api, named, 'yaml')).id).toBe(named.id)
    const plain = await api.create(csv('input,goal\na,b'))
    expect(await (await api.exported(plain, 'yaml')).text()).toContain("would be read as the items' goal")
  })

  test('are edited, and a conversation stays the same item when its checks change', async () => {
    const api = await tenant()
    const first = await api.create({ items: [{ turns: ['a', 'b'] }] })
    await expect(api.edit(first, { add: [{ expected: 'x' }] })).rejects.toThrow('has no input, turns or goal')
    await expect(api.edit(first, { change: [{ sequence: 1, goal: 'x' }] })).rejects.toThrow('both turns and a goal')
    await expect(api.edit(first, { add: [{ goal: 'x', checks: '- type: NOPE' }] })).rejects.toThrow('Check 1')
    const second = await api.edit(first, {
      change: [{ sequence: 1, turns: [{ user: 'a' }, { user: 'b', checks: '- { type: CONTAINS, value: b }' }] }],
      add: [{ input: 'c', checks: JSON.stringify([check('c')]) }, { goal: 'd' }],
    })
    const turns = ['a', { user: 'b', checks: [check('b')] }]
    expect((await api.add(first, { items: [{ turns }, { input: 'c', checks: [check('c')] }, { goal: 'd' }] })).id).toBe(
      second.id,
    )
    const diff = await api.run(`{ versionDiff(from: "${first.id}", to: "${second.id}") { items { nodes { kind } } } }`)
    expect(diff.items.nodes.map(({ kind }) => kind)).toEqual(['CHANGED', 'ADDED', 'ADDED'])
    const undone = { change: [{ sequence: 1, turns: [{ user: 'a' }, { user: 'b' }] }], remove: [2, 3] }
    expect((await api.edit(second, undone)).id).toBe(first.id)
  })

  test('are never sent to the agent, under any name', async () => {
    const [api, agent] = [await tenant(), await mockAgent(() => ({ output: 'ok' }))]
    const start = (settings) => api.evaluate({ url: agent.url, dataset: { items: ITEMS }, ...settings })
    await expect(start({ template: '{{input}} {{Goal?}}' })).rejects.toThrow("the items' goal. That is never sent")
    await expect(start({ agent: { body: '{"a":"{{checks[0].value?}}"}' } })).rejects.toThrow("the items' checks")
    await expect(start({ agent: { body: '{"a":"{{turns}}"}' } })).rejects.toThrow("the items' turns")
    const dataset = { items: [{ turns: ['a', 'b'] }, { question: 'c' }] }
    await start({ dataset, agent: { body: '{"said":"{{question}}"}' } })
    expect(agent.requests.map(({ body }) => body.said).sort()).toEqual(['a', 'b', 'c'])
    const deaf = await start({ dataset: { items: [{ turns: ['a'] }] }, agent: { body: '{"said":"hi"}' } })
    expect(JSON.stringify(await api.node(deaf.id, '... on EvaluationJob { gate { notes } }'))).toContain(
      'has no {{input}}',
    )
  })

  test('are kept by saved failures, and corrected by a re-score', async () => {
    const [api, { url }] = [await tenant(), await mockAgent(({ input }) => ({ output: input }))]
    const talk = (said, value) => ({ turns: [{ user: said, checks: [check(value)] }, 'bye'] })
    const items = [talk('a', 'x'), talk('b', 'x'), { input: 'c', checks: [check('c')] }]
    const job = await api.evaluate({ url, dataset: { items } })
    expect(job.summary).toMatchObject({ passed: 1, failed: 2 })
    const saved = await api.run(
      `mutation { saveFailedRuns(jobId: "${job.id}", input: { name: "Hard" }) { activeVersion { ${VERSION} } } }`,
    )
    expect((await api.add(saved.activeVersion, { items: items.slice(0, 2) })).id).toBe(saved.activeVersion.id)
    const dataset = { name: 'cases', version: lines(jsonl([{ talk: talk('b', 'b').turns }]), { turns: 'talk' }) }
    const again = await api.run(
      'mutation ($id: ID!, $dataset: NamedDatasetVersionInput) { rescoreEvaluation(id: $id, dataset: $dataset) { id } }',
      { id: job.id, dataset },
    )
    await api.ended(again.id)
    expect((await api.runs(again.id)).map(({ outcome }) => outcome)).toEqual(['FAILED', 'PASSED', 'PASSED'])
  })
})
