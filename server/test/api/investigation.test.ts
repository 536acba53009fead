import { expect, test } from 'vitest'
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
