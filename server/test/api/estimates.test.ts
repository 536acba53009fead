import { expect, test } from 'vitest'
import { useForge } from '../support/forge.ts'
import { echoItems, jsonl, mockAgent } from '../support/mock-agent.ts'
import { mockProvider } from '../support/mock-provider.ts'
import { recordStatements } from '../support/statements.ts'

const forge = useForge()

const ESTIMATE = `headline items trials { low high } calls { low high } costUsd { low high } knownCostUsd { low high } notes
  callees { job role label model calls { low high } reusedCalls costUsd { low high } basis measuredIn }`

const dryRun = (team, input) =>
  team.run(`mutation ($input: EvaluateInput!) { dryRunEvaluation(input: $input) { ${ESTIMATE} } }`, { input })

const run = async (team, input) =>
  team.ended((await team.run('mutation ($input: EvaluateInput!) { evaluate(input: $input) { id } }', { input })).id)

const listCalls = ({ callees }) => callees.map(({ role, label, calls }) => [label ?? role, calls.low, calls.high])

/** Every row of the tables that a start writes to. */
async function countRows() {
  const tables = ['Project', 'Artifact', 'Version', 'DatasetItem', 'Provider', 'Secret', 'EvaluationJob', 'AuditEntry']
  const counts = [...tables, 'ApprovedTarget', 'Benchmark'].map((table) => `(SELECT count(*) FROM "${table}")`)
  return (await forge.server.services.pool.query(`SELECT ARRAY[${counts}] AS counts`)).rows[0].counts
}

test('a dry run counts the calls that the job then makes, and stores and calls nothing', async () => {
  const team = await forge.tenant()
  const [agent, scorer] = [await mockAgent(), await mockAgent(() => ({ score: 1 }))]
  const models = await mockProvider({
    chat: ({ model, messages }) =>
      model === 'user' ? (messages.length > 2 ? '###STOP###' : 'Hello') : '{"reasoning": "Fine.", "score": 1}',
  })
  const own = { type: 'LLM_JUDGE', label: 'own', provider: 'mock', model: 'own', rubric: 'Is it kind?' }
  const items = [
    { input: 'a', expected: 'a', kind: 'plain', checks: [own] },
    { input: 'b', expected: 'b', kind: 'plain' },
    { turns: [{ user: 'c' }, { user: 'd' }, { user: 'e' }], kind: 'talk' },
    { goal: 'Say hello.', kind: 'talk' },
  ]
  const metrics = [
    { type: 'LLM_JUDGE', label: 'tone', provider: 'mock', model: 'tone', rubric: 'Is it polite?' },
    { type: 'SEMANTIC_SIMILARITY', label: 'near', provider: 'mock', model: 'embedder', when: { kind: ['plain'] } },
    { type: 'CUSTOM', label: 'mine', url: scorer.url },
    { type: 'NON_EMPTY' },
  ]
  const input = {
    project: team.project,
    providers: [{ name: 'mock', type: 'CUSTOM', url: models.url, prices: { input: 1, output: 2 } }],
    agent: { name: 'bot', version: { url: agent.url } },
    dataset: { name: 'cases', version: { format: 'YAML', text: JSON.stringify(items) } },
    profile: { name: 'checks', version: { metrics, simulator: { provider: 'mock', model: 'user', maxTurns: 4 } } },
    trials: 2,
    spanWaitMs: 0,
  }
  const before = await countRows()
  const estimate = await dryRun(team, input)
  expect(listCalls(estimate)).toEqual([
    ['AGENT', 12, 18],
    ['SIMULATOR', 4, 8],
    ['tone', 8, 8],
    ['own', 2, 2],
    ['near', 4, 4],
    ['mine', 8, 8],
  ])
  expect(estimate.callees.map(({ basis }) => basis)).toEqual([null, 'PRICES', 'PRICES', 'PRICES', 'PRICES', null])
  expect(estimate).toMatchObject({ costUsd: null, headline: expect.stringContaining('20 to 26 calls is unknown') })
  const automatic = await dryRun(team, { ...input, trials: 1, autoTrials: true, maxTrials: 5, part: { limit: 2 } })
  expect(listCalls(automatic).slice(0, 2)).toEqual([
    ['AGENT', 2, 10],
    ['tone', 2, 10],
  ])
  for (const [change, message] of [
    [{ gate: { mustPass: 'vital' } }, '(`gate.mustPass`) need a column'],
    [{ prompt: { name: 'p', version: { template: '{{missing}}' } } }, 'The prompt uses {{missing}}'],
    [{ part: { where: { kind: 'x' } } }, 'has kind = x'],
  ])
    await expect(dryRun(team, { ...input, ...change })).rejects.toThrow(message)
  expect(await countRows()).toEqual(before)
  expect([agent, scorer, models].flatMap(({ requests }) => requests)).toEqual([])

  const job = await run(team, input)
  const count = (model) => models.requests.filter(({ body }) => body.model === model).length
  const made = [agent.requests.length, ...['user', 'tone', 'own', 'embedder'].map(count), scorer.requests.length]
  expect(made).toEqual(estimate.callees.map(({ calls }) => calls.low))

  const again = await dryRun(team, input)
  expect(again.callees.map(({ measuredIn }) => measuredIn)).toEqual([null, job.id, job.id, job.id, job.id, null])
  const { spentUsd } = await team.node(job.id, '... on EvaluationJob { spentUsd }')
  expect(again.knownCostUsd.low).toBeCloseTo(spentUsd, 9)
})

