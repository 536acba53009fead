import { REPORT } from '@broks-forge/sdk/client/operations'
import { print } from 'graphql'
import { describe, expect, test } from 'vitest'
import { suggestNextSteps } from '../../src/cli/output/next-steps.ts'
import { CAUSES, findRecommendation } from '../../src/diagnosis/causes.ts'
import { eraseAfterGracePeriod } from '../../src/erasure/grace-period.ts'
import { beginErasure } from '../../src/erasure/erase.ts'
import { ORGANIZATION_ROWS, PROJECT_ROWS } from '../../src/erasure/purge.ts'
import { expireTexts } from '../../src/erasure/retention.ts'
import { BATCH_ROWS, continueErasures, runErasureBatch } from '../../src/erasure/steps.ts'
import { toArtifactTarget } from '../../src/erasure/target.ts'
import { columnsHolding } from '../support/database-search.ts'
import { erase, faultsInReading, newWord, plantTexts, sendSpan } from '../support/erasure.ts'
import { codeOf, useForge } from '../support/forge.ts'
import { barrier, echoItems, jsonl, mockAgent } from '../support/mock-agent.ts'
import { ALL, read, uuidIn, workshop } from '../support/workshop.ts'

const forge = useForge()

const holding = (...words) => columnsHolding(forge.server.services, words.join('|'))
const preview = (api, id) =>
  api.run(`{ erasurePreview(id: "${id}") { goes stays artifacts jobs runningJobs runs spans baselines secrets } }`)
const countsOf = async (api, id) => (({ summary, progress }) => ({ summary, progress }))(await api.job(id))
const textOf = async (api, path) => (await api.fetch(path)).text()
const refusalOf = (attempt) => attempt.then(() => 'It was not refused.').catch(({ message }) => message)

/** What the housekeeping of a worker does. */
async function sweep() {
  const { services } = forge.server
  await eraseAfterGracePeriod(services)
  await expireTexts(services)
  await continueErasures(services, new AbortController().signal)
}

/** Moves a time of some rows into the past. */
const age = (table, column, days, ...ids) =>
  forge.server.services.pool.query(
    `UPDATE "${table}" SET "${column}" = "${column}" - make_interval(days => $1) WHERE id = ANY ($2::uuid[])`,
    [days, ids.map(uuidIn)],
  )

const createDataset = (api, name, items) =>
  api.run('mutation ($input: CreateDatasetInput!) { createDataset(input: $input) { id activeVersion { id } } }', {
    input: { project: api.project, name, version: { format: 'JSONL', text: jsonl(items) } },
  })

/** No field, report or answer may crash on what is left. */
async function expectReadable({ team, jobs: { good, bad, againstFile, down, rescored }, dataset, check, benchmark }) {
  const { runs } = await read(team, bad.id, 'EvaluationJob', 'runs(first: 1) { nodes { id } }')
  const jobs = [bad, againstFile, down, rescored].map(({ id }) => id)
  const artifacts = [dataset, good.datasetVersion.id, good.agent.id, bad.agentVersion.id, good.promptVersion.id]
  for (const id of [...jobs, runs.nodes[0].id, ...artifacts, check.id, benchmark.id, team.project])
    expect(await faultsInReading(team, id)).toEqual([])
  for (const [id, formats] of [
    [bad.id, ['jsonl', 'json', 'csv', 'html', 'junit', 'markdown']],
    [check.id, ['json', 'html']],
  ])
    for (const format of formats) expect(await textOf(team, `/exports/${id}?format=${format}`)).toMatch(/erased/)
  await team.run(`{ investigation(job: "${bad.id}") { __typename } }`)
  for (const question of [
    'Why did it fail?',
    'Were there refusals?',
    'Which category is broken?',
    'Why did item 1 fail?',
    'Why did the score drop?',
    'Why did latency go up?',
  ]) {
    const { verdict } = await team.run(
      `{ ask(project: "${team.project}", question: "${question}", about: "${bad.id}") { verdict { headline } } }`,
    )
    expect(`${question} ${verdict.headline}`).toMatch(/were erased|\[erased\]/)
  }
}

