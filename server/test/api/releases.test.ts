// State, causes and advice speak of the combination that is live, and of the one place where its answers dropped.
import { describe, expect, test } from 'vitest'
import { numberOf, range } from '../support/builds.ts'
import { useForge } from '../support/forge.ts'
import { echoItems, mockAgent } from '../support/mock-agent.ts'

const forge = useForge()

const TOPICS = ['billing', 'refunds', 'shipping', 'returns']
const ITEMS = echoItems(60).map((item, index) => ({ ...item, topic: TOPICS[index % 4] }))
const REFUNDS = range(0, 60).filter((n) => n % 4 === 1)
const [KIND, CURT] = ['Be kind: {{input}}', 'Be curt: {{input}}']

async function setUp(team?) {
  team ??= await forge.tenant()
  const agent = await mockAgent()
  async function run(label, { wrong = [], down = [], answer = undefined, settings = {}, ...options } = {}) {
    agent.answer =
      answer ??
      (({ input }, { response }) => {
        const n = numberOf(input)
        return down.includes(n) ? response.writeHead(503).end() : { output: wrong.includes(n) ? 'no' : `item-${n}` }
      })
    return team.evaluate({ url: agent.url, agent: { label, ...settings }, items: ITEMS, retries: 0, ...options })
  }
  const promote = async (job, reason = 'Ship it') => {
    await team.act('promoteEvaluation', job.id, `reason: "${reason}"`)
    return job
  }
  const ask = (question) =>
    team.run(
      `{ ask(project: "${team.project}", question: "${question}") { verdict { headline } steps { text } recommendations { target { id } } } }`,
    )
  const read = (id, type, fields) => team.node(id, `... on ${type} { ${fields} }`)
  const investigate = ({ id }) =>
    team.run(`{ investigation(job: "${id}") { verdict { state headline } rootCause { findings { cause explanation } }
      actions { text target { id } } causes { relatedChanges { text } } } }`)
  const stateOf = (job) => read(job.agent.id, 'Agent', 'state stateReason')
  return { team, agent, run, promote, ask, read, investigate, stateOf }
}

const rollbacksIn = (actions) => actions.map(({ target }) => target.id).filter((id) => id.includes('-version:'))

describe('an agent is promoted, and then a prompt that breaks one topic', () => {
  async function history() {
    const parts = await setUp()
    const { run, promote } = parts
    const first = await run('1', { template: KIND, wrong: [0, 2, 3] })
    const second = await promote(await run('2', { template: KIND }), 'A better build')
    const broken = await promote(await run('2', { template: CURT, wrong: REFUNDS }), 'Shorter answers')
    return { ...parts, first, second, broken }
  }

  test('every surface blames the prompt, on its second run too, and only the prompt goes back', async () => {
    const { team, run, ask, investigate, stateOf, first, broken } = await history()
    const again = await run('2', { template: CURT, wrong: REFUNDS })
    for (const job of [broken, again]) {
      const { rootCause, actions, causes } = await investigate(job)
      expect(rootCause.findings[0].cause).toBe('PROMPT_CHANGE')
      expect(rollbacksIn(actions)).toEqual([first.promptVersion.id])
      expect(causes.relatedChanges[0].text).toContain('The prompt went from wording v1 to wording v2')
    }
    expect(await stateOf(again)).toEqual({
      state: 'FAILED',
      stateReason:
        'On cases: Right answers fell from 100% to 75% when the prompt changed. All 15 compared items with topic = refunds got worse.',
    })
    const advice = await ask('Should we roll back bot?')
    expect(advice.verdict.headline).toBe('Roll wording back? Yes, to v1.')
    expect(JSON.stringify(advice.steps).match(/when the prompt changed/g)).toHaveLength(1)
    expect(rollbacksIn(advice.recommendations)).toEqual([first.promptVersion.id])
    const occurrences = async (key) =>
      (await team.node(`pattern:${key}`, `... on Pattern { occurrenceCount(project: "${team.project}") }`))
        .occurrenceCount
    expect([await occurrences('PROMPT_REGRESSION'), await occurrences('VERSION_REGRESSION')]).toEqual([2, 0])
  })

  test("after the right rollback, the live release's own job decides", async () => {
    const { team, ask, read, stateOf, first, second } = await history()
    await team.act('promoteVersion', first.promptVersion.id, 'reason: "Refunds broke"')
    expect((await stateOf(first)).state).toBe('HEALTHY')
    expect((await read(team.project, 'Project', 'attention { state }')).attention.state).toBe('HEALTHY')
    expect(rollbacksIn((await ask('Should we roll back bot?')).recommendations)).toEqual([])
    const fields = 'agentVersion { number } promptVersion { number } decision { rationale }'
    const { releases } = await read(second.agent.id, 'Agent', `releases { nodes { ${fields} } }`)
    expect(
      releases.nodes.map((each) => [each.agentVersion.number, each.promptVersion.number, each.decision.rationale]),
    ).toEqual([
      [2, 1, 'Refunds broke'],
      [2, 2, 'Shorter answers'],
      [2, 1, 'A better build'],
      [1, 1, null],
    ])
  })

  test('two versions are compared only by jobs that differ in nothing else', async () => {
    const { read, run, first, second } = await history()
    const fields = 'againstActive { baseline { id } candidate { id } }'
    expect((await read(first.agentVersion.id, 'Version', fields)).againstActive).toEqual({
      baseline: { id: second.id },
      candidate: { id: first.id },
    })
    const mixed = await run('3', { template: 'Be brief: {{input}}' })
    expect((await read(mixed.agentVersion.id, 'Version', fields)).againstActive).toBeNull()
  })

  test("the prompt's reason is not why the agent is live", async () => {
    const { read, broken } = await history()
    const { memory } = await read(broken.agent.id, 'Agent', 'memory { nodes { text } }')
    expect(memory.nodes).toEqual([{ text: 'A better build' }])
  })

  test('naming a later job as the baseline accepts the new level', async () => {
    const { run, promote, stateOf } = await history()
    const settings = { template: CURT, wrong: REFUNDS, gate: { minPassRate: 0.7 } }
    await promote(await run('2', settings))
    expect((await stateOf(await run('2', settings))).state).toBe('HEALTHY')
  })
})

