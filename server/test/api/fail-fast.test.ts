import { createHash } from 'node:crypto'
import { describe, expect, onTestFinished, test } from 'vitest'
import { openStack } from '../../src/app/stack.ts'
import { answering, builds, compare, comparisonOf, exportOf, numberOf, range } from '../support/builds.ts'
import { expectConsistent, useForge } from '../support/forge.ts'
import { barrier, echo, echoItems, never } from '../support/mock-agent.ts'
import { mockProvider, refuse } from '../support/mock-provider.ts'

const SIZE = 120
const items = echoItems(SIZE)
const wrong = () => ({ output: 'no' })
/** That many broken items in a row are the fewest that show a drop. */
const FEWEST = 10

/** The numbers of the items, in the order that the job's id seeds. */
function orderOf({ id }) {
  const place = (number) =>
    createHash('md5')
      .update(`${id.split(':')[1]}${number + 1}`)
      .digest('hex')
  return range(0, SIZE).sort((a, b) => (place(a) < place(b) ? -1 : 1))
}

async function withBaseline(forge, common = {}) {
  const { team, agent, start, run } = await builds(forge)
  const before = await run({ items, ...common })
  agent.requests.length = 0
  const gate = { baseline: before.id, failFast: true }
  return {
    team,
    agent,
    before,
    run,
    called: () => agent.requests.map(({ body }) => numberOf(body.input)),
    /** `answer` also gets the item's place in the order. */
    async failFast(answer, settings = {}) {
      const started = barrier()
      const placed = async (body, exchange) =>
        answer(body, (await started.opened).indexOf(numberOf(body.input)), exchange)
      const job = await start({ items, gate, answer: placed, concurrency: 4, ...common, ...settings })
      started.open(orderOf(job))
      return job
    },
  }
}

async function expectStopped(team, { id }, compared = FEWEST) {
  const job = await team.ended(id)
  expect(job).toMatchObject({ status: 'COMPLETED', stopCause: null, gate: { outcome: 'FAIL' } })
  const comparison = await comparisonOf(team, job)
  expect(comparison).toMatchObject({ verdict: 'REGRESSED', stoppedEarly: true, compared, notRun: SIZE - compared })
  expect(comparison.pValue).toBeLessThanOrEqual(0.01)
  expect(comparison.deltaInterval.high).toBeLessThan(0)
  return expectConsistent(team, id)
}