describe('erasing', () => {
  test('a dataset takes its texts from every copy, keeps the counts, and frees its name and its file', async () => {
    const planted = await plantTexts(forge)
    const { team, key, words, items, jobs, dataset, failures } = planted
    await key.upload('unused.jsonl', jsonl(items))
    const unrelated = await key.upload('other.jsonl', jsonl(echoItems(2)))
    expect(await holding(words.item)).toEqual(
      expect.arrayContaining([
        ...['prompt', 'output', 'reasoning', 'toolCalls', 'error', 'scores'].map((column) => `Run.${column}`),
        ...['summary', 'gate', 'stopReason'].map((column) => `EvaluationJob.${column}`),
        'Span.attributes',
        'ImportedRun.input',
        'ImportedBaseline.header',
        'UploadChunk.bytes',
        'Report.title',
        'Version.content',
        'Version.notes',
        'Artifact.tags',
        'AuditEntry.targetName',
        'DatasetItem.key',
      ]),
    )
    const before = await countsOf(team, jobs.bad.id)
    const log = `organization { auditLog(first: 100) { totalCount nodes { action targetName } } }`
    const entries = (await read(team, team.project, 'Project', log)).organization.auditLog.totalCount

    expect((await preview(key, failures.id)).stays.join()).toContain(`(${dataset}), from which its items were copied.`)
    const told = await preview(key, dataset)
    expect(told).toMatchObject({ artifacts: 2, jobs: 6, runs: expect.any(Number), spans: 1, baselines: 1, secrets: 0 })
    expect(told.goes[1]).toBe(
      `The dataset "failures" (${failures.id}), whose items were copied from it, with 1 version.`,
    )
    expect(await erase(key, dataset)).toBe(dataset)
    await sendSpan(key, jobs.bad.id, words.item, 2)

    expect(await holding(words.item, words.answer)).toEqual([])
    expect(await holding(uuidIn(unrelated.id))).toContain('Upload.id')
    expect(await countsOf(team, jobs.bad.id)).toEqual(before)
    expect((await team.job(jobs.bad.id)).gate.outcome).toBe('FAIL')
    await erase(key, dataset)
    const { auditLog } = (await read(team, team.project, 'Project', log)).organization
    expect([auditLog.totalCount, auditLog.nodes[0]]).toEqual([
      entries + 1,
      { action: 'dataset.erased', targetName: 'Erased dataset' },
    ])
    expect(await read(team, dataset, 'Dataset', 'name erasedAt')).toEqual({
      name: 'Erased dataset',
      erasedAt: expect.any(String),
    })
    expect((await team.fetch(`/exports/${jobs.good.datasetVersion.id}`)).status).toBe(404)
    await expectReadable(planted)

    const baseline = (await team.upload('a.json', planted.exported)).id
    expect(await refusalOf(planted.start('good', { baseline }))).toMatch(/erased after it was exported/)
    expect(await holding(words.answer)).toEqual(['UploadChunk.bytes'])
    const again = await planted.start('good')
    expect([again.gate.outcome, again.summary.passed, again.datasetVersion.number]).toEqual(['PASS', 12, 1])
  })

  test('an agent takes its settings, secrets and answers, and leaves the dataset and the decisions', async () => {
    const planted = await plantTexts(forge)
    const { team, words, jobs } = planted
    const { id } = jobs.good.agent
    const decisions = async () => (await read(team, id, 'Agent', 'pointerLog { nodes { reason } }')).pointerLog.nodes
    expect(await decisions()).toEqual([{ reason: `${words.agent} is fine` }, { reason: null }])
    expect((await preview(team, id)).secrets).toBeGreaterThan(0)
    await erase(team, id)
    expect(await holding(words.agent, words.answer)).toEqual([])
    await erase(team, jobs.good.promptVersion.prompt.id)
    expect(await holding(words.prompt)).toEqual([])
    expect(await holding(words.item)).toContain('DatasetItem.input')
    expect((await preview(team, id)).secrets).toBe(0)
    expect(await decisions()).toEqual([{ reason: '[erased]' }, { reason: null }])
    await expectReadable(planted)
    expect((await planted.start('good')).gate.outcome).toBe('PASS')
  })

  test('a job takes its retries, re-scores and imported exports, and nothing is built on it again', async () => {
    const { team, jobs, start, check } = await plantTexts(forge)
    const { good, bad, down, retried, rescored, againstFile } = jobs
    const outputsOf = async ({ id }) => [...new Set((await team.runs(id)).map(({ output, error }) => output ?? error))]
    expect((await preview(team, retried.id)).stays.join()).toContain(bad.id)
    const secretsOf = ({ id }) => forge.server.services.db.secret.count({ where: { jobId: uuidIn(id) } })
    await erase(team, retried.id)
    expect([await secretsOf(bad), await secretsOf(retried)]).toEqual([1, 0])
    expect([await outputsOf(retried), await outputsOf(rescored)]).toEqual([['[erased]'], ['[erased]']])
    expect(await outputsOf(bad)).not.toContain('[erased]')
    const { runs } = await read(
      team,
      rescored.id,
      'EvaluationJob',
      'runs(first: 1) { nodes { spans { name } stages { explanation } } }',
    )
    expect([runs.nodes[0].spans, runs.nodes[0].stages[0].explanation]).toEqual([
      [],
      "The job's texts and spans were erased.",
    ])

    expect(await preview(team, good.id)).toMatchObject({ jobs: 1, runs: 12, baselines: 1 })
    const { gate } = await read(team, againstFile.id, 'EvaluationJob', 'gate { baseline }')
    await Promise.all([erase(team, good.id), erase(team, good.id), erase(team, down.id)])
    for (const attempt of [
      () => team.act('retryErrors', retried.id),
      () => team.act('rescoreEvaluation', good.id),
      () => team.act('resumeEvaluation', down.id),
      () => team.act('promoteEvaluation', good.id),
      () => team.run(`mutation { saveFailedRuns(jobId: "${retried.id}", input: { name: "more" }) { id } }`),
      () => start('good', { baseline: good.id }),
      async () =>
        start('good', {
          baseline: (await team.upload('a.json', await textOf(team, `/exports/${good.id}?format=json`))).id,
        }),
    ])
      expect(await refusalOf(attempt())).toMatch(/texts (were|had been) erased/)

    // Another good job of the active version exists, and must not slip into the baseline's place.
    for (const baseline of ['active', gate.baseline]) {
      const { gate: verdict } = await start('good', { baseline, allowMissingBaseline: true, failFast: true })
      expect([verdict.outcome, verdict.reasons[0]]).toEqual([
        'UNDECIDED',
        expect.stringContaining("The baseline's texts were erased"),
      ])
    }
    const { comparison } = await read(
      team,
      check.id,
      'RegressionCheck',
      'comparison { verdict regressed added items { totalCount } }',
    )
    expect(comparison).toEqual({ verdict: 'NOT_COMPARABLE', regressed: 7, added: null, items: { totalCount: 0 } })
    const ungated = await team.run(
      `{ comparison(baseline: "${good.id}", candidate: "${againstFile.id}") { regressed unchanged } }`,
    )
    expect(ungated).toEqual({ regressed: null, unchanged: null })
    expect((await team.job(againstFile.id)).gate.outcome).toBe('PASS')
    await team.act('promoteEvaluation', (await start('good')).id)
    expect((await start('good', { baseline: 'active' })).gate.outcome).toBe('PASS')
  })

  test.each(['project', 'organization'])('a whole %s leaves no row, and touches no other', async (kind) => {
    const neighbour = await workshop(forge)
    const kept = await neighbour.job()
    const { team, key, words, jobs } = await plantTexts(forge)
    await team.run(
      `mutation { createProvider(project: "${team.project}", input: { name: "${words.agent}", type: CUSTOM, url: "${neighbour.url}", apiKey: "a-provider-key" }) { id } }`,
    )
    await key.upload('unused.bin', words.answer)
    const admin = await team.member('ADMIN')
    expect(await refusalOf(erase(admin, team.organization))).toMatch(/needs the Owner role/)
    if (kind === 'organization') await team.act('deleteOrganization', team.organization)
    await erase(kind === 'project' ? key : team, team[kind])

    const ids = [team[kind], jobs.bad.id, jobs.bad.agent.id, jobs.bad.datasetVersion.id].map(uuidIn)
    expect(await holding(...Object.values(words))).toEqual([])
    // The queue's short log of events holds jobs' ids, and nothing else of them.
    expect((await holding(...ids)).filter((column) => column !== 'bullmq.event.data')).toEqual(
      kind === 'project' ? ['AuditEntry.targetId'] : [],
    )
    expect(await neighbour.runs(kept.id)).toHaveLength(10)
    if (kind === 'organization') return
    const { auditLog } = await read(
      admin,
      team.organization,
      'Organization',
      'auditLog(first: 1) { nodes { action actor { id } } }',
    )
    expect(auditLog.nodes).toEqual([{ action: 'project.erased', actor: { id: key.keyId } }])
  })

  test('every table that leads to a tenant is emptied with it, each before those that it points to', async () => {
    const { rows: keys } = await forge.server.services.pool.query(
      `SELECT child.relname AS child, parent.relname AS parent, confdeltype = 'c' AS cascades FROM pg_constraint
       JOIN pg_class child ON child.oid = conrelid JOIN pg_class parent ON parent.oid = confrelid WHERE contype = 'f'`,
    )
    const order = [...Object.keys(PROJECT_ROWS), ...Object.keys(ORGANIZATION_ROWS)]
    // An artifact's pointer is cleared first, and a benchmark takes its entries along.
    const isCleared = ({ child, parent }) =>
      ['Artifact Version', 'BenchmarkEntry EvaluationJob'].includes(`${child} ${parent}`)
    const blocking = keys.filter((key) => order.includes(key.parent) && !key.cascades && !isCleared(key))
    expect(blocking.length).toBeGreaterThan(30)
    expect(
      blocking.filter(({ child, parent }) => !order.includes(child) || order.indexOf(child) > order.indexOf(parent)),
    ).toEqual([])
  })

  test('a running job is stopped first, and the calls in flight write nothing', async () => {
    const [team, word, held] = [await forge.tenant(), newWord(), barrier()]
    const agent = await mockAgent(async (_, { call }) => (call > 3 && (await held.opened), { output: word }))
    const job = await team.start({ url: agent.url, items: echoItems(40), concurrency: 4 })
    const { prisma } = forge.server.services
    await prisma.ungradedRun.create({
      data: { jobId: uuidIn(job.id), position: 39, run: `{"output":"${word}"}` },
    })
    await expect.poll(async () => (await team.job(job.id)).progress.finished, { timeout: 20_000 }).toBe(3)
    expect((await preview(team, job.id)).runningJobs).toBe(1)
    await erase(team, job.id)
    held.open()
    const where = { jobId: uuidIn(job.id), leaseUntil: { not: null } }
    await expect.poll(() => prisma.lane.count({ where }), { timeout: 20_000 }).toBe(0)
    expect(await team.job(job.id)).toMatchObject({ status: 'CANCELLED', summary: { total: 3 } })
    expect(await holding(word)).toEqual([])
  })

  test("a preview names the datasets that hold the same inputs, in the caller's project alone", async () => {
    const [team, other, items] = [await forge.tenant(), await forge.tenant(), echoItems(3)]
    const [dataset, twin] = [await createDataset(team, 'one', items), await createDataset(team, 'two', items.slice(2))]
    await createDataset(team, 'apart', [{ input: 'else' }])
    await createDataset(other, 'foreign', items)
    expect((await preview(team, dataset.id)).stays.filter((line) => line.includes('dataset:'))).toEqual([
      `"two" (${twin.id}), which has some of the same inputs.`,
    ])
    const second = await team.run(
      `mutation { createProject(input: { organizationId: "${team.organization}", name: "b" }) { id } }`,
    )
    const [key, member] = [await team.key('OWNER'), await team.key('MEMBER')]
    const codeFor = async (api, id) => codeOf(await api.raw(`{ erasurePreview(id: "${id}") { name } }`))
    expect([
      await codeFor(key, second.id),
      await codeFor(key, team.organization),
      await codeFor(member, dataset.id),
      await codeFor(key, dataset.activeVersion.id),
    ]).toEqual(['NOT_FOUND', 'FORBIDDEN', 'FORBIDDEN', 'BAD_INPUT'])
  })

  test('an erasure that was broken off is finished by whichever processes come next', async () => {
    const [team, word] = [await forge.tenant(), newWord()]
    const { id } = await createDataset(
      team,
      'long',
      Array.from({ length: 3.5 * BATCH_ROWS }, (_, n) => ({ input: word + n })),
    )
    const [first, second] = [await forge.sibling(), await forge.sibling()]
    const { services } = first.server
    const artifact = await services.db.artifact.findUniqueOrThrow({ where: { id: uuidIn(id) } })
    await beginErasure(services, toArtifactTarget(artifact), () => {})
    await runErasureBatch(services, id)
    await first.close()
    await Promise.all([sweep(), erase(second.as(second.server.token), id)])
    expect(await holding(word)).toEqual([])
    expect(await forge.server.services.db.erasureStep.count()).toBe(0)
  })
})

