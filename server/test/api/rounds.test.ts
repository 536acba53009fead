import { expect, test } from 'vitest'
import { seeded } from '../../bench/simulations.ts'
import { answering, builds, compare, comparisonOf, exportOf, numberOf, range } from '../support/builds.ts'
import { expectConsistent, useForge } from '../support/forge.ts'
import { barrier, echoItems, mockAgent } from '../support/mock-agent.ts'

const forge = useForge()
const items = echoItems(50)
const AUTO = { items, autoTrials: true }
const ACTIVE = { baseline: 'active' }

/** Each item has its own stream of luck, so the order of the calls decides nothing. */
function noisy(chance, seed, usage = undefined) {
  const luck = range(0, 50).map((item) => seeded(seed * 1000 + item))
  return ({ input }) => ({ output: luck[numberOf(input)]() < chance ? input : 'no', usage })
}

/** In its nth trial of each item, it gets the nth list of items wrong. The last list repeats. */
function scripted(...rounds) {
  const calls = range(0, 50).fill(0)
  return ({ input }) => {
    const wrong = rounds[Math.min(calls[numberOf(input)]++, rounds.length - 1)]
    return { output: wrong.includes(numberOf(input)) ? 'no' : input }
  }
}

const read = (team, { id }, fields) => team.node(id, `... on EvaluationJob { ${fields} }`)
const trialsOf = async (team, job) => (await read(team, job, 'trials')).trials
const depthOf = async (team, job) =>
  (await read(team, job, 'asBaseline { trials warning pooledJobs { id } }')).asBaseline
const baselineOf = async (team, job) =>
  (await comparisonOf(team, job, 'baseline { trials pooledJobs { id } }')).baseline

async function promoted(settings) {
  const built = await builds(forge)
  const release = await built.run({ items, label: 'release', ...settings })
  await built.team.act('promoteEvaluation', release.id)
  async function topUp(answer, args = '') {
    built.agent.answer = answer
    return built.team.ended((await built.team.act('topUpEvaluation', release.id, args)).id)
  }
  return { ...built, release, topUp }
}

test('a steady agent takes two trials as a baseline, one as a candidate, and two where it is broken', async () => {
  const { team, agent, run, release } = await promoted({ ...AUTO, wrong: [0] })
  expect([await trialsOf(team, release), agent.requests.length]).toEqual([2, 100])
  expect(await depthOf(team, release)).toMatchObject({ trials: 2, warning: null })

  const same = await run({ ...AUTO, wrong: [0], label: 'same', gate: ACTIVE })
  expect([same.gate.outcome, await trialsOf(team, same)]).toEqual(['PASS', 1])
  expect((await comparisonOf(team, same)).changedPins.map(({ pin }) => pin)).toEqual(['AGENT'])
  expect((await depthOf(team, same)).warning).toBeNull()

  const few = await run({ ...AUTO, wrong: range(0, 4), label: 'few', gate: ACTIVE })
  expect([few.gate.outcome, await trialsOf(team, few)]).toEqual(['UNDECIDED', 2])
  expect(few.gate.reasons[0]).toContain('More trials would not')

  const six = await run({ ...AUTO, wrong: range(0, 7), label: 'six', gate: ACTIVE })
  // Its own test gives 2/64, and the first look has used 1%.
  expect(await comparisonOf(team, six)).toMatchObject({ verdict: 'REGRESSED', pValue: expect.closeTo(0.04125) })
  const many = await run({ ...AUTO, wrong: range(0, 20), label: 'many', gate: ACTIVE })
  expect([many.gate.outcome, await trialsOf(team, many)]).toEqual(['FAIL', 1])
})

