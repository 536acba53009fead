import { parse } from 'csv-parse/sync'
import { chromium } from 'playwright-core'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { findChromium } from '../../scripts/test-programs.ts'
import { unescapeFormula } from '../../src/datasets/formats/formula-guard.ts'
import { useForge } from '../support/forge.ts'
import { mockProvider } from '../support/mock-provider.ts'
import { barrier, echoItems, mockAgent, parseJsonl } from '../support/mock-agent.ts'

const forge = useForge()

let browser, page
beforeAll(async () => {
  browser = await chromium.launch({ executablePath: findChromium() })
  page = await browser.newPage()
})
afterAll(() => browser.close())

async function take(api, id, format) {
  const response = await api.fetch(`/exports/${id}?format=${format}`)
  expect(response.status).toBe(200)
  return response.text()
}

const csvOf = async (api, id) => parse(await take(api, id, 'csv'), { bom: true, columns: true })
const jsonOf = async (api, id) => JSON.parse(await take(api, id, 'json'))

const TAGS = 'html head meta title style body main h1 h2 div p strong dl dt dd table thead tbody tr th td footer'.split(
  ' ',
)

/** As Chromium reads it. Any element that the report does not write itself fails the test. */
async function htmlOf(api, id) {
  const read = await page.evaluate(
    (text) => {
      const document = new DOMParser().parseFromString(text, 'text/html')
      const all = (selector) => [...document.querySelectorAll(selector)]
      const tables = all('h2').map((title) => [
        title.textContent,
        [...title.nextElementSibling.tBodies[0].rows].map((row) => [...row.cells].map((cell) => cell.textContent)),
      ])
      const [title, verdict, footer] = ['h1', '.verdict', 'footer'].map((selector) => all(selector)[0].textContent)
      return {
        title,
        verdict,
        footer,
        tables: Object.fromEntries(tables),
        tags: [...new Set(all('*').map((node) => node.localName))],
      }
    },
    await take(api, id, 'html'),
  )
  expect(TAGS).toEqual(expect.arrayContaining(read.tags))
  return read
}

/** Where each element stands, and its attributes: what Jenkins' junit-10.xsd requires, and only what it allows. */
const JUNIT_RULES = {
  '/testsuites': 'errors failures name tests time',
  'testsuites/testsuite': 'errors failures name skipped tests time',
  'testsuite/testcase': 'classname name time',
  'testcase/failure': 'message type',
  'testcase/error': 'message type',
  'testcase/skipped': 'message',
  'testcase/system-out': '',
}

/** By a strict XML parser. Every count that the file declares must be that of its cases. */
async function junitOf(api, id) {
  const { fault, suites, cases, elements } = await page.evaluate(
    (text) => {
      const document = new DOMParser().parseFromString(text, 'application/xml')
      const tags = Object.entries({ tests: 'testcase', failures: 'failure', errors: 'error', skipped: 'skipped' })
      return {
        fault: document.querySelector('parsererror')?.textContent,
        suites: [...document.querySelectorAll('testsuites, testsuite')].map((suite) => ({
          declared: tags.map(([name]) => Number(suite.getAttribute(name) ?? Number.NaN)),
          counted: tags.map(([, tag]) => suite.querySelectorAll(tag).length),
        })),
        elements: [...document.querySelectorAll('*')].map((node) => ({
          path: `${node.parentElement?.tagName ?? ''}/${node.tagName}`,
          names: node.getAttributeNames().sort().join(' '),
          time: node.getAttribute('time') ?? '0',
        })),
        cases: [...document.querySelectorAll('testcase[classname=runs]')].map((node) => node.textContent),
      }
    },
    await take(api, id, 'junit'),
  )
  expect(fault).toBeUndefined()
  for (const { declared, counted } of suites.slice(1)) expect(declared).toEqual(counted)
  expect(suites[0].declared.slice(0, 3)).toEqual(suites[0].counted.slice(0, 3))
  const breaches = elements.filter(
    ({ path, names, time }) => JUNIT_RULES[path] !== names || !/^\d+(\.\d{3})?$/.test(time),
  )
  expect(breaches).toEqual([])
  return { all: suites[0].counted, runs: suites[2].counted, cases }
}

