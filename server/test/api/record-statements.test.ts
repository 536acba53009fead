import pg from 'pg'
import fc from 'fast-check'
import { beforeAll, expect, test, vi } from 'vitest'
import { fillEstate, TENTH } from '../../bench/estate.ts'
import { NESTED, READS } from '../../bench/record-reads.ts'
import { BROK_READS } from '../../bench/brok.ts'
import { ROOT_READS, rootsWithoutRead, withComparisons } from '../../bench/roots.ts'
import { schema } from '../../src/app/schema.ts'
import { computeGateFindings } from '../../src/comparisons/gate/gate.ts'
import { computeGateCounts, computeSummary } from '../../src/evaluations/summaries/summary.ts'
import { assessJob } from '../../src/record/states/job-state.ts'
import { MAY_BE_TROUBLED, MAY_HAVE_REGRESSED } from '../../src/record/job-heads.ts'
import { codeOf, useForge } from '../support/forge.ts'
import { anyJob } from '../support/judged-job.ts'
import { recordStatements } from '../support/statements.ts'
import { read, uuidIn } from '../support/workshop.ts'

const forge = useForge({ worker: 'none' })

async function estateOf(shape) {
  const team = await forge.tenant()
  const db = new pg.Client(forge.install.env.FORGE_DATABASE_URL)
  await db.connect()
  const samples = await fillEstate(db, team.project, { ...TENTH, items: 20, ...shape }).finally(() => db.end())
  return { ...team, sample: samples.at(-1), samples }
}

const withAgents = (agents) =>
  estateOf({ agents, agentVersions: 6, prompts: agents, promptVersions: 6, datasets: agents / 2, jobs: agents * 16 })

let small, large
beforeAll(async () => void ([small, large] = [await withAgents(2), await withAgents(50)]))

const statements = (query) => recordStatements(forge.server, () => forge.owner.run(query))

test('agents, their decisions, evidence and precedents take as many statements for 50 agents as for 2', async () => {
  const measure = async ({ project }) => {
    let agents
    const sent = await recordStatements(forge.server, async () => {
      ;({ agents } = await read(forge.owner, project, 'Project', `agents { nodes { ${NESTED} } }`))
    })
    return { agents: agents.nodes.length, precedents: JSON.stringify(agents).includes('precedent:'), sent: sent.length }
  }
  const [few, many] = [await measure(small), await measure(large)]
  expect(few).toMatchObject({ agents: 2, precedents: true })
  expect(few.sent).toBeGreaterThan(5)
  expect(many).toEqual({ ...few, agents: 50 })
})

/** A field that no row needs sends nothing, so the smaller page must be large enough to hold every kind of row. */
function pairFor(name) {
  if (/^(Graph|A claim)/.test(name)) return [[small.sample], [large.sample]]
  const sizes = /^(Registry|Evolution)/.test(name) ? [50, 200] : [4, 50]
  return sizes.map((first) => [large.sample, first])
}

test.each(Object.entries(READS))(
  '%s: more to show takes no more statements, and none writes',
  async (name, queryOf) => {
    const [less, more] = pairFor(name).map((args) => queryOf(...args))
    const sent = [await statements(less), await statements(more)]
    expect(sent[1]).toHaveLength(sent[0].length)
    expect(
      sent[1].filter((text) => !/^\s*(SELECT|WITH)\b/.test(text) || /\b(INSERT|UPDATE|DELETE)\b/.test(text)),
    ).toEqual([])
  },
)

test('the benchmarks have a read for every root query, and each of them runs', async () => {
  expect(rootsWithoutRead()).toEqual([])
  const { samples } = await estateOf({ agents: 2, agentVersions: 6, prompts: 2, datasets: 1, jobs: 60 })
  const estate = await withComparisons({
    query: async (query) => (await forge.owner.raw(query)).data,
    samples: samples.slice(-1),
  })
  for (const [name, queryOf] of Object.entries({ ...ROOT_READS, ...BROK_READS }))
    expect((await forge.owner.raw(queryOf(estate.samples[0], 5))).errors, name).toBeUndefined()
})

test("a live job's runs are counted once for all the fields that need them", async () => {
  const { sample } = await withAgents(2)
  await forge.server.services.prisma.$executeRaw`
    UPDATE "EvaluationJob" SET status = 'RUNNING', summary = NULL, "completedAt" = NULL WHERE id = ${uuidIn(sample.job)}::uuid`
  const sent = await statements(
    `{ evaluationJob(id: "${sample.job}") { summary { passed } executionGraph { status } } }`,
  )
  expect(sent.filter((text) => text.includes('FROM "Run"'))).toHaveLength(1)
})