test('an unlucky first round is outweighed, and a run keeps its id as rounds are added', async () => {
  const { team, start } = await promoted({ ...AUTO, answer: noisy(0.85, 1) })
  const [second, answer] = [barrier(), scripted(range(0, 13), range(20, 24))]
  let calls = 0
  const held = async (body) => (++calls > 50 && (await second.opened), answer(body))
  const { id } = await start({ ...AUTO, answer: held, label: 'next', gate: ACTIVE })
  await expect.poll(async () => (await team.job(id)).progress).toMatchObject({ planned: 100, finished: 50 })
  const early = await team.runs(id)
  await team.act('cancelEvaluation', id)
  second.open()
  await team.act('resumeEvaluation', id)

  const job = await team.ended(id)
  const runs = await expectConsistent(team, id)
  expect([job.gate.outcome, runs.length]).toEqual(['PASS', 50 * (await trialsOf(team, job))])
  expect(runs.filter(({ trial }) => trial === 1)).toEqual(early)
  const last = runs.at(-1)
  expect(await team.node(last.id, '... on Run { sequence trial }')).toEqual({ sequence: 50, trial: last.trial })

  const rescored = await team.ended((await team.act('rescoreEvaluation', id)).id)
  const outcomes = (all) => all.map(({ sequence, trial, outcome }) => [sequence, trial, outcome])
  expect(outcomes(await team.runs(rescored.id))).toEqual(outcomes(runs))
  expect((await comparisonOf(team, rescored)).pValue).toBe((await comparisonOf(team, job)).pValue)
})

test('rounds end at maxTrials and before the budget, with a complete job', async () => {
  const { team, run } = await builds(forge)
  const capped = await run({ ...AUTO, maxTrials: 3, answer: noisy(0.7, 2) })
  expect(await read(team, capped, 'status trials maxTrials')).toEqual({ status: 'COMPLETED', trials: 3, maxTrials: 3 })
  const paid = await run({ ...AUTO, maxCostUsd: 2, answer: noisy(0.7, 3, { costUsd: 0.01 }) })
  expect(await read(team, paid, 'status trials spentUsd')).toEqual({ status: 'COMPLETED', trials: 3, spentUsd: 1.5 })
  expect((await read(team, paid, 'gate { notes }')).gate.notes).toContainEqual(
    expect.stringContaining('budget had no room'),
  )
  const broken = await run({ ...AUTO, broken: range(0, 10) })
  expect(await trialsOf(team, broken)).toBe(1)

  await expect(run({ ...AUTO, trials: 2 })).rejects.toThrow('either trials or autoTrials')
  await expect(run({ maxTrials: 2 })).rejects.toThrow('maxTrials needs autoTrials')
})

test('a floor within the noise gets more rounds, from either side', async () => {
  const { team, run } = await promoted({ ...AUTO, answer: noisy(0.85, 4) })
  const gate = { ...ACTIVE, margin: 0.3, minPassRate: 0.8 }
  const unlucky = await run({ ...AUTO, gate, label: 'a', answer: scripted(range(0, 11), range(20, 23)) })
  const lucky = await run({ ...AUTO, gate, label: 'b', answer: scripted(range(0, 9), range(20, 36), range(30, 47)) })
  expect([unlucky.gate.outcome, await trialsOf(team, unlucky), lucky.gate.outcome]).toEqual(['PASS', 2, 'FAIL'])
})

test('failing fast reads the first round, and later rounds go on without it', async () => {
  const { team, run } = await promoted({ ...AUTO, answer: noisy(0.85, 5) })
  const gate = { ...ACTIVE, failFast: true }
  const open = await run({ ...AUTO, gate, label: 'a', answer: scripted(range(0, 13), range(20, 24)), concurrency: 2 })
  expect([open.gate.outcome, (await expectConsistent(team, open.id)).length > 50]).toEqual(['PASS', true])
  const bad = await run({ ...AUTO, gate, label: 'b', wrong: range(0, 50), concurrency: 2 })
  expect(await comparisonOf(team, bad)).toMatchObject({ verdict: 'REGRESSED', stoppedEarly: true })
})