const checkOf = async (api, baseline, candidate, name = 'Check') =>
  (
    await api.run('mutation ($input: CreateRegressionCheckInput!) { createRegressionCheck(input: $input) { id } }', {
      input: { name, baselineId: baseline.id, candidateId: candidate.id },
    })
  ).id

const benchmarkOf = async (api, jobs, fields = {}) =>
  (
    await api.run('mutation ($input: CreateBenchmarkInput!) { createBenchmark(input: $input) { id } }', {
      input: { project: api.project, name: 'Bake-off', axis: 'AGENT', jobIds: jobs.map(({ id }) => id), ...fields },
    })
  ).id

const HOSTILE = [
  '<script>alert(1)</script></td><img src=x onerror=alert(1)>',
  '=HYPERLINK("http://a.test","x")',
  '@octocat see #12 at https://a.test',
  'a | b \\| `c` **d** [e](http://a.test)\n\n# f',
  '"quoted", ; \t]]> &amp; <!-- 你好 🙂',
  'bell\u0007 escape\u001b[31m \uffff',
  'nul\0byte',
  '+1-2',
]
const STORED = HOSTILE.map((text) => text.replace('\0', '␀'))
const IN_MARKUP = STORED.map((text) => text.replace(/(?![\t\n])[\p{Cc}\uffff]/gu, '\ufffd'))
const NAME = '=<b>@x</b> | `y`'