describe('with one worker', () => {
  const forge = useForge()

  test('a job takes its seeded order, stops at the drop, and is never a baseline', async () => {
    const { team, before, run, called, failFast } = await withBaseline(forge)
    const job = await failFast(wrong, { concurrency: 1, label: 'next' })
    await expectStopped(team, job)
    expect(called()).toEqual(orderOf(job).slice(0, called().length))
    expect(called().length).toBeLessThanOrEqual(FEWEST + 2)
    expect(await team.node(job.id, '... on EvaluationJob { stoppedEarly }')).toEqual({ stoppedEarly: true })
    const { items: regressed } = await comparisonOf(team, job, 'items(kinds: [REGRESSED]) { nodes { key } }')
    expect(new Set(regressed.nodes.map(({ key }) => key - 1))).toEqual(new Set(orderOf(job).slice(0, FEWEST)))

    const { id: file } = await team.upload('a.json', await exportOf(team, job))
    for (const baseline of [job.id, file]) await expect(run({ gate: { baseline } })).rejects.toThrow(/stopped early/)
    for (const action of ['promoteEvaluation', 'rescoreEvaluation', 'resumeEvaluation'])
      await expect(team.act(action, job.id)).rejects.toMatchObject({ code: 'CONFLICT' })
    expect((await compare(team, job, before)).verdict).toBe('INCOMPLETE')
    await team.act('promoteVersion', job.agentVersion.id)
    expect(await comparisonOf(team, await run({ gate: { baseline: 'active' } }))).toBeNull()
  })

  test('one slow item holds the calls to twice the concurrency, and failures that finish first decide nothing', async () => {
    const { team, called, failFast } = await withBaseline(forge)
    const slow = barrier()
    const answer = async (body, place) => (place === 0 && (await slow.opened), place === 0 ? echo(body) : wrong())
    const job = await failFast(answer, { concurrency: 16 })
    await expect.poll(async () => (await team.job(job.id)).progress).toMatchObject({ failed: 31, running: 1 })
    expect([(await team.job(job.id)).status, new Set(called())]).toEqual([
      'RUNNING',
      new Set(orderOf(job).slice(0, 32)),
    ])
    slow.open()
    await expectStopped(team, job, FEWEST + 1)
    expect(called()).toHaveLength(32)
  })

  test('an item may have more trials than the window has calls', async () => {
    const { team, failFast } = await withBaseline(forge)
    const runs = await expectStopped(team, await failFast(wrong, { concurrency: 2, trials: 7 }))
    expect(runs.length).toBeLessThanOrEqual(FEWEST * 7 + 4)
  })

  test('an equal agent runs to the end, and gets the ordinary test', async () => {
    const { team, called, failFast } = await withBaseline(forge)
    const job = await team.ended((await failFast((body, place) => (place % 40 ? echo(body) : wrong()))).id)
    expect([job.gate.outcome, called().toSorted((a, b) => a - b)]).toEqual(['PASS', range(0, SIZE)])
    expect(await comparisonOf(team, job)).toMatchObject({ stoppedEarly: false, compared: SIZE, pValue: 0.25 })
  })

  test('a cancelled job resumes in the same order, and remembers what it had seen', async () => {
    const { team, agent, failFast } = await withBaseline(forge)
    const job = await failFast((_body, place) => (place < 6 ? wrong() : never()))
    await expect.poll(async () => (await team.job(job.id)).progress.failed).toBe(6)
    await team.act('cancelEvaluation', job.id)
    expect(await comparisonOf(team, job)).toMatchObject({ verdict: 'INCOMPLETE', stoppedEarly: false })
    agent.answer = wrong
    await team.act('resumeEvaluation', job.id)
    expect((await expectStopped(team, job)).length).toBeLessThanOrEqual(FEWEST + 8)
  })

  test.each([401, 500])('an agent that only answers %i has not regressed, and can be resumed', async (status) => {
    const { team, agent, failFast } = await withBaseline(forge)
    const { id } = await failFast((_body, _place, { response }) => response.writeHead(status).end())
    const failed = { status: 'FAILED', stopCause: 'CALLS_FAILED', gate: { outcome: 'UNDECIDED' } }
    expect(await team.ended(id)).toMatchObject(failed)
    agent.answer = answering()
    await team.act('resumeEvaluation', id)
    expect(await team.ended(id)).toMatchObject({ summary: { passed: SIZE }, gate: { outcome: 'PASS' } })
  })

  test('errors count as a drop once a call has succeeded', async () => {
    const { team, failFast } = await withBaseline(forge)
    const job = await failFast((body, place, { response }) =>
      place === 0 ? echo(body) : response.writeHead(500).end(),
    )
    const runs = await expectStopped(team, job, FEWEST + 1)
    expect(runs.filter(({ outcome }) => outcome !== 'ERRORED')).toHaveLength(1)
  })

  test('unscored runs never stop a job', async () => {
    let isDown = false
    const judge = await mockProvider({
      chat: (_, { response }) => (isDown ? refuse(response, 500, 'Down') : '{"score":1}'),
    })
    const { team, failFast } = await withBaseline(forge, {
      items: echoItems(30),
      providers: [{ name: 'judge', type: 'CUSTOM', url: judge.url, model: 'small' }],
      metrics: [{ type: 'LLM_JUDGE', provider: 'judge' }],
    })
    isDown = true
    const job = await team.ended((await failFast(echo)).id)
    expect(job).toMatchObject({ summary: { unscored: 30 }, gate: { outcome: 'UNDECIDED' } })
  })

  test('a file of other items serves too, and items that it lacks are passed over', async () => {
    const { team, run, failFast } = await withBaseline(forge)
    const half = await run({ items: items.slice(0, SIZE / 2).reverse() })
    const { id: baseline } = await team.upload('a.json', await exportOf(team, half))
    const job = await team.ended((await failFast(wrong, { gate: { baseline, failFast: true } })).id)
    expect(await comparisonOf(team, job)).toMatchObject({ stoppedEarly: true, compared: FEWEST, added: SIZE / 2 })
  })
})

describe('when the worker changes half-way', () => {
  const forge = useForge({ worker: 'none' })

  async function startWorker() {
    const stack = await openStack(forge.config, { worker: 'shared', tuning: { drainMs: 50 } })
    onTestFinished(stack.close)
    return stack
  }

  test('the next one goes on from the same prefix', async () => {
    const first = await startWorker()
    const { team, agent, failFast } = await withBaseline(forge)
    const job = await failFast((_body, place) => (place === 5 ? never() : wrong()))
    await expect.poll(async () => (await team.job(job.id)).progress.failed).toBe(12)
    await first.close()
    agent.answer = wrong
    await startWorker()
    expect(await expectStopped(team, job)).toHaveLength(13)
  })
})
