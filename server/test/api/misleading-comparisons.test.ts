import fs from 'node:fs'
import { describe, expect, test } from 'vitest'
import { packageFile } from '../../src/platform/package-root.ts'
import { builds, compare, comparisonOf, exportOf, numberOf, range } from '../support/builds.ts'
import { useForge } from '../support/forge.ts'
import { echoItems, jsonl, mockAgent } from '../support/mock-agent.ts'
import { mockProvider } from '../support/mock-provider.ts'
import { trials } from '../support/tallies.ts'

const forge = useForge()

const KINDS = 'items(first: 100) { nodes { kind } }'
const kindsIn = ({ items }) => [...new Set(items.nodes.map(({ kind }) => kind))]
const uploaded = async (team, text) => (await team.upload('baseline.json', text)).id
const rowOf = ({ id }) => ({ where: { id: id.slice('evaluation:'.length) } })

describe('edited items', () => {
  const items = echoItems(20).map((item, id) => ({ id, ...item, context: 'a', tag: 'a' }))
  const editing = (edit) => items.map((item) => (item.id < 8 ? { ...item, ...edit } : item))
  const body = JSON.stringify({ input: '{{input}}', more: '{{context}}' })
  const FIELDS = `compared edited regressed ${KINDS}`

  test.for([
    ['the input', { input: 'item-99' }, {}, 8],
    ['a column of the prompt', { context: 'b' }, { template: '{{input}} {{ Context }}' }, 8],
    ['a column of the body', { context: 'b' }, { agent: { body } }, 8],
    ['a column of a metric', { context: 'b' }, { metrics: [{ type: 'CONTAINS', value: '{{context}}' }] }, 8],
    ['a column that nothing reads', { tag: 'b', note: 'new' }, { agent: { body } }, 0],
  ])('an edit to %s, against a job and against its file', async ([, edit, settings, edited]) => {
    const { team, run } = await builds(forge)
    const before = await run({ items, ...settings })
    const file = await uploaded(team, await exportOf(team, before))
    for (const baseline of [before.id, file]) {
      const after = await run({ items: editing(edit).toReversed(), ...settings, gate: { baseline } })
      const comparison = await comparisonOf(team, after, FIELDS)
      expect(comparison).toMatchObject({ compared: 20 - edited, edited, regressed: 0 })
      expect(kindsIn(comparison)).toEqual(edited ? ['UNCHANGED', 'EDITED'] : ['UNCHANGED'])
      expect(after.gate.outcome).toBe('PASS')
    }
  })

  test('JSON that a file has in another form is no edit', async () => {
    const { team, run } = await builds(forge)
    const text = (tag) => `{"id":1,"input":{"b":1.0,"a":2},"context":{"z":2.50,"y":1},"tag":"${tag}"}`
    const settings = { agent: { body }, answer: () => ({ output: 'x' }), metrics: [{ type: 'NON_EMPTY' }] }
    const before = await run({ dataset: { format: 'JSONL', text: text('a') }, ...settings })
    const baseline = await uploaded(team, JSON.stringify(JSON.parse(await exportOf(team, before))))
    const after = await run({ dataset: { format: 'JSONL', text: text('b') }, ...settings, gate: { baseline } })
    expect(await comparisonOf(team, after, 'compared edited')).toEqual({ compared: 1, edited: 0 })
  })

  test("the upgrade pins the variables of an older job's prompt", async () => {
    const job = await (
      await builds(forge)
    ).run({ items, template: '{{input}} {{ context }} {{tag? }} \\{{id}} {{"a": 1}}' })
    const { prisma } = forge.server.services
    const { promptVariables, ...pins } = (await prisma.evaluationJob.findUnique(rowOf(job))).pins
    await prisma.evaluationJob.update({ ...rowOf(job), data: { pins } })
    const migration = packageFile('prisma', 'migrations', '20270110000000_comparisons_and_spend', 'migration.sql')
    await prisma.$executeRawUnsafe(/UPDATE "EvaluationJob"[^;]+/.exec(fs.readFileSync(migration, 'utf8'))[0])
    const upgraded = (await prisma.evaluationJob.findUnique(rowOf(job))).pins.promptVariables
    expect([promptVariables.toSorted(), upgraded.toSorted()]).toEqual([
      ['context', 'input', 'tag'],
      ['context', 'input', 'tag'],
    ])
  })

  test('a summary from before they were set apart opens, and lists what it counted', async () => {
    const { team, run } = await builds(forge)
    const before = await run({ items })
    const after = await run({ items: editing({ input: 'item-99' }), gate: { baseline: before.id } })
    const jobs = forge.server.services.prisma.evaluationJob
    const { summary } = await jobs.findUnique(rowOf(after))
    const cells = [
      { before: trials('P'), after: trials('P'), items: 12 },
      { before: trials('P'), after: trials('F'), items: 8 },
    ]
    const paired = { mismatch: null, apart: {}, cells, metrics: [], measures: summary.paired.measures }
    await jobs.update({ ...rowOf(after), data: { summary: { ...summary, paired } } })
    const comparison = await comparisonOf(team, after, `${FIELDS} regradedOnly`)
    expect(comparison).toMatchObject({ regressed: 8, edited: 0, regradedOnly: null })
    expect(comparison.items.nodes).toHaveLength(20)
  })
})