describe("users' text stays text", () => {
  async function hostileJobs() {
    const team = await forge.tenant()
    const items = HOSTILE.map((text, n) => ({ input: text, expected: `right ${n}`, [NAME]: text }))
    const metrics = [{ type: 'EXACT_MATCH', label: NAME }]
    const good = await mockAgent(({ input }) => ({ output: `right ${STORED.indexOf(input)}` }))
    const bad = await mockAgent(({ input }) => ({ output: HOSTILE[STORED.indexOf(input)] }))
    const baseline = await team.evaluate({ url: good.url, name: NAME, items, metrics })
    const job = await team.evaluate({ url: bad.url, name: NAME, items, metrics, gate: { baseline: baseline.id } })
    return { team, baseline, job }
  }

  test('in every format of a job', async () => {
    const { team, job, baseline } = await hostileJobs()
    expect(parseJsonl(await take(team, job.id, 'jsonl')).map(({ output }) => output)).toEqual(STORED)

    const json = await jsonOf(team, job.id)
    expect(json.runs.map(({ input }) => input)).toEqual(STORED)
    expect(json.job).toMatchObject({ gate: { outcome: 'FAIL' }, comparison: { verdict: 'REGRESSED', regressed: 8 } })

    const rows = await csvOf(team, job.id)
    for (const column of ['input', 'output', `column: ${NAME}`])
      expect(rows.map((row) => unescapeFormula(row[column]))).toEqual(STORED)
    expect([...Object.keys(rows[0]), ...rows.flatMap(Object.values)].filter((cell) => /^[-=+@]/.test(cell))).toEqual([])

    const html = await htmlOf(team, job.id)
    expect(html.title).toBe(`${NAME} v2 on cases v1`)
    expect(html.verdict).toMatch(/^FAIL The pass rate fell/)
    expect(html.tables.Runs.map((cells) => cells.slice(0, 5))).toEqual(
      IN_MARKUP.map((text, n) => [String(n + 1), 'FAILED', text, `right ${n}`, text]),
    )
    expect(html.tables['Regressed items']).toHaveLength(8)

    const { cases } = await junitOf(team, job.id)
    expect(cases).toEqual(IN_MARKUP.map((text, n) => `Input: ${text}\nExpected: right ${n}\nOutput: ${text}`))

    const markdown = await take(team, job.id, 'markdown')
    const table = markdown
      .split('#### Regressed items')[1]
      .replace(/\\./g, '')
      .split('\n')
      .filter((line) => line.startsWith('|'))
    expect(table.map((line) => line.split('|').length)).toEqual(Array(10).fill(7))
    const [body, link] = markdown.split('[Open in Forge]')
    expect(body.replace(/\\./g, '')).not.toMatch(/[<`[]|@\w|#\d|:\/\/|(?!\n)\p{Cc}/u)
    expect(link).toContain(`/open/${job.id}?against=${baseline.id}`)
  })

  test('in every format of a regression check', async () => {
    const { team, job, baseline } = await hostileJobs()
    const id = await checkOf(team, baseline, job, NAME)
    const json = await jsonOf(team, id)
    expect(json).toMatchObject({ id, name: NAME, gate: { outcome: 'FAIL' }, comparison: { compared: 8, delta: -1 } })
    expect(json.items.map(({ candidate }) => candidate.output)).toEqual(STORED)
    expect(json.items[0]).toMatchObject({
      kind: 'REGRESSED',
      baseline: {
        sequence: 1,
        input: STORED[0],
        outcome: 'PASSED',
        passed: 1,
        results: [{ metric: NAME, passed: true }],
      },
      candidate: { runId: (await team.runs(job.id))[0].id, failed: 1 },
    })
    expect((await csvOf(team, id)).map((row) => unescapeFormula(row['candidate: output']))).toEqual(STORED)
    const html = await htmlOf(team, id)
    expect(html.title).toBe(NAME)
    expect(html.tables.Items).toEqual(
      IN_MARKUP.map((text, n) => ['REGRESSED', String(n + 1), text, `right ${n}`, `right ${n}`, text]),
    )
  })

  test('in every format of a benchmark', async () => {
    const { team, job, baseline } = await hostileJobs()
    const id = await benchmarkOf(team, [job, baseline], { name: NAME, description: HOSTILE[0], axis: 'VERSION' })
    const ranks = [
      ['1', `${NAME} v1`],
      ['2', `${NAME} v2`],
    ]
    expect((await jsonOf(team, id)).entries.map(({ rank, label }) => [String(rank), label])).toEqual(ranks)
    const rows = await csvOf(team, id)
    expect(rows.map(({ rank, label }) => [rank, unescapeFormula(label)])).toEqual(ranks)
    expect(rows[0].label).toMatch(/^'/)
    const html = await htmlOf(team, id)
    expect(html.tables.Leaderboard.map((cells) => cells.slice(0, 2))).toEqual(ranks)
    expect(html.verdict).toContain(HOSTILE[0])
  })
})

describe('JUnit', () => {
  /** Of ten items, two fail, one errors and one is unscored. */
  async function mixedJob(team, gate) {
    const agent = await mockAgent(({ input }, { response }) =>
      input === 'item-0' ? void response.writeHead(400).end('<no>\u0001') : { output: input },
    )
    const scorer = await mockAgent(({ input }) => (input === 'item-1' ? {} : { score: /[23]/.test(input) ? 0 : 1 }))
    return team.evaluate({ url: agent.url, items: echoItems(10), metrics: [{ type: 'CUSTOM', url: scorer.url }], gate })
  }

  test.each([
    [0.5, 'PASS', [11, 0, 0, 4]],
    [0.65, 'UNDECIDED', [11, 2, 2, 1]],
    [0.9, 'FAIL', [11, 3, 1, 1]],
  ])(
    'under a floor of %d the gate says %s, and the file is red only if that is',
    async (minPassRate, outcome, counts) => {
      const team = await forge.tenant()
      const job = await mixedJob(team, { minPassRate })
      expect(job.gate.outcome).toBe(outcome)
      expect((await junitOf(team, job.id)).all).toEqual(counts)
      const markdown = await take(team, job.id, 'markdown')
      expect(markdown).toMatch(new RegExp(`^### \\S+ ${outcome}: bot v1`))
      expect(markdown).toContain('6 passed, 2 failed, 1 errored, 1 unscored')
    },
  )

  test('is red when the gate fails although every run passed', async () => {
    const [team, { url }] = [await forge.tenant(), await mockAgent()]
    const job = await team.evaluate({ url, gate: { maxP95LatencyMs: 0 } })
    expect(await junitOf(team, job.id)).toMatchObject({ all: [7, 1, 0, 0], runs: [5, 0, 0, 0] })
  })

  test('lists no run until the job has ended, while the other formats give what there is', async () => {
    const [team, { opened }] = [await forge.tenant(), barrier()]
    const { url } = await mockAgent(({ input }) => (input === 'item-4' ? opened : { output: input }))
    const { id } = await team.start({ url })
    await expect.poll(async () => (await team.job(id)).progress.finished).toBe(4)
    expect((await junitOf(team, id)).all).toEqual([1, 0, 1, 0])
    expect((await htmlOf(team, id)).tables.Runs).toHaveLength(4)
    expect((await jsonOf(team, id)).job.gate.outcome).toBe('UNDECIDED')
    await team.act('cancelEvaluation', id)
    expect((await junitOf(team, id)).all).toEqual([5, 0, 1, 0])
  })
})

test('HTML and Markdown give tokens and judge cost, and say where they are unknown', async () => {
  const [team, { url }] = [await forge.tenant(), await mockProvider({ chat: () => '{"score":1}' })]
  const judgedBy = (name, prices, agent) =>
    team.evaluate({
      ...agent,
      items: echoItems(2),
      providers: [{ name, type: 'CUSTOM', url, model: 'wise', prices }],
      metrics: [{ type: 'LLM_JUDGE', provider: name, rubric: 'It is right.' }],
    })
  const known = await judgedBy('paid', { input: 10_000, output: 10_000 }, { agent: { provider: 'paid' } })
  const unknown = await judgedBy('unpriced', undefined, { url: (await mockAgent()).url })
  for (const format of ['html', 'markdown']) {
    const words = async ({ id }) => (await take(team, id, format)).replace(/(<[^>]*>|[\s*:|\\])+/g, ' ')
    expect(await words(known)).toMatch(/Tokens 20 in and 10 out, in 2 runs .*Judge cost \$0\.30/)
    expect(await words(unknown)).toMatch(/Tokens Unknown .*Judge cost Unknown/)
  }
  const { tables } = await htmlOf(team, await benchmarkOf(team, [known, unknown]))
  expect(tables.Usage.map(([, ...usage]) => usage).sort()).toEqual([
    ['20 in and 10 out, in 2 runs', '$0.30'],
    ['Unknown', 'Unknown'],
  ])
})

test('no format has a row cap, and Markdown says what it leaves out', async () => {
  const team = await forge.tenant()
  const items = echoItems(2400)
  const [good, bad] = [
    await mockAgent(),
    await mockAgent(({ input }) => ({ output: input.endsWith('7') ? 'no' : input })),
  ]
  const baseline = await team.evaluate({ url: good.url, items, concurrency: 64 })
  const job = await team.evaluate({ url: bad.url, items, trials: 3, concurrency: 64 })
  const places = items.flatMap((_, n) => [1, 2, 3].map((trial) => `${n + 1}.${trial}`))
  expect((await csvOf(team, job.id)).map(({ sequence, trial }) => `${sequence}.${trial}`)).toEqual(places)
  expect((await htmlOf(team, job.id)).tables.Runs.map(([place]) => place)).toEqual(places)
  expect((await jsonOf(team, job.id)).runs).toHaveLength(7200)
  expect((await junitOf(team, job.id)).runs).toEqual([7200, 720, 0, 0])
  expect(await take(team, job.id, 'markdown')).toContain('The first 20 of 720.')

  const check = await checkOf(team, baseline, job)
  const rows = await csvOf(team, check)
  expect(rows.map(({ kind }) => kind)).toEqual([...Array(240).fill('REGRESSED'), ...Array(2160).fill('UNCHANGED')])
  expect(new Set(rows.map(({ input }) => input)).size).toBe(2400)
  expect((await jsonOf(team, check)).items).toHaveLength(2400)
  expect((await htmlOf(team, check)).tables.Items).toHaveLength(2400)
}, 120_000)

test('a check lists the items that only one job has, and of several trials the one that shows the change', async () => {
  const team = await forge.tenant()
  let calls = 0
  const good = await mockAgent()
  const flaky = await mockAgent(({ input }) => ({ output: input === 'item-1' && ++calls === 2 ? 'no' : input }))
  const baseline = await team.evaluate({ url: good.url, items: echoItems(3) })
  const job = await team.evaluate({ url: flaky.url, items: echoItems(4).slice(1), trials: 3 })
  const rows = await csvOf(team, await checkOf(team, baseline, job))
  expect(
    rows.map((row) => [
      row.kind,
      row.input,
      row['baseline: output'],
      row['candidate: output'],
      row['candidate: passed'],
    ]),
  ).toEqual([
    ['REGRESSED', 'item-1', 'item-1', 'no', '2'],
    ['UNCHANGED', 'item-2', 'item-2', 'item-2', '3'],
    ['ADDED', 'item-3', '', 'item-3', '3'],
    ['REMOVED', 'item-0', 'item-0', '', ''],
  ])
})

test('outputs of 3 MB come whole, except in JUnit and Markdown', async () => {
  const team = await forge.tenant()
  const long = `${'x'.repeat(3_000_000)}🙂`
  const { url } = await mockAgent(({ input }) => ({ output: input === 'item-2' ? input : long }))
  const job = await team.evaluate({ url, concurrency: 2 })
  const check = await checkOf(team, job, job)
  const lengths = (texts) => texts.map(({ length }) => length)
  const expected = lengths([long, long, 'item-2', long, long])
  expect(lengths((await csvOf(team, job.id)).map(({ output }) => output))).toEqual(expected)
  expect(lengths((await jsonOf(team, job.id)).runs.map(({ output }) => output))).toEqual(expected)
  const inOrder = (await jsonOf(team, check)).items.toSorted((a, b) => a.baseline.sequence - b.baseline.sequence)
  expect(lengths(inOrder.map(({ baseline }) => baseline.output))).toEqual(expected)
  for (const [id, format, times] of [
    [job.id, 'html', 4],
    [check, 'html', 8],
    [check, 'csv', 8],
  ])
    expect((await take(team, id, format)).split('x🙂')).toHaveLength(times + 1)
  for (const format of ['junit', 'markdown']) expect((await take(team, job.id, format)).length).toBeLessThan(20_000)
})

describe('the record', () => {
  const RECORDS = `query ($id: ID!, $after: String) { project(id: $id) { reports(first: 2, after: $after) {
    totalCount pageInfo { endCursor } nodes { id title subjectId subjectState format createdBy { id } } } } }`
  const recordsOf = async (api, after?) => (await api.run(RECORDS, { id: api.project, after })).reports

  test('says who took what, outlives its subject, and is not made for a refusal', async () => {
    const [team, { url }] = [await forge.tenant(), await mockAgent()]
    const [person, key] = [await team.member('VIEWER'), await team.key('VIEWER')]
    const job = await team.evaluate({ url })
    const benchmark = await benchmarkOf(team, [job])
    const statusOf = async (api, path, method = 'GET') => (await api.fetch(`/exports/${path}`, { method })).status
    expect(await statusOf(key, `${benchmark}?format=jsonl`)).toBe(400)
    expect(await statusOf(key, `${job.id}?format=constructor`)).toBe(400)
    expect(await statusOf(key, 'benchmark:nonsense')).toBe(404)
    expect(await statusOf(await (await forge.tenant()).key('ADMIN'), benchmark)).toBe(404)
    expect(await statusOf(forge.as(), benchmark)).toBe(401)
    expect(await statusOf(key, job.id, 'HEAD')).toBe(200)
    expect((await recordsOf(team)).totalCount).toBe(0)

    await take(key, job.id, 'junit')
    expect((await htmlOf(person, job.id)).footer).toContain('by Tester')
    await take(key, benchmark, 'csv')
    await team.act('deleteBenchmark', benchmark)
    const first = await recordsOf(person)
    expect(first).toMatchObject({
      totalCount: 3,
      nodes: [
        {
          title: 'Bake-off',
          subjectId: benchmark,
          subjectState: 'DELETED',
          format: 'csv',
          createdBy: { id: key.keyId },
        },
        {
          title: 'bot v1 on cases v1',
          subjectId: job.id,
          subjectState: 'PRESENT',
          format: 'html',
          createdBy: { id: person.userId },
        },
      ],
    })
    expect((await recordsOf(person, first.pageInfo.endCursor)).nodes).toMatchObject([{ format: 'junit' }])
    await team.run(`mutation { erase(id: "${job.id}") }`)
    expect((await recordsOf(person)).nodes[1].subjectState).toBe('ERASED')
  })

  test('is hidden with a private agent, as its subject is', async () => {
    const [team, { url }] = [await forge.tenant(), await mockAgent()]
    const [owner, colleague] = [await team.member('MEMBER'), await team.member('MEMBER')]
    const [open, secret] = [await team.evaluate({ url }), await owner.evaluate({ url, name: 'secret' })]
    const gated = await owner.evaluate({ url, gate: { baseline: secret.id } })
    await owner.act('updateAgent', secret.agent.id, 'input: { revision: 1, visibility: PRIVATE }')
    for (const id of [secret.id, await checkOf(owner, open, secret), await checkOf(owner, secret, open)]) {
      await take(owner, id, 'html')
      expect((await colleague.fetch(`/exports/${id}`)).status).toBe(404)
    }
    const own = await recordsOf(owner)
    expect([own.totalCount, (await recordsOf(colleague)).totalCount]).toEqual([3, 0])
    expect(await colleague.node(own.nodes[0].id)).toBeNull()
    for (const format of ['json', 'html', 'markdown', 'junit'])
      expect(await take(colleague, gated.id, format)).not.toContain('secret')
  })

  test.each(['baseline', 'candidate'])("of a check is hidden once its %s's agent turns private", async (side) => {
    const [team, { url }] = [await forge.tenant(), await mockAgent()]
    const [owner, colleague] = [await team.member('MEMBER'), await team.member('MEMBER')]
    // An administrator's job approves the agent's address.
    await team.evaluate({ url })
    const jobs = {
      baseline: await owner.evaluate({ url, name: 'old' }),
      candidate: await owner.evaluate({ url, name: 'new' }),
    }
    await take(owner, await checkOf(owner, jobs.baseline, jobs.candidate, 'Merger'), 'html')
    const [{ id }] = (await recordsOf(owner)).nodes
    const SEARCH = 'query ($id: ID!) { project(id: $id) { search(text: "merger", kinds: [REPORT]) { totalCount } } }'
    const seenBy = async (api) => ({
      listed: (await recordsOf(api)).totalCount,
      found: (await api.run(SEARCH, { id: api.project })).search.totalCount,
      opens: (await api.node(id)) !== null,
    })
    expect(await seenBy(colleague)).toEqual({ listed: 1, found: 1, opens: true })
    await owner.act('updateAgent', jobs[side].agent.id, 'input: { revision: 1, visibility: PRIVATE }')
    expect(await seenBy(colleague)).toEqual({ listed: 0, found: 0, opens: false })
    expect(await seenBy(owner)).toEqual({ listed: 1, found: 1, opens: true })
  })
})