test('what is deleted is unreadable at once unless a job pinned it, and is erased after 30 days', async () => {
  const [team, doomed, word] = [await workshop(forge), await forge.tenant(), newWord()]
  const pinned = (await team.job()).dataset
  const [loose, early] = [
    await createDataset(team, word, [{ input: word }]),
    await createDataset(team, 'b', [{ input: 'b' }]),
  ]
  const { item } = await read(team, loose.activeVersion.id, 'DatasetVersion', 'item(sequence: 1) { id }')
  await createDataset(doomed, 'cases', [{ input: word }])
  for (const { id } of [pinned, loose, early]) await team.act('deleteArtifact', id)
  await doomed.act('deleteProject', doomed.project)

  for (const id of [loose.id, loose.activeVersion.id, item.id]) expect(await team.node(id)).toBeNull()
  expect((await team.fetch(`/exports/${loose.activeVersion.id}`)).status).toBe(404)
  expect(await team.node(pinned.id)).toEqual({ id: pinned.id })
  expect(await erase(team, early.id)).toBe(early.id)

  const pass = async (days) => {
    await age('Artifact', 'eraseAt', days, pinned.id, loose.id)
    await age('Project', 'eraseAt', days, doomed.project)
    await sweep()
  }
  await pass(29)
  expect(await holding(word)).toContain('DatasetItem.input')
  await pass(1)
  expect(await holding(word)).toEqual([])
  expect(await read(team, pinned.id, 'Dataset', 'erasedAt')).toEqual({ erasedAt: null })
})