test.for([
  [1, {}, 'UNDECIDED'],
  [9, {}, 'UNDECIDED'],
  [10, {}, 'PASS'],
  [1, { minPassRate: 0.9 }, 'PASS'],
])('a baseline with %i of 20 items, and %j, gives %s', async ([shared, floor, outcome]) => {
  const { run } = await builds(forge)
  const before = await run({ items: echoItems(shared) })
  const { gate } = await run({ gate: { baseline: before.id, ...floor } })
  expect(gate.outcome).toBe(outcome)
  expect(/^Only \d+ of the candidate's 20 items.*Run the build/.test(gate.reasons[0])).toBe(outcome === 'UNDECIDED')
})

describe('an amount beyond its tolerance', () => {
  const costing = (cost) => ({ answer: ({ input }) => ({ output: input, usage: { cost: cost(numberOf(input)) } }) })

  test.for([
    [60, 3],
    [5, 5],
  ])('never passes: of %i items, %i cost 200 times as much', async ([size, dear]) => {
    const { run } = await builds(forge)
    const items = echoItems(size)
    const before = await run({ items, ...costing(() => 0.001) })
    const gate = { baseline: before.id, costTolerance: 0.2 }
    const after = await run({ items, ...costing((n) => (n < dear ? 0.2 : 0.001)), gate })
    expect([after.gate.outcome, after.gate.reasons[0]]).toEqual([
      'UNDECIDED',
      expect.stringMatching(/^Cost.*cannot pass/),
    ])
  })

  test('fails even when the metrics differ', async () => {
    const { run } = await builds(forge)
    const before = await run(costing(() => 0.001))
    const gate = { baseline: before.id, costTolerance: 0.2 }
    const after = await run({ ...costing(() => 0.1), metrics: [{ type: 'NON_EMPTY' }], gate })
    expect([after.gate.outcome, after.gate.reasons[0]]).toEqual(['FAIL', expect.stringMatching(/^Cost.*beyond/)])
  })
})

describe('the grader', () => {
  const FIELDS = `verdict headline regressed incomparable regradedOnly graderMoved metrics { verdict regressed } ${KINDS}`

  async function scored() {
    const scorer = await mockAgent(() => ({ score: 1 }))
    const failing = (isFailed) => (scorer.answer = ({ output }) => ({ score: isFailed(output) ? 0 : 1 }))
    return { ...(await builds(forge)), failing, metrics: [{ type: 'CUSTOM', url: scorer.url }] }
  }

  test.for([1, 2])('moved if identical outputs get other grades, with %i trials', async (trials) => {
    const { team, run, failing, metrics } = await scored()
    const before = await run({ metrics })
    failing((output) => numberOf(output) < 12)
    for (const baseline of [before.id, await uploaded(team, await exportOf(team, before))]) {
      const after = await run({ metrics, trials, gate: { baseline } })
      const comparison = await comparisonOf(team, after, FIELDS)
      expect(comparison).toMatchObject({
        verdict: 'NOT_COMPARABLE',
        headline: expect.stringMatching(/^The grader moved: 12 items got the same answer/),
        regressed: 0,
        incomparable: 12,
        regradedOnly: 12,
        graderMoved: true,
        metrics: [{ verdict: 'NOT_COMPARABLE', regressed: 0 }],
      })
      expect([after.gate.outcome, kindsIn(comparison)]).toEqual(['UNDECIDED', ['INCOMPARABLE', 'UNCHANGED']])
    }
  })

  test('does not excuse a drop that stands without it', async () => {
    const { team, run, failing, metrics } = await scored()
    const before = await run({ metrics })
    failing((output) => output.startsWith('not') || numberOf(output) === 19)
    expect(await compare(team, before, await run({ metrics, wrong: range(0, 10) }), FIELDS)).toMatchObject({
      verdict: 'REGRESSED',
      headline: expect.stringContaining('The grader moved too: 1 item'),
      regradedOnly: 1,
    })
  })

  test('has not moved where a ceiling or a tool call made the difference', async () => {
    const { team, run } = await builds(forge)
    const metrics = [
      { type: 'COST', threshold: 0.01 },
      { type: 'TOOL_CALL_MATCH', tools: ['find'] },
    ]
    const calling = (name, cost) =>
      run({
        metrics,
        answer: ({ input }) => ({ output: input, tool_calls: [{ name, arguments: {} }], usage: { cost } }),
      })
    const before = await calling('find', 0.001)
    for (const after of [await calling('find', 1), await calling('other', 0.001)])
      expect(await compare(team, before, after, FIELDS)).toMatchObject({ regressed: 20, regradedOnly: 0 })
  })

  test("is another one once a scorer's version changes", async () => {
    const { team, run, metrics } = await scored()
    const [before, after] = [await run({ metrics }), await run({ metrics: [{ ...metrics[0], version: '2' }] })]
    expect((await compare(team, before, after, FIELDS)).headline).toMatch(/^The jobs have different metrics/)
  })
})

test('with different metrics no item has regressed, and the shared ones are compared', async () => {
  const { team, run } = await builds(forge)
  const before = await run()
  const written = [{ type: 'EXACT_MATCH' }, { type: 'NON_EMPTY' }]
  expect((await compare(team, before, await run({ metrics: written }))).verdict).toBe('NO_CHANGE_DETECTED')
  const after = await run({ wrong: range(0, 9), metrics: [...written, { type: 'LENGTH', max: 100 }] })
  const comparison = await compare(team, before, after, `regressed incomparable metrics { label regressed } ${KINDS}`)
  expect(comparison).toMatchObject({ regressed: 0, incomparable: 9, metrics: [{ regressed: 9 }, { regressed: 0 }] })
  expect(kindsIn(comparison)).toEqual(['INCOMPARABLE', 'UNCHANGED'])
  expect(kindsIn(await compare(team, before, after, KINDS.replace('first', 'metric: "EXACT_MATCH", first')))).toContain(
    'REGRESSED',
  )
})

describe('a leaderboard', () => {
  async function ranked(team, jobs, rankBy = 'PASS_RATE') {
    const input = { project: team.project, name: 'Builds', axis: 'VERSION', rankBy, jobIds: jobs.map(({ id }) => id) }
    const { id, leaderboard } = await team.run(
      `mutation ($input: CreateBenchmarkInput!) { createBenchmark(input: $input) {
        id leaderboard { entries { job { id } rank unranked isOnCostFrontier } } } }`,
      { input },
    )
    return { id, entries: leaderboard.entries }
  }

  test('gives the first rank to every entry that cannot be told from the leader', async () => {
    const { team, run } = await builds(forge)
    const jobs = []
    for (const wrong of [range(0, 10), range(0, 16), range(20, 37)])
      jobs.push(await run({ items: echoItems(60), wrong }))
    const { entries } = await ranked(team, jobs)
    expect(entries.map(({ job, rank }) => [job.id, rank])).toEqual([
      [jobs[0].id, 1],
      [jobs[2].id, 1],
      [jobs[1].id, 3],
    ])
  })

  test('leaves out a build whose calls mostly errored, and is exported by the ranking asked for', async () => {
    const { team, run } = await builds(forge)
    const jobs = [await run({ usage: { cost: 1 } }), await run({ usage: { cost: 0.01 }, broken: range(8, 20) })]
    const { id, entries } = await ranked(team, jobs, 'COST')
    expect(entries).toMatchObject([
      { job: { id: jobs[0].id }, rank: 1 },
      { rank: null, unranked: 'Most of its calls errored: 12 of 20.', isOnCostFrontier: false },
    ])
    expect(JSON.parse(await exportOf(team, { id }, 'json&rankBy=latency')).rankBy).toBe('LATENCY')
    expect(await exportOf(team, { id }, 'json&rankBy=size')).toContain('rankBy must be one of')
    expect(await exportOf(team, jobs[0], 'json&rankBy=COST')).toContain('Only a benchmark')
  })

  test('of models is refused if they would never be sent', async () => {
    const { team, run } = await builds(forge)
    async function start(agent) {
      const job = await run({ agent })
      const { agentVersion, datasetVersion } = await team.node(
        job.id,
        '... on EvaluationJob { agentVersion { id } datasetVersion { id } }',
      )
      return team.run('mutation ($input: StartBenchmarkInput!) { startBenchmark(input: $input) { jobCount } }', {
        input: {
          name: 'Models',
          agentVersionIds: [agentVersion.id],
          datasetVersionIds: [datasetVersion.id],
          models: ['a', 'b'],
        },
      })
    }
    await expect(start({})).rejects.toThrow(/models would never be sent.*bot v1 has no \{\{model\}\}/)
    expect(await start({ model: 'a', body: '{"input":"{{input}}","model":"{{model}}"}' })).toEqual({ jobCount: 2 })
  })
})

test('what a job spent stays on the day that it stopped, however often it is resumed', async () => {
  const { team, run } = await builds(forge)
  const job = await run({ items: echoItems(10), usage: { cost: 1 }, concurrency: 1, maxCostUsd: 3 })
  const jobs = forge.server.services.prisma.evaluationJob
  const spent = []
  for (const [daysAgo, maxCostUsd] of [
    [2, 7],
    [1, 100],
  ]) {
    const stopped = await jobs.update({
      ...rowOf(job),
      data: { completedAt: new Date(Date.now() - daysAgo * 86_400_000) },
    })
    spent.push(stopped.spentUsd.toNumber())
    await team.run(`mutation { resumeEvaluation(id: "${job.id}", maxCostUsd: ${maxCostUsd}) { id } }`)
    await team.ended(job.id)
  }
  const read = async (days) =>
    (
      await team.run(
        `{ project(id: "${team.project}") { analytics(days: ${days}) { days { jobs spentUsd costUsd runsWithCost } } } }`,
      )
    ).analytics.days
  const days = [spent[0], spent[1] - spent[0], 10 - spent[1]].map((usd, day) => ({
    jobs: day === 2 ? 1 : 0,
    spentUsd: usd,
    costUsd: usd,
    runsWithCost: usd,
  }))
  expect(await read(3)).toEqual(days)
  expect(await read(1)).toEqual(days.slice(2))
})

describe('a re-score with corrected expected values', () => {
  const right = echoItems(4).map((item, id) => ({ id, ...item, context: 'a' }))
  const RESCORE = `mutation ($id: ID!, $dataset: NamedDatasetVersionInput) { rescoreEvaluation(id: $id, dataset: $dataset) { id } }`

  async function rescored(corrected) {
    const { team, run, agent } = await builds(forge)
    const body = JSON.stringify({ input: '{{input}}', more: '{{context}}' })
    const { id } = await run({ items: right.map((item) => ({ ...item, expected: 'typo' })), agent: { body } })
    const dataset = { name: 'cases', version: { format: 'JSONL', text: jsonl(corrected) } }
    const job = await team.ended((await team.run(RESCORE, { id, dataset })).id)
    expect(agent.requests).toHaveLength(4)
    const { runs, datasetVersion } = await team.node(
      job.id,
      '... on EvaluationJob { runs { nodes { outcome } } datasetVersion { number dataset { activeVersion { number } } } }',
    )
    const versions = [datasetVersion.number, datasetVersion.dataset.activeVersion.number]
    return {
      outcomes: runs.nodes.map(({ outcome }) => outcome[0]).join(''),
      said: job.gate.reasons.join(' '),
      versions,
    }
  }

  test('uses them', async () => {
    expect(await rescored(right)).toEqual({
      outcomes: 'PPPP',
      said: expect.stringContaining('values of 4 items'),
      versions: [2, 2],
    })
  })

  test('uses them only where the request is unchanged, in any order', async () => {
    const edited = [
      { ...right[0], id: 9 },
      right[3],
      { ...right[2], context: 'b' },
      { ...right[1], input: 'other' },
      right[0],
    ]
    expect(await rescored(edited)).toEqual({
      outcomes: 'PFFP',
      said: expect.stringMatching(/values of 2 items.*other 2/),
      versions: [3, 2],
    })
  })
})

test('while a judge is down, the gate names it and the reports give the range of the rate', async () => {
  const { team, run } = await builds(forge)
  const { url } = await mockProvider({ key: 'another-key' })
  const job = await run({
    items: echoItems(12),
    wrong: range(0, 4),
    providers: [{ name: 'judge', type: 'OPENAI', url, apiKey: 'key-0123456789', model: 'grader' }],
    metrics: [{ type: 'EXACT_MATCH' }, { type: 'LLM_JUDGE', label: 'tone', provider: 'judge', rubric: 'Is kind' }],
    gate: { minPassRate: 0.9 },
  })
  expect(job.gate.reasons[0]).toMatch(
    /^The pass rate is between 0% and 66.7%.*The judge "tone" gave no grade for 12 runs/,
  )
  expect((await team.node(job.id, '... on EvaluationJob { summary { passRateRange { low high } } }')).summary).toEqual({
    passRateRange: { low: 0, high: expect.closeTo(2 / 3) },
  })
  for (const format of ['html', 'markdown'])
    expect(await exportOf(team, job, format)).toMatch(/between 0% and 66\\?.7%, with 8 unscored/)
})