test("a release's jobs from before its promotion add up, but no copy, other build or later job does", async () => {
  const { team, run } = await builds(forge)
  const repeat = (wrong, settings = {}) => run({ items, label: 'release', wrong, ...settings })
  const edited = await repeat(range(0, 9))
  const [first, second] = [await repeat([0, 1, 2, 10, 11, 12]), await repeat([3, 4, 5, 13, 14, 15])]
  await team.ended((await team.act('rescoreEvaluation', first.id)).id)
  await repeat([0, 1, 20, 21], { broken: [30, 31] })
  await repeat([0, 1, 2, 16, 17, 18], { label: 'other' })
  const release = await repeat(range(0, 6))
  await team.act('promoteEvaluation', release.id)
  await repeat([0, 1, 2, 22, 23, 24, 25])

  const job = await run({ items, label: 'next', wrong: [0, 3, 10, 40], gate: ACTIVE })
  expect(await baselineOf(team, job)).toEqual({ trials: 3, pooledJobs: [{ id: second.id }, { id: first.id }] })
  expect((await depthOf(team, release)).pooledJobs).toHaveLength(2)
  expect((await compare(team, release, job)).baselineRate).toBeCloseTo(0.88)
  expect((await compare(team, edited, job)).baselineRate).toBeCloseTo(0.82)
  // Item 0 passed only in `second`, so that is the run to show.
  const fields = 'items(kinds: [REGRESSED], first: 1) { nodes { baseline { sequence runId output } } }'
  const [{ baseline }] = (await comparisonOf(team, job, fields)).items.nodes.filter(Boolean)
  const shown = await team.node(baseline.runId, '... on Run { sequence output outcome }')
  expect(shown).toEqual({ sequence: baseline.sequence, output: baseline.output, outcome: 'PASSED' })

  const named = await run({ items, label: 'next', gate: { baseline: release.id } })
  expect(await baselineOf(team, named)).toEqual({ trials: 1, pooledJobs: [] })
})

test('a thin baseline is named at its promotion and in the gate, and a top-up mends it', async () => {
  const { team, run, release, topUp } = await promoted({ wrong: [0, 1, 2] })
  expect((await depthOf(team, release)).warning).toContain('it has 1 trial of each item')
  const single = await run({ items, label: 'a', wrong: range(10, 17), gate: ACTIVE })
  expect(single.gate.reasons[0]).toContain('`trials: auto`')

  const limited = await run({ ...AUTO, label: 'b', answer: noisy(0.85, 6), gate: ACTIVE })
  expect([limited.gate.outcome, await trialsOf(team, limited)]).toEqual(['UNDECIDED', 4])
  expect(limited.gate.reasons[0]).toContain(`limited by its baseline, which has only 1 trial of each item. Top it up`)
  const file = await team.upload('baseline.json', await exportOf(team, release))
  const ofFile = await run({ ...AUTO, label: 'b', answer: noisy(0.85, 6), gate: { baseline: file.id } })
  expect(ofFile.gate.reasons[0]).toContain('Export a new file')

  await expect(topUp(noisy(0.85, 7))).rejects.toThrow(/called the same URL.*--same-build/)
  const added = await topUp(noisy(0.85, 7), ', isSameBuild: true')
  expect(added.gate).toMatchObject({
    outcome: 'PASS',
    reasons: expect.arrayContaining([expect.stringMatching(/^It adds/)]),
  })
  const depth = await depthOf(team, release)
  expect(depth).toEqual({ trials: 1 + (await trialsOf(team, added)), warning: null, pooledJobs: [{ id: added.id }] })

  for (const gate of [ACTIVE, { baseline: release.id }]) {
    const job = await run({ ...AUTO, label: 'b', answer: noisy(0.85, 6), gate })
    expect([job.gate.outcome, (await baselineOf(team, job)).trials]).toEqual(['PASS', depth.trials])
  }
  expect((await baselineOf(team, limited)).trials).toBe(1)
})

test.each([
  ['much worse', answering({ wrong: range(0, 20) })],
  ['steadily a little worse', answering({ wrong: range(0, 3) })],
  ['partly down', answering({ broken: [0, 1] })],
])('a top-up that is %s is left out, so the bad build stays blocked', async (_name, answer) => {
  const { team, run, release, topUp } = await promoted({})
  const { gate } = await topUp(answer)
  expect([gate.outcome === 'PASS', gate.reasons[0]]).toEqual([false, expect.stringContaining('is not added')])
  expect((await depthOf(team, release)).trials).toBe(1)
  expect((await run({ ...AUTO, label: 'bad', wrong: range(0, 3), gate: ACTIVE })).gate.outcome).toBe('UNDECIDED')
})