test("texts and spans expire after the project's retention, but for a live release's baseline", async () => {
  const team = await workshop(forge)
  const key = await team.key('MEMBER')
  const [former, source] = [await team.job(), await team.job({ label: '2' })]
  const baseline = await team.ended((await team.act('rescoreEvaluation', source.id)).id)
  await team.act('promoteEvaluation', baseline.id)
  const elsewhere = await team.job({ label: '2', on: 'other', items: [{ input: 'item-77', expected: 'item-77' }] })
  const nightly = await team.job({ label: '2', gate: { baseline: 'active' } })
  const failed = await team.job({ label: '3', wrong: [1, 2] })
  const copy = await team.ended((await team.act('rescoreEvaluation', failed.id)).id)
  const recent = await team.job({ label: '2' })
  const old = [former, source, baseline, elsewhere, nightly, failed]
  await age('EvaluationJob', 'completedAt', 8, ...old.map(({ id }) => id))
  for (const { id } of [source, nightly]) await sendSpan(key, id, 'x'.repeat(1000))
  const storage = async (api = team) =>
    (await read(api, team.project, 'Project', 'storage { spanBytes totalBytes }')).storage
  const expired = async () => {
    await sweep()
    const all = Object.entries({ former, source, baseline, elsewhere, nightly, failed, copy, recent })
    const runs = await Promise.all(all.map(([, { id }]) => team.runs(id)))
    return all.flatMap(([name], index) => (runs[index][0].output === '[expired]' ? name : []))
  }
  const before = await storage()
  expect([await expired(), await storage(key)]).toEqual([[], null])

  const keep = (days, revision) =>
    team.act('updateProject', team.project, `input: { revision: ${revision}, retentionDays: ${days} }`)
  expect(await refusalOf(keep(0, 1))).toMatch(/retentionDays/)
  await keep(9, 1)
  expect(await expired()).toEqual([])
  await keep(7, 2)
  expect(await expired()).toEqual(['former', 'nightly', 'failed', 'copy'])
  expect((await storage()).spanBytes).toBe(before.spanBytes / 2)
  expect((await read(team, nightly.id, 'EvaluationJob', 'gate { outcome reasons }')).gate).toEqual({
    outcome: 'PASS',
    reasons: expect.arrayContaining([expect.stringContaining('texts have expired')]),
  })
  expect((await read(team, failed.id, 'EvaluationJob', 'rootCause { headline }')).rootCause.headline).toMatch(
    /^Cannot tell: the job's texts have expired/,
  )
  expect((await team.job({ label: '4', gate: { baseline: 'active' } })).gate).toMatchObject({ outcome: 'PASS' })
})

