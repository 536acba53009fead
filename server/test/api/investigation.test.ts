import { expect, test } from 'vitest'
import fs from 'node:fs'
import { rewordFields } from '../../../web/src/api/screen-wording.ts'
import { packageFile } from '../../src/platform/package-root.ts'
import { findJargon } from '../support/jargon.ts'
import { builds, exportOf, range } from '../support/builds.ts'
import { erase } from '../support/erasure.ts'
import { useForge } from '../support/forge.ts'
import { never } from '../support/mock-agent.ts'
import { expectToOpen, INVESTIGATION } from '../support/references.ts'

const forge = useForge()

const BAD = range(5, 20)

async function investigate(api, { id }) {
  const found = await api.run(INVESTIGATION, { job: id })
  await expectToOpen(api, found)
  const { cause, earlier, changeNotes, symptoms, ...summary } = found.summary
  return {
    ...summary,
    cause: cause.text,
    basis: cause.basis,
    earlier: earlier && (earlier.job?.id ?? earlier.title),
    pins: earlier?.changes.map(({ pin }) => pin),
    notes: changeNotes.map(({ text }) => text),
    symptoms: symptoms.map(({ text }) => text),
    examples: found.examples.map(({ run, compared }) => [run.sequence, compared?.kind ?? run.outcome]),
  }
}

test('one change is named as the likely cause, with two items that it broke and none that was wrong before', async () => {
  const { team, run } = await builds(forge)
  const good = await run({ label: '1', wrong: [0, 1] })
  expect(await investigate(team, await run({ label: '2', wrong: [0, 1, ...BAD] }))).toEqual({
    cause: '15 items got worse after the agent changed. That change is the likely cause.',
    basis: 'INFERRED',
    confidence: 'LOW',
    outcome: 'Right answers fell from 90% to 15%.',
    earlier: good.id,
    pins: ['AGENT'],
    notes: [],
    symptoms: [],
    examples: [
      [6, 'REGRESSED'],
      [7, 'REGRESSED'],
    ],
  })
})

test('a change stays in view whatever later jobs of the earlier version do', async () => {
  const { team, run } = await builds(forge)
  const good = await run({ label: '1' })
  const job = await run({ label: '2', wrong: BAD })
  const blamed = { cause: expect.stringContaining('That change is the likely cause.'), pins: ['AGENT'] }
  const bad = await run({ label: '1', wrong: BAD })
  expect(bad.agentVersion.id).toBe(good.agentVersion.id)
  const named = `(${bad.id.slice(-17, -8)}), did about as badly, with 25% right.`
  const doubted = {
    cause: expect.stringMatching(/^15 items got worse after the agent changed. A later job casts doubt/),
    pins: ['AGENT'],
    notes: [expect.stringContaining(`${named} Run it once more`)],
  }
  const expectAlsoAfterUpgrade = async (expected) => {
    expect(await investigate(team, job)).toMatchObject(expected)
    await forge.server.services.prisma
      .$executeRawUnsafe(`UPDATE "EvaluationJob" SET summary = jsonb_set(summary #- '{drop,cleared}' #- '{drop,isConfirmed}', '{drop,changed}', '[]')
      WHERE id = '${job.id.split(':')[1]}'`)
    await forge.server.services.prisma.$executeRawUnsafe(
      fs.readFileSync(packageFile('prisma/migrations/20270124700000_cleared_drops/migration.sql'), 'utf8'),
    )
    expect(await investigate(team, job)).toMatchObject(expected)
  }
  await expectAlsoAfterUpgrade(doubted)
  await run({ label: '1' })
  await expectAlsoAfterUpgrade({ ...blamed, notes: [expect.stringContaining(`${named} But 1 other later job`)] })
  await run({ label: '1', wrong: BAD })
  expect(await investigate(team, job)).toMatchObject(blamed)
})

test('a job that fails the same items as before says so, and nothing is said to have changed', async () => {
  const { team, run } = await builds(forge)
  await run({ wrong: [0, 1], trials: 2 })
  const job = await run({ wrong: [0, 1], trials: 2 })
  expect(await investigate(team, job)).toMatchObject({
    cause: 'The same 2 items fail as before.',
    pins: [],
    notes: [],
    symptoms: [],
    examples: [
      [1, 'FAILED'],
      [2, 'FAILED'],
    ],
  })
  const { followUps } = await team.run(INVESTIGATION, { job: job.id })
  expect(followUps.map(({ question }) => question)).toEqual(['What depends on it?'])
  expect(await investigate(team, await run({ wrong: [0], trials: 2 }))).toMatchObject({
    cause: expect.stringMatching(/^Wrong answers/),
    notes: [],
  })
  expect((await investigate(team, await run({ wrong: [3], trials: 2 }))).cause).not.toContain('as before')
})

test('a fall behind the same URL asks first about a redeploy, and the job says that it fell', async () => {
  const { team, run } = await builds(forge)
  const good = await run()
  const job = await run({ wrong: BAD })
  const { actions } = await team.run(INVESTIGATION, { job: job.id })
  expect(actions[0].text).toMatch(/was redeployed. If it was, record that as a new version/)
  const readDrop = async ({ id }) =>
    (await team.node(id, '... on EvaluationJob { drop { headline } }')).drop?.headline ?? null
  expect([await readDrop(good), await readDrop(job)]).toEqual([null, expect.stringContaining('from 100% to 25%')])
})