describe('a prompt that broke one topic is live', () => {
  const BAD = { template: CURT, wrong: REFUNDS, gate: { minPassRate: 0.7 } }
  async function history() {
    const parts = await setUp()
    const good = await parts.run('1', { template: KIND, gate: BAD.gate })
    return { ...parts, good, bad: await parts.promote(await parts.run('1', BAD)) }
  }
  const experiment = { prompt: { name: 'experiment', version: { template: 'Try: {{input}}' } } }
  const metrics = [{ type: 'EXACT_MATCH' }, { type: 'LATENCY', threshold: 60_000 }]
  const rescore = async (team, job) => team.ended((await team.act('rescoreEvaluation', job.id)).id)

  test.each([
    ['a run with one more metric', ({ run }) => run('1', { ...BAD, metrics })],
    ['a re-score of the good job', ({ team, good }) => rescore(team, good)],
    ['a re-score of the bad job', ({ team, bad }) => rescore(team, bad)],
    ['a good run with another prompt', ({ run }) => run('1', experiment)],
    ['a good run with no prompt', ({ run }) => run('1')],
    ['a run without that topic', ({ run }) => run('1', { ...BAD, items: ITEMS.filter((_, n) => n % 4 !== 1) })],
  ])('and stays at fault after %s', async (_name, then) => {
    const parts = await history()
    await then(parts)
    expect((await parts.stateOf(parts.bad)).stateReason).toContain('when the prompt changed')
    expect((await parts.ask('Is bot fixed now?')).verdict.headline).toMatch(/^No\./)
    const { release } = await parts.read(parts.bad.agent.id, 'Agent', 'release { promptVersion { id } }')
    expect(release.promptVersion.id).toBe(parts.bad.promptVersion.id)
  })

  test('and a worse one after it goes back to the last that was good', async () => {
    const { run, promote, ask, good } = await history()
    await promote(await run('1', { template: 'Be rude: {{input}}', wrong: range(0, 60).filter((n) => n % 4 < 2) }))
    expect(rollbacksIn((await ask('Should we roll back bot?')).recommendations)).toEqual([good.promptVersion.id])
  })

  test('until the earlier one fails as well', async () => {
    const { run, ask, investigate, bad } = await history()
    await run('1', { ...BAD, template: KIND })
    expect((await investigate(bad)).rootCause.findings.map(({ cause }) => cause)).not.toContain('PROMPT_CHANGE')
    expect(rollbacksIn((await ask('Should we roll back bot?')).recommendations)).toEqual([])
  })

  test('and the one that waits is what Brok would promote', async () => {
    const { run, ask } = await history()
    await run('1', { template: 'Be brief: {{input}}' })
    expect((await ask('Should we promote bot?')).verdict.headline).toMatch(/^Promote wording v3\? Yes/)
    expect((await ask('Which category is broken in bot?')).verdict.headline).toContain('refunds')
  })
})