test('a cost is by prices until it is measured, and what is reused is left out', async () => {
  const [team, models] = [await forge.tenant(), await mockProvider()]
  const describe = (items, prices) => ({
    project: team.project,
    providers: [{ name: 'mock', type: 'CUSTOM', url: models.url, prices }],
    agent: { name: 'bot', version: { provider: 'mock', model: 'small', parameters: { max_tokens: 50 } } },
    dataset: { name: 'cases', version: { format: 'JSONL', text: jsonl(items) } },
  })
  const [items, prices] = [echoItems(10), { input: 1000, output: 2000 }]
  expect(await dryRun(team, describe(items))).toMatchObject({
    costUsd: null,
    knownCostUsd: null,
    headline: '10 items would take 10 calls. The cost is unknown.',
  })
  const [byPrices] = (await dryRun(team, describe(items, prices))).callees
  expect(byPrices).toMatchObject({ basis: 'PRICES', costUsd: { low: expect.closeTo(10 * (2 * 0.001 + 50 * 0.002)) } })

  const job = await run(team, describe(items, prices))
  const edited = describe([...items.slice(3), { input: 'new', expected: 'new' }], prices)
  expect((await dryRun(team, { ...edited, reuse: 'last' })).callees).toMatchObject([
    { calls: { low: 1 }, reusedCalls: 7, basis: 'MEASURED', costUsd: { low: expect.closeTo(0.02) } },
  ])
  expect((await dryRun(team, { ...describe(items, prices), reuse: job.id })).headline).toContain('cost nothing')
  expect((await dryRun(team, describe(items, { input: 1, output: 1 }))).callees[0].basis).toBe('PRICES')

  const input = { agentVersionId: job.agentVersion.id, datasetVersionId: job.datasetVersion.id, part: { limit: 4 } }
  const query = `query ($input: StartEvaluationInput!) { estimateEvaluation(input: $input) { ${ESTIMATE} } }`
  let estimate
  const sent = await recordStatements(forge.server, async () => void (estimate = await team.run(query, { input })))
  expect(estimate.headline).toBe('4 items would take 4 calls. The likely cost is about $0.08.')
  expect(sent.filter((text) => /^\s*(INSERT|UPDATE|DELETE|BEGIN)/.test(text))).toEqual([])
  expect(models.requests).toHaveLength(10)
})

test('a measurement holds only for requests like those that were measured', async () => {
  const team = await forge.tenant()
  const models = await mockProvider({ chat: () => '{"reasoning": "Fine.", "score": 1}' })
  const agent = await mockAgent(({ input }) => ({ output: input, usage: { cost_usd: 0.01 } }))
  const long = 'x'.repeat(4000)
  const items = echoItems(4).map((item) => ({ ...item, context: 'y'.repeat(400) }))
  const describe = ({ template = 'Say {{input}}', rubric = 'Is it kind?', rows = items, ...rest } = {}) => ({
    project: team.project,
    providers: [{ name: 'mock', type: 'CUSTOM', url: models.url, prices: { input: 1000, output: 2000 } }],
    agent: { name: 'bot', version: { provider: 'mock', model: 'small' } },
    prompt: { name: 'p', version: { template } },
    dataset: { name: 'cases', version: { format: 'JSONL', text: jsonl(rows) } },
    profile: { name: 'm', version: { metrics: [{ type: 'LLM_JUDGE', provider: 'mock', model: 'judge', rubric }] } },
    ...rest,
  })
  const estimate = async (change) =>
    (await dryRun(team, describe(change))).callees.map(({ basis, costUsd }) => [basis, costUsd?.low])
  const cost = (basis, usd) => [basis, expect.closeTo(usd, 1)]

  await run(team, describe())
  const [[, ofAgent], [, ofJudge]] = await estimate({})
  // 4,000 bytes are 1,000 tokens, which cost a dollar in each of four calls.
  for (const [change, expected] of [
    [{}, [cost('MEASURED', ofAgent), cost('MEASURED', ofJudge)]],
    [{ template: `Say ${long}{{input}}` }, [cost('SCALED', ofAgent + 4), cost('SCALED', ofJudge + 4)]],
    [{ template: 'Ask {{input}}' }, [cost('SCALED', ofAgent), cost('MEASURED', ofJudge)]],
    [{ rubric: `Is it kind?${long}` }, [cost('MEASURED', ofAgent), cost('SCALED', ofJudge + 4)]],
    [
      { rows: items.map((item) => ({ ...item, input: item.input + long })) },
      [cost('SCALED', ofAgent + 4), cost('SCALED', ofJudge + 4)],
    ],
  ])
    expect(await estimate(change)).toEqual(expected)

  // This agent has no prices, and only the short items were measured.
  const service = {
    agent: { name: 'service', version: { url: agent.url, body: '{"input": "{{input}}", "c": "{{context}}"}' } },
  }
  const rows = [...items, { input: 'more', context: 'y'.repeat(2000) }, { input: 'most', context: long.repeat(10) }]
  await run(team, describe({ ...service, rows, part: { limit: 4 } }))
  for (const [part, expected] of [
    [{ limit: 2 }, ['MEASURED', expect.closeTo(0.02, 6)]],
    [{ limit: 5 }, ['SCALED', expect.closeTo(0.086, 2)]],
    [undefined, [null, undefined]],
  ])
    expect((await estimate({ ...service, rows, part }))[0]).toEqual(expected)
})