const BUILDS_ON_IT = /resume|retry (the|its)|forge retry|re-?score/i

const ask = (team, question) =>
  team.run(
    `{ ask(project: "${team.project}", question: "${question}") { verdict { state headline } steps { text } recommendations { text } } }`,
  )

async function expire(team, ...jobs) {
  await forge.server.services.db.project.update({ where: { id: uuidIn(team.project) }, data: { retentionDays: 7 } })
  await age('EvaluationJob', 'completedAt', 8, ...jobs.map(({ id }) => id))
  await sweep()
}

test('no recommendation builds on a job without texts', () => {
  expect(Object.keys(CAUSES).filter((cause) => BUILDS_ON_IT.test(findRecommendation(cause, false)))).toEqual([])
})

test('erasing the dataset on which a version got worse does not make it the better one', async () => {
  const team = await workshop(forge)
  const beta = { on: 'beta', items: echoItems(20).slice(10) }
  await team.job({ wrong: ALL.map((n) => n + 10), ...beta })
  await team.job({ wrong: ALL.map((n) => n + 10), on: 'alpha' })
  const worse = await team.job({ label: '2', wrong: ALL, on: 'alpha' })
  await team.job({ label: '2', wrong: ALL, ...beta })
  await team.promote(worse.agentVersion)
  expect((await ask(team, 'Should we roll back bot?')).verdict.state).toBe('FAILED')
  await erase(team, worse.dataset.id)
  for (const question of ['Should we roll back bot?', 'Is bot v2 better than v1?'])
    expect((await ask(team, question)).verdict).toEqual({
      state: 'UNKNOWN',
      headline: expect.stringContaining('were erased'),
    })
})

