import { expect, test } from 'vitest'
import { datasetContent } from '../../src/datasets/items/item.ts'
import { matchesWhereSql } from '../../src/datasets/items/where.ts'
import { answering, builds, compare, comparisonOf, exportOf, numberOf, range } from '../support/builds.ts'
import { expectConsistent, useForge } from '../support/forge.ts'
import { barrier, echo, echoItems, mockAgent } from '../support/mock-agent.ts'
import { read, uuidIn } from '../support/workshop.ts'

const forge = useForge()

test("a column's value is matched as text, a number, a boolean, a blank or an entry of a list", async () => {
  const cells = [
    ['safety', ' safety ', 'Safety', ['abuse', 'safety'], '["safety", 2]', '[safety'],
    [1, '1', '1.0', '007', 7, true, 'TRUE', 'false'],
    [null, '', [], { name: 'x', nul: '\0' }, "50%_'"],
  ].flat()
  const items = cells.map((tag, n) => ({ ID: n + 1, input: `q${n + 1}`, expected: n < 2 ? 'yes' : { n }, tag }))
  const team = await forge.tenant()
  const job = await team.evaluate({ url: (await mockAgent(echo)).url, items })
  const { prisma } = forge.server.services
  const version = await prisma.version.findUnique({ where: { id: uuidIn(job.datasetVersion.id) } })
  const match = async (where) => {
    const rows = await prisma.$queryRaw`SELECT sequence FROM "DatasetItem" WHERE "versionId" = ${version.id}::uuid
      AND ${matchesWhereSql(datasetContent(version), where, 'where')} ORDER BY sequence`
    return rows.map(({ sequence }) => sequence)
  }
  for (const [where, sequences] of [
    [{ tag: 'safety' }, [1, 2, 4, 5]],
    [{ TAG: ['Safety', 'abuse', '[safety'] }, [3, 4, 6]],
    [{ tag: 1 }, [7, 8, 9]],
    [{ tag: '1.0' }, [7, 9]],
    [{ tag: 2 }, [5]],
    [{ tag: '007' }, [10]],
    [{ tag: 7 }, [11]],
    [{ tag: true }, [12, 13]],
    [{ tag: 'False' }, [14]],
    [{ tag: null }, [15, 16, 17]],
    [{ tag: '' }, [15, 16, 17]],
    [{ 'tag.name': 'x' }, [18]],
    [{ tag: "50%_'" }, [19]],
    [{ id: ['2', 3, 4], tag: 'safety' }, [2, 4]],
    [{ expected: 'yes' }, [1, 2]],
    [{ 'expected.n': 5 }, [6]],
    [{ input: 'q3' }, [3]],
    [{ tag: 'safe' }, []],
  ])
    expect([where, await match(where)]).toEqual([where, sequences])
  await expect(match({ topic: 'x' })).rejects.toThrow(
    `where names the column "topic", but the dataset's columns are "input", "expected", "ID", "tag".`,
  )
})

/** Every fifth is about safety: the items 5, 10, 15 and so on. */
const tagged = (count) => echoItems(count).map((item, n) => ({ ...item, category: n % 5 === 4 ? 'safety' : 'other' }))
const SAFETY = { where: { category: 'safety' } }
const listRuns = async (team, { id }) => (await expectConsistent(team, id)).map((run) => `${run.sequence}.${run.trial}`)

test('a part keeps its version and its sequences, through a resume, a retry and a re-score, and says what it is', async () => {
  const { team, agent, start, run } = await builds(forge)
  const items = tagged(20).map((item, n) => ({ ...item, vital: n === 0 || n === 4 }))
  const called = barrier()
  const answer = () => (called.open(), new Promise(() => {}))
  const part = { ...SAFETY, limit: 3 }
  const job = await start({ items, part, trials: 2, concurrency: 1, answer, gate: { mustPass: 'vital' } })
  await called.opened
  await team.act('cancelEvaluation', job.id)
  agent.answer = answering({ broken: [9] })
  await team.act('resumeEvaluation', job.id)
  await team.ended(job.id)
  agent.answer = echo
  agent.requests.length = 0
  const retried = await team.ended((await team.act('retryErrors', job.id)).id)
  const rescored = await team.ended((await team.act('rescoreEvaluation', retried.id)).id)
  expect(agent.requests.map(({ body }) => numberOf(body.input))).toEqual([9, 9])
  for (const each of [job, retried, rescored])
    expect(await listRuns(team, each)).toEqual(['5.1', '5.2', '10.1', '10.2', '15.1', '15.2'])
  expect(rescored.datasetVersion).toMatchObject({ number: 1 })
  expect(rescored.gate.outcome).toBe('UNDECIDED')
  expect(rescored.gate.reasons.slice(0, 3)).toEqual([
    'The job did not run 1 of the 2 items marked in "vital". This is the verdict on a part of the dataset: 3 items.',
    'Every run passed.',
    expect.stringContaining('The job is a part: 3 of 20 items (category = safety; the first 3).'),
  ])
  for (const format of ['markdown', 'junit', 'html'])
    expect(await exportOf(team, rescored, format)).toContain('a part: 3 of 20 items')
  const [{ id }] = (await team.runs(rescored.id)).slice(-1)
  expect(await read(team, id, 'Run', 'sequence trial')).toEqual({ sequence: 15, trial: 2 })

  const file = await team.upload('a.json', await exportOf(team, rescored))
  for (const baseline of [rescored.id, file.id])
    await expect(run({ items, gate: { baseline } })).rejects.toThrow('only a part of its dataset')
  await expect(team.act('promoteEvaluation', rescored.id)).rejects.toThrow('only a part of its dataset')
  const alone = await run({ items, part, gate: { baseline: 'active' } })
  expect(alone.gate.reasons[0]).toContain('Run the active versions on the whole dataset first')
  expect((await run({ items, gate: { baseline: 'active' } })).gate.reasons.join()).toContain('There is no baseline')
})