test('a pattern asked for by itself has the occurrences that it has among all', async () => {
  const counts = `key occurrenceCount(project: "${large.project}")`
  const patterns = await forge.owner.run(`{ patterns { nodes { id ${counts} } } }`)
  expect(patterns.nodes.filter(({ occurrenceCount }) => occurrenceCount > 0).length).toBeGreaterThan(3)
  for (const { id, ...counted } of patterns.nodes)
    expect(await read(forge.owner, id, 'Pattern', counts)).toEqual(counted)
})

test("the estate's summaries are what its runs add up to", async () => {
  const { prisma } = forge.server.services
  for (const job of await prisma.evaluationJob.findMany({ where: { projectId: uuidIn(small.project) } })) {
    const { passed, failed, errored, errors } = await computeSummary(prisma, job)
    expect(job.summary).toMatchObject({ passed, failed, errored, errors })
    const { paired } = await computeGateCounts(prisma, job)
    expect(new Set(job.summary.paired?.cells)).toEqual(new Set(paired?.cells))
  }
})

test('the filters in SQL drop most sound jobs, and never a troubled or a regressed one', async () => {
  const jobs = fc.sample(anyJob, { seed: 20270101, numRuns: 3000 }).map((job) => {
    // The runs that failed in a job's cells are among those that it counts.
    const inCells = (job.summary?.paired?.cells ?? []).reduce((sum, cell) => sum + cell.after.failed * cell.items, 0)
    return { ...job, failed: Math.max(job.failed, inCells - job.errored) }
  })
  const rows = await forge.server.services.prisma.$queryRaw`
    SELECT ${MAY_BE_TROUBLED} AS troubled, ${MAY_HAVE_REGRESSED} AS regressed
    FROM json_populate_recordset(NULL::"EvaluationJob", ${JSON.stringify(jobs)}::json) WITH ORDINALITY j ORDER BY ordinality`
  const truths = {
    troubled: (job) => assessJob(job).isTroubled,
    regressed: (job) => computeGateFindings(job)?.verdict === 'REGRESSED',
  }
  for (const [column, holds] of Object.entries(truths)) {
    expect(jobs.filter(holds).length).toBeGreaterThan(100)
    expect(jobs.filter((job, at) => holds(job) && !rows[at][column])).toEqual([])
    const sound = rows.filter((_, at) => !holds(jobs[at]) && !jobs[at].gate.metricFloors)
    expect(sound.filter((row) => row[column]).length).toBeLessThan(sound.length / 2)
  }
})

test('failing items are counted for the first 50 precedents, and the rest are still listed', async () => {
  const { sample } = await estateOf({ agents: 1, agentVersions: 2, prompts: 1, datasets: 1, jobs: 400 })
  const fields = 'precedents(first: 500) { totalCount nodes { sharedFailures } }'
  const { totalCount, nodes } = (await read(forge.owner, sample.job, 'EvaluationJob', fields)).precedents
  expect(totalCount).toBeGreaterThan(60)
  expect(nodes).toHaveLength(totalCount)
  expect(nodes.filter(({ sharedFailures }) => sharedFailures !== null)).toHaveLength(50)

  const idsOf = async (args) =>
    (
      await read(
        forge.owner,
        sample.job,
        'EvaluationJob',
        `precedents(${args}) { nodes { id } pageInfo { endCursor } }`,
      )
    ).precedents
  const head = await idsOf('first: 45')
  const tail = await idsOf(`first: 500, after: "${head.pageInfo.endCursor}"`)
  expect([...head.nodes, ...tail.nodes]).toEqual((await idsOf('first: 500')).nodes)
})

test('a query that reaches the limit as it runs is refused from a sample, though objects load between its lists', async () => {
  const { sample } = await estateOf({ agents: 1, agentVersions: 2, prompts: 1, datasets: 1, jobs: 600 })
  const nested = (levels) =>
    `{ evaluationJob(id: "${sample.job}") { ${'precedents { nodes { job { '.repeat(levels)} id ${'} } }'.repeat(levels)} } }`
  const resolve = vi.spyOn(schema.getType('Precedent').getFields().job, 'resolve')
  expect(codeOf(await forge.owner.raw(nested(4)))).toBe('TOO_LARGE')
  expect(resolve.mock.calls.length).toBeGreaterThan(50)
  expect(resolve.mock.calls.length).toBeLessThan(1000)

  const { precedents } = await forge.owner.run(nested(2))
  expect(precedents.nodes.flatMap(({ job }) => job.precedents.nodes).length).toBeGreaterThan(1500)
})

test('sparse lists are estimated at a fifth, and no more', async () => {
  const nested = (first) =>
    `{ project(id: "${small.project}") { agents { nodes { ${NESTED.replaceAll(/decisions|evidence|precedents/g, `$&(first: ${first})`)} } } } }`
  expect((await forge.owner.raw(nested(100))).errors).toBeUndefined()
  expect(codeOf(await forge.owner.raw(nested(150)))).toBe('TOO_LARGE')
})