test("a dataset's names go from the profiles that were named after it", async () => {
  const [team, word, later] = [await workshop(forge), newWord(), newWord()]
  const run = (name) => team.job({ on: name, profile: { name, version: { metrics: [{ type: 'EXACT_MATCH' }] } } })
  const { dataset } = await run(`My ${word}`)
  await team.act('updateArtifact', dataset.id, `input: { revision: 1, name: "${later}" }`)
  await run(later)
  await run('other')
  expect((await preview(team, dataset.id)).goes.filter((line) => line.includes('name of the profile'))).toHaveLength(2)
  await erase(team, dataset.id)
  expect(await holding(word, later)).toEqual([])
  const { profiles } = await read(team, team.project, 'Project', 'profiles { nodes { name } }')
  expect(profiles.nodes.map(({ name }) => name).sort()).toEqual([
    ...Array(2).fill('Metrics of an erased dataset'),
    'other',
  ])
})

test("a preview warns of a live release's baseline", async () => {
  const team = await workshop(forge)
  const [live, other] = [await team.job(), await team.job({ label: '2' })]
  const warns = async ({ id }) =>
    /baseline of the live release of "bot".*undecided/.test((await preview(team, id)).goes.join())
  expect([await warns(live), await warns(live.dataset), await warns(other)]).toEqual([true, true, false])
})