test('a version that came with new items is named once the earlier one has run them', async () => {
  const { run, promote, ask, stateOf } = await setUp()
  const first = await run('1', { items: ITEMS.slice(0, 15) })
  const bad = await promote(await run('2', { wrong: range(15, 60) }))
  expect((await stateOf(bad)).stateReason).toContain('when the agent and dataset changed')
  expect((await ask('Should we roll back bot?')).verdict.headline).toContain('Cannot tell')
  await run('1')
  expect((await stateOf(bad)).stateReason).toContain('from 100% to 25% when the agent changed')
  expect(rollbacksIn((await ask('Should we roll back bot?')).recommendations)).toEqual([first.agentVersion.id])
})

test('a broken ceiling is not fixed while it is broken', async () => {
  const { run, ask } = await setUp()
  await run('1', { answer: ({ input }) => ({ output: input, usage: { cost: 1 } }), gate: { maxMeanCostUsd: 0.1 } })
  expect((await ask('Is bot fixed now?')).verdict.headline).toMatch(/^No\. .*cost/i)
})

test('small steps down add up to a drop', async () => {
  const { run, promote, stateOf } = await setUp()
  let job
  for (const step of range(0, 4))
    job = await promote(await run(`${step}`, { wrong: range(0, step * 4), gate: { minPassRate: 0.6 } }))
  expect((await stateOf(job)).stateReason).toContain('fell from 100% to 80% when the agent changed')
})

test('the way back skips candidates, and is none if it breaks another dataset', async () => {
  const { run, promote, ask } = await setUp()
  const live = await run('1')
  await run('2')
  await promote(await run('3', { wrong: REFUNDS }))
  const advised = async () => rollbacksIn((await ask('Should we roll back bot?')).recommendations)
  expect(await advised()).toEqual([live.agentVersion.id])
  await run('1', { datasetName: 'others', wrong: range(0, 45) })
  expect(await advised()).toEqual([])
})

test('a candidate that was only tried takes no blame for an item', async () => {
  const { team, run, read } = await setUp()
  await run('1', { template: KIND })
  await run('2', { template: KIND, wrong: [1] })
  const job = await run('1', { template: CURT, wrong: [1] })
  const { blame } = await read((await team.runs(job.id))[1].id, 'Run', 'blame { headline }')
  expect(blame.headline).toContain('where the prompt changed')
})

test('a live release that no job has run is at risk', async () => {
  const { team, run, stateOf } = await setUp()
  await run('1', { template: KIND })
  const other = await run('2', { template: CURT })
  await team.act('promoteVersion', other.promptVersion.id)
  expect((await stateOf(other)).state).toBe('RISK')
})

test('a fall that stays above the floor is not healthy', async () => {
  const { run, promote, stateOf } = await setUp()
  const gate = { minPassRate: 0.7 }
  await run('1', { gate })
  const job = await promote(await run('2', { gate, wrong: REFUNDS }))
  expect(job.gate.outcome).toBe('PASS')
  expect(await stateOf(job)).toMatchObject({ state: 'FAILED', stateReason: expect.stringContaining('topic = refunds') })
})

test('a small slice that broke wholly is named, though as many other items improved', async () => {
  const { run, investigate } = await setUp()
  const items = ITEMS.map((item, index) => (index < 4 ? { ...item, topic: 'legal' } : item))
  const settings = { items, gate: { minPassRate: 0.8 } }
  await run('1', { ...settings, wrong: [10, 11, 12, 13] })
  const { verdict, rootCause } = await investigate(await run('2', { ...settings, wrong: [0, 1, 2, 3] }))
  expect(verdict.state).toBe('ATTENTION')
  expect(
    rootCause.findings
      .slice(0, 2)
      .map(({ explanation }) => explanation)
      .join(),
  ).toContain('topic = legal')
})

test('a run of the live release is no fall from a better candidate', async () => {
  const { run, stateOf } = await setUp()
  const settings = { wrong: REFUNDS, gate: { minPassRate: 0.7 } }
  await run('1', settings)
  await run('2', { gate: settings.gate })
  expect((await stateOf(await run('1', settings))).state).toBe('HEALTHY')
})