test('a part is compared on its own items, fails fast among them, and changes nothing but the spend', async () => {
  const { team, agent, run } = await builds(forge)
  const [items, usage] = [tagged(100), { cost_usd: 0.01 }]
  const whole = await run({ items, usage })
  const FIGURES = `attention { state headline } regressions { totalCount } analytics { totals { runs passRate } }`
  const before = await read(team, team.project, 'Project', FIGURES)
  const standing = () => read(team, whole.agentVersion.id, 'AgentVersion', 'state evidence { totalCount }')
  expect(await standing()).toEqual({ state: 'HEALTHY', evidence: { totalCount: 1 } })

  const added = range(200, 400).map((n) => ({ input: `new-${n}`, expected: `new-${n}`, category: 'other' }))
  const gate = { baseline: 'active' }
  const passing = await run({ items: [...added, ...items], usage, gate, part: SAFETY })
  expect(passing.gate.outcome).toBe('PASS')
  expect(await comparisonOf(team, passing)).toMatchObject({ compared: 20, added: 0, notRun: 0 })
  expect((await compare(team, passing, whole)).verdict).toBe('INCOMPLETE')

  agent.requests.length = 0
  const bad = { items, usage, wrong: range(0, 100), part: SAFETY }
  const stopped = await run({ ...bad, concurrency: 1, gate: { ...gate, failFast: true } })
  expect(await comparisonOf(team, stopped)).toMatchObject({ verdict: 'REGRESSED', compared: 10, notRun: 10 })
  expect(agent.requests.filter(({ body }) => numberOf(body.input) % 5 !== 4)).toEqual([])
  const failing = await run(bad)
  const { summary } = await forge.server.services.prisma.evaluationJob.findUnique({ where: { id: uuidIn(failing.id) } })
  expect([summary.failed, summary.drop]).toEqual([20, undefined])

  expect(await read(team, team.project, 'Project', FIGURES)).toEqual(before)
  expect(await standing()).toEqual({ state: 'HEALTHY', evidence: { totalCount: 1 } })
  const { analytics } = await read(team, team.project, 'Project', 'analytics { totals { costUsd } }')
  expect(analytics.totals.costUsd).toBeCloseTo(0.01 * (140 + stopped.summary.total))
  const ask = async (question) =>
    (await team.run(`{ ask(project: "${team.project}", question: "${question}") { verdict { headline } } }`)).verdict
      .headline
  expect(await ask('How much did we spend in the last 7 days?')).toContain('4 completed jobs')
  expect(await ask('Why did it fail?')).toMatch(/^No whole job/)
})

test('failed items are found in an edited dataset, and never seem to have improved', async () => {
  const { team, agent, run } = await builds(forge)
  const first = await run({ wrong: range(0, 12), broken: [19] })
  const items = echoItems(20).slice(1).reverse()
  const settings = { items, part: { onlyFailed: first.id }, gate: { baseline: first.id, maxRegressed: 0 } }
  agent.requests.length = 0
  const still = await run({ ...settings, wrong: range(0, 20) })
  expect(new Set(agent.requests.map(({ body }) => numberOf(body.input)))).toEqual(new Set([...range(1, 12), 19]))
  expect((await team.runs(still.id)).map(({ sequence }) => sequence)).toEqual([1, ...range(9, 20)])
  expect(still.gate).toMatchObject({
    outcome: 'FAIL',
    reasons: expect.arrayContaining(['Left out: 1 failed item that the dataset no longer has.']),
  })
  const last = await run({ items, part: { onlyFailed: 'last' }, wrong: [3] })
  expect([last.summary.total, last.gate.reasons]).toEqual([
    12,
    expect.arrayContaining([`Its items failed or errored in an earlier job (${still.id}).`]),
  ])
  const fixed = await run(settings)
  expect([fixed.gate.outcome, await comparisonOf(team, fixed)]).toEqual(['PASS', null])
  expect(await compare(team, first, fixed)).toMatchObject({ verdict: 'NOT_COMPARABLE' })

  const stored = () => read(team, team.project, 'Project', 'datasets { totalCount } evaluationJobs { totalCount }')
  const before = await stored()
  for (const [part, message] of [
    [{ where: { category: 'x' } }, "None of the dataset's 5 items has category = x."],
    [{ where: { topic: 'x' } }, 'part.where names the column "topic"'],
    [{ where: { category: 'safety', input: 'item-0' }, onlyFailed: first.id }, 'None of the 5 items that failed has'],
    [{ where: {} }, 'part.where must name a column.'],
    [{ where: { category: {} } }, 'part.where.category must be text'],
    [{ limit: 0 }, 'part.limit must be at least 1.'],
    [{ onlyFailed: fixed.id }, 'No item failed or errored'],
    [{ onlyFailed: 'last' }, 'on other has ended, so "last" names none.'],
    [{ onlyFailed: 'latest' }, 'part.onlyFailed must be "last" or a job'],
    [
      { where: { category: ['other', 'safty'] } },
      'has category = safty. The values of "category" are "other", "safety".',
    ],
  ])
    await expect(run({ items: tagged(5), datasetName: 'other', part })).rejects.toThrow(message)
  await expect(run({ ...settings, items: [{ input: 'new' }] })).rejects.toThrow('none of the items that failed')
  expect(await stored()).toEqual(before)
})