describe.each([
  ['were erased', (team, ...jobs) => Promise.all(jobs.map(({ id }) => erase(team, id)))],
  ['have expired', expire],
])('where texts %s', (loss, lose) => {
  test('a benchmark keeps its ranks, or says why it cannot', async () => {
    const team = await workshop(forge)
    const scorer = await mockAgent(({ output }) => ({ score: output === 'no idea' ? 0 : 1 }))
    await team.job()
    async function boardOf(settings) {
      const jobs = [
        await team.job({ label: '2', ...settings }),
        await team.job({ label: '3', wrong: ALL.slice(5), ...settings }),
      ]
      const { id } = await team.run(
        `mutation { createBenchmark(input: { project: "${team.project}", name: "${newWord()}", axis: VERSION, jobIds: ${JSON.stringify(jobs.map((job) => job.id))} }) { id } }`,
      )
      const board = async (rankBy) =>
        (
          await read(
            team,
            id,
            'Benchmark',
            `leaderboard(rankBy: ${rankBy}) { headline isUndecided entries { rank test unranked } }`,
          )
        ).leaderboard
      const boards = () => Promise.all(['PASS_RATE', 'SCORE'].map(board))
      const before = await boards()
      await lose(team, ...jobs)
      return [before, await boards()]
    }
    const [before, after] = await boardOf({})
    expect([after, before[0].entries[1]]).toEqual([before, { rank: 1, test: 'PAIRED', unranked: null }])
    // Only its answers could show that a scorer had graded the same one in two ways.
    const metrics = [{ type: 'CUSTOM', url: scorer.url }]
    await team.job({ metrics })
    const [, [scored]] = await boardOf({ metrics })
    expect(scored).toMatchObject({
      isUndecided: true,
      headline: `Cannot tell which leads: 2 jobs whose texts ${loss} cannot be ranked.`,
    })
  })

  test('a regression keeps its counts, and is not called harmless', async () => {
    const team = await workshop(forge)
    const good = await team.job()
    const bad = await team.job({ label: '2', wrong: ALL.slice(3), gate: { baseline: 'active' } })
    const exported = await textOf(team, `/exports/${bad.id}?format=json`)
    await lose(team, bad)
    const { regressions } = await read(
      team,
      team.project,
      'Project',
      'regressions { nodes { comparison { verdict regressed unchanged } } }',
    )
    expect(regressions.nodes).toEqual([{ comparison: { verdict: 'NOT_COMPARABLE', regressed: 7, unchanged: 3 } }])
    const check = await team.run(
      `mutation { createRegressionCheck(input: { name: "check", baselineId: "${good.id}", candidateId: "${bad.id}" }) { id } }`,
    )
    expect(await textOf(team, `/exports/${check.id}?format=json`)).toMatch(/"regressed": ?7/)
    const { impact, actions } = await team.run(
      `{ investigation(job: "${bad.id}") { impact { text } actions { text } } }`,
    )
    expect([impact[0], actions]).toEqual([
      { text: '7 of 10 runs did not pass.' },
      [{ text: `Start a new job to learn more: the texts of this one ${loss}.` }],
    ])
    const baseline = (await team.upload('bad.json', exported)).id
    expect(await refusalOf(team.job({ gate: { baseline } }))).toMatch(
      loss === 'were erased' ? /were erased after/ : /not refused/,
    )
    await team.promote(bad.agentVersion)
    expect((await ask(team, 'Should we roll back bot?')).verdict.headline).toMatch(new RegExp(`Cannot tell.*${loss}`))
  })

  test('nothing advises what would be refused', async () => {
    const team = await workshop(forge)
    const agent = await mockAgent((_, { response }) => void response.writeHead(401).end())
    const job = await team.job({ url: agent.url })
    const advice = async () =>
      [
        await ask(team, 'Why did bot fail?'),
        await team.run(`{ investigation(job: "${job.id}") { actions { text } } }`),
        await team.run(`{ advice(subject: "${team.project}") { recommendations { nodes { howToFix } } } }`),
        suggestNextSteps(await team.run(print(REPORT), { id: job.id, withFailures: false })),
        await ask(team, 'What next?'),
        await ask(team, 'Were there auth errors?'),
        await team.run(`{ brief(project: "${team.project}", kind: INCIDENT) { recommendations { text } } }`),
      ].flatMap((told) => JSON.stringify(told).match(BUILDS_ON_IT)?.input ?? [])
    expect((await advice()).length).toBeGreaterThan(4)
    await lose(team, job)
    expect(await advice()).toEqual([])
  })
})