test('a model that a job tried goes live with it', async () => {
  const { run, promote, read, stateOf } = await setUp()
  const settings = { model: 'small', body: '{"input": "{{input}}", "model": "{{model}}"}' }
  await run('1', { settings, wrong: REFUNDS })
  const tried = await run('1', { settings, model: 'large' })
  const moves = async () => (await read(tried.id, 'EvaluationJob', 'promotionMoves { subject }')).promotionMoves
  expect(await moves()).toEqual([{ subject: 'bot v1 with the model large' }])
  await promote(tried)
  expect(await moves()).toEqual([])
  const { release } = await read(tried.agent.id, 'Agent', 'release { model agentVersion { number } }')
  expect(release).toEqual({ model: 'large', agentVersion: { number: 2 } })
  expect((await stateOf(tried)).state).toBe('HEALTHY')
  const next = await run('1', { settings: { ...settings, model: 'large' }, gate: { baseline: 'active' } })
  expect(next.agentVersion.number).toBe(2)
  const { comparison } = await read(next.id, 'EvaluationJob', 'comparison { baseline { id } }')
  expect(comparison.baseline.id).toBe(tried.id)
})

test("a reason is as visible as its job's agent", async () => {
  const { team, run, promote } = await setUp()
  const first = await run('1', { template: KIND })
  await team.act('updateAgent', first.agent.id, 'input: { revision: 1, visibility: PRIVATE }')
  await promote(await run('2', { template: CURT }), 'For the merger')
  const seenBy = async (api) =>
    JSON.stringify([
      await api.node(
        first.promptVersion.prompt.id,
        '... on Prompt { pointerLog { nodes { reason } } memory { nodes { text } } knowledge { rationale } }',
      ),
      await api.run('{ registry(text: "merger") { nodes { detail } } }'),
    ])
  expect(await seenBy(team)).toContain('For the merger')
  expect(await seenBy(await team.key('MEMBER'))).not.toContain('merger')
})

test('an outage takes no blame, and earns no rollback', async () => {
  const { team, run, promote, ask, read, investigate } = await setUp()
  await run('1')
  const outage = await promote(await run('2', { down: REFUNDS }))
  const { rootCause, actions } = await investigate(outage)
  expect(rootCause.findings.map(({ cause }) => cause)).toEqual(['SERVER_ERROR'])
  expect([...rollbacksIn(actions), ...rollbacksIn((await ask('Should we roll back bot?')).recommendations)]).toEqual([])
  const job = await run('3', { wrong: [1] })
  const { blame } = await read((await team.runs(job.id))[1].id, 'Run', 'blame { status broke { job { id } } }')
  expect(blame).toEqual({ status: 'BROKEN', broke: { job: { id: job.id } } })
})

test('nor does one that is smaller than what was wrong before', async () => {
  const { run, promote, ask } = await setUp()
  const wrong = range(40, 60)
  await run('1', { wrong })
  await promote(await run('2', { wrong, down: range(0, 8) }))
  expect((await ask('Should we roll back bot?')).verdict.headline).toMatch(/^Roll bot back\? Perhaps.* an outage/)
})

test('a noisy agent that drops in a new version is not blamed on chance', async () => {
  const { run, investigate } = await setUp()
  const missing = (share) => {
    let calls = 0
    return ({ input }) => ({ output: (calls++ * 0.618) % 1 < share ? 'no' : input })
  }
  await run('1', { trials: 5, answer: missing(0.15) })
  const { rootCause } = await investigate(await run('2', { trials: 5, answer: missing(0.3) }))
  expect(rootCause.findings[0].cause).toBe('AGENT_CHANGE')
  expect(rootCause.findings[1].explanation).toMatch(/^\d+ of 300 runs failed on an item that passed another trial\.$/)
})

test('saved failures report how many are fixed, and decide a state only with a floor', async () => {
  const { team, agent, run, investigate, stateOf } = await setUp()
  const job = await run('1', { wrong: [1, 2, 3, 4], gate: { minPassRate: 0.9 } })
  const saved = await team.run(
    `mutation { saveFailedRuns(jobId: "${job.id}", input: { name: "known" }) { activeVersion { id } } }`,
  )
  agent.answer = ({ input }) => ({ output: numberOf(input) === 1 ? input : 'no' })
  const rerun = async (gate?) => {
    const input = { agentVersionId: job.agentVersion.id, datasetVersionId: saved.activeVersion.id, gate }
    const start = 'mutation ($input: StartEvaluationInput!) { startEvaluation(input: $input) { id } }'
    return team.ended((await team.run(start, { input })).id)
  }
  const known = await rerun()
  expect((await investigate(known)).verdict.state).toBe('ATTENTION')
  expect((await team.node(known.id, '... on EvaluationJob { stateReason }')).stateReason).toBe(
    '1 of 4 runs of known failures is fixed.',
  )
  expect((await stateOf(job)).state).toBe('HEALTHY')
  await rerun({ minPassRate: 0.5 })
  expect((await stateOf(job)).state).toBe('FAILED')
})