test('no sentence of an investigation reaches a page with a key or a constant', async () => {
  const { team, run } = await builds(forge)
  const jobs = [await run({ wrong: [0] }), await run({ answer: (_, { response }) => response.destroy() })]
  const query = INVESTIGATION.replace('{', '@').replaceAll('{', '{ __typename ').replace('@', '{')
  const listSentences = (value) =>
    typeof value === 'string' ? (value.includes(' ') ? [value] : []) : Object.values(value ?? {}).flatMap(listSentences)
  for (const { id } of jobs) {
    const found = await team.run(query, { job: id })
    expect(listSentences(found).flatMap(findJargon)).not.toEqual([])
    expect(listSentences(rewordFields(found)).flatMap(findJargon)).toEqual([])
  }
})

test('of several changes none is blamed', async () => {
  const { team, run } = await builds(forge)
  await run({ label: '1', template: '{{input}}' })
  expect(await investigate(team, await run({ label: '2', template: '{{ input }}', wrong: BAD }))).toMatchObject({
    cause: '15 items got worse after the agent and prompt changed. Forge cannot tell which change is to blame.',
    pins: ['AGENT', 'PROMPT'],
  })
})

test('a fall with no change is put outside Forge, and a slice is said in plain words', async () => {
  const { team, run } = await builds(forge)
  const items = range(0, 60).map((n) => ({ input: `q${n}`, expected: `q${n}`, topic: n < 15 ? 'tax' : 'other' }))
  await run({ items })
  expect(await investigate(team, await run({ items, wrong: range(0, 15) }))).toMatchObject({
    cause: expect.stringMatching(/^15 items got worse, and no change that Forge can see explains it/),
    basis: 'INFERRED',
    pins: [],
    notes: [],
    symptoms: [expect.stringContaining('All 15 compared items with topic = tax got worse, and no other item did.')],
  })
})

test('an outage is not blamed on the version that came with it, and a higher load is mentioned', async () => {
  const { team, run } = await builds(forge)
  await run({ label: '1', concurrency: 2 })
  expect(await investigate(team, await run({ label: '2', concurrency: 8, broken: BAD }))).toMatchObject({
    cause: expect.stringMatching(/^The agent answered with server errors. 15 of 20 runs/),
    basis: 'DERIVED',
    pins: ['AGENT'],
    notes: [
      'Forge cannot tell whether this had a part in it.',
      'The job was run differently: calls at a time went from 2 to 8.',
    ],
  })
})

test('with no earlier job, the failed runs stand alone', async () => {
  const { team, run } = await builds(forge)
  expect(await investigate(team, await run({ wrong: BAD }))).toMatchObject({
    earlier: null,
    notes: [expect.stringContaining('nothing to set it against')],
    examples: [
      [6, 'FAILED'],
      [7, 'FAILED'],
    ],
  })
})

test('a healthy, an unfinished and a cancelled job get no cause', async () => {
  const { team, run, start } = await builds(forge)
  const nothing = { confidence: null, earlier: null, notes: [], examples: [] }
  expect(await investigate(team, await run())).toMatchObject({ ...nothing, cause: 'There is nothing to investigate.' })
  const job = await start({ answer: never })
  expect(await investigate(team, job)).toMatchObject({ ...nothing, basis: 'UNKNOWN', outcome: null })
  await team.act('cancelEvaluation', job.id)
  expect(await investigate(team, job)).toMatchObject({ ...nothing, basis: 'UNKNOWN' })
})

test("another agent's baseline is shown, unless it is private to someone else", async () => {
  const { team, run } = await builds(forge)
  const secret = await run({ name: 'secret' })
  const job = await run({ wrong: BAD, gate: { baseline: secret.id } })
  await team.act('updateAgent', secret.agent.id, 'input: { revision: 1, visibility: PRIVATE }')
  expect(await investigate(team, job)).toMatchObject({ earlier: secret.id, pins: ['AGENT'] })
  const member = await team.key('MEMBER')
  expect(await investigate(member, job)).toMatchObject({
    earlier: null,
    notes: ['Its baseline is private to someone else, so that is not shown.'],
    examples: [
      [6, 'FAILED'],
      [7, 'FAILED'],
    ],
  })
  expect(JSON.stringify(await member.run(INVESTIGATION, { job: job.id }))).not.toMatch(/secret|from 100%/)
})

test('an imported baseline is set against the job too', async () => {
  const [home, { team, run }] = await Promise.all([builds(forge), builds(forge)])
  const file = await team.upload('good.json', await exportOf(home.team, await home.run()))
  expect(await investigate(team, await run({ wrong: BAD, gate: { baseline: file.id } }))).toMatchObject({
    earlier: 'the imported baseline',
    examples: [
      [6, 'REGRESSED'],
      [7, 'REGRESSED'],
    ],
  })
})

test('erased texts are shown on neither side', async () => {
  const { team, run } = await builds(forge)
  const good = await run({ label: '1' })
  const job = await run({ label: '2', wrong: BAD })
  await erase(team, good.id)
  expect((await investigate(team, job)).examples.map(([, kind]) => kind)).toEqual(['FAILED', 'FAILED'])
  await erase(team, job.id)
  expect(await investigate(team, job)).toMatchObject({ basis: 'UNKNOWN', confidence: null, examples: [] })
})