test('a top-up keeps the floor of its release, so it cannot make a failing build healthy', async () => {
  const { team, release, topUp } = await promoted({ wrong: range(0, 10), gate: { minPassRate: 0.9 } })
  const added = await topUp(answering({ wrong: range(0, 10) }))
  expect([added.gate.outcome, (await read(team, added, 'state')).state]).toEqual(['FAIL', 'FAILED'])
  expect((await depthOf(team, release)).trials).toBe(2)
})

test('a top-up does not hide that a later job of its version failed', async () => {
  const { team, run, release, topUp } = await promoted({})
  const bad = await run({ items, label: 'release', wrong: range(0, 20), gate: ACTIVE })
  const stateOfAgent = async () => (await read(team, release, 'agent { state }')).agent.state
  expect([bad.gate.outcome, await stateOfAgent()]).toEqual(['FAIL', 'FAILED'])
  const added = await topUp(answering(), ', isSameBuild: true')
  expect([added.gate.outcome, (await read(team, added, 'state')).state]).toEqual(['PASS', 'UNKNOWN'])
  expect(await stateOfAgent()).toBe('FAILED')
})

test('a top-up is left out if another job calls its URL before it completes', async () => {
  const { team, agent, start, release } = await promoted({})
  const held = barrier()
  const answer = async ({ input }) => (await held.opened, { output: input })
  agent.answer = answer
  const { id } = await team.act('topUpEvaluation', release.id)
  const next = await start({ items, label: 'next', answer })
  held.open()
  await team.ended(next.id)
  expect((await team.ended(id)).gate.reasons[0]).toContain('a later job called the same URL')
  expect((await depthOf(team, release)).trials).toBe(1)
})

test('a rollback returns to the baseline that the version had, without the jobs gated against it', async () => {
  const { team, run, release } = await promoted({ wrong: [0] })
  await run({ items, label: 'release', wrong: [1, 2], gate: ACTIVE })
  await team.act('promoteEvaluation', (await run({ items, label: 'next' })).id)
  await team.act('promoteVersion', (await read(team, release, 'agentVersion { id }')).agentVersion.id)
  const job = await run({ items, label: 'third', gate: ACTIVE })
  expect(await baselineOf(team, job)).toEqual({ trials: 1, pooledJobs: [] })
  expect((await comparisonOf(team, job)).baselineRate).toBeCloseTo(0.98)
})

test("a noisy grader's differences are noise, and not a move", async () => {
  const luck = noisy(0.85, 8)
  const scorer = await mockAgent(({ input }) => ({ score: luck({ input }).output === input ? 1 : 0 }))
  const graded = { ...AUTO, metrics: [{ type: 'CUSTOM', url: scorer.url }] }
  const { team, run } = await promoted(graded)
  const job = await run({ ...graded, label: 'same', gate: ACTIVE })
  expect(await comparisonOf(team, job, 'graderMoved headline')).toEqual({
    graderMoved: false,
    headline: expect.stringContaining('The grader is noisy'),
  })
  expect(job.gate.outcome).toBe('PASS')
})

test('unscored runs block a build only if they could hide a drop', async () => {
  const scorer = await mockAgent(() => ({ score: 1 }))
  const graded = { ...AUTO, metrics: [{ type: 'CUSTOM', url: scorer.url }] }
  const { run } = await promoted(graded)
  const withGaps = (count) => {
    scorer.answer = ({ input }) => (numberOf(input) < count ? {} : { score: 1 })
    return run({ ...graded, label: `gaps ${count}`, gate: ACTIVE })
  }
  expect([(await withGaps(1)).gate.outcome, (await withGaps(8)).gate.outcome]).toEqual(['PASS', 'UNDECIDED'])
})
