import fs from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { describe, expect, test } from 'vitest'
import { CAUSES } from '../../src/diagnosis/causes.ts'
import { OCCURRENCE_RULES } from '../../src/diagnosis/patterns/occurrence-rules.ts'
import { RUN_BUDGET } from '../../src/evaluations/reads/unpassed-runs.ts'
import { packageFile } from '../../src/platform/package-root.ts'
import { thresholdsSetting } from '../../src/platform/thresholds.ts'
import { builds, range } from '../support/builds.ts'
import { codeOf, useForge } from '../support/forge.ts'
import { echoItems, mockAgent } from '../support/mock-agent.ts'
import { completion, mockProvider } from '../support/mock-provider.ts'
import { recordStatements } from '../support/statements.ts'

// A busy machine must not make one model look faster than another.
const forge = useForge({ env: { FORGE_THRESHOLDS: 'fasterMs=10000' } })

const ADVICE = `outcome headline severity advisors { advisor outcome wouldHelp } categories { category count }
  severities { severity count } recommendations { totalCount nodes { subject { id title } category severity title why
    whatChanged howToFix expectedImprovement confidence items basis evidence { id kind title } pattern { id key } } }`

/** Every id that the advice cites must open for whoever asked. */
async function adviceOn(api, subject = api.project) {
  const advice = await api.run(`{ advice(subject: "${subject}") { ${ADVICE} } }`)
  const { nodes } = advice.recommendations
  for (const { id } of nodes.flatMap((node) => [node.subject, node.pattern, ...node.evidence]))
    expect(await api.node(id)).toEqual({ id })
  const of = (key) => nodes.find(({ pattern }) => pattern.key === key)
  const keys = nodes.filter(({ severity }) => severity !== 'INFO').map(({ pattern }) => pattern.key)
  const outcomes = Object.fromEntries(advice.advisors.map(({ advisor, outcome }) => [advisor, outcome]))
  return { ...advice, of, keys, outcomes }
}

async function countsIn(api, project = `(project: "${api.project}")`) {
  const { nodes } = await api.run(`{ patterns(first: 500) { nodes { key occurrenceCount${project} } } }`)
  return Object.fromEntries(
    nodes.filter((node) => node.occurrenceCount).map((node) => [node.key, node.occurrenceCount]),
  )
}

const idsOf = ({ evidence }) => evidence.map(({ id }) => id)
const costing = (cost, tokens = 100) => ({ input_tokens: tokens, output_tokens: 10, cost })
const edit = (api, id, fields) => api.act('updateAgent', id, `, input: { revision: 1, ${fields} }`)

describe('the catalogue', () => {
  const keysOf = async (args) =>
    (await forge.owner.run(`{ patterns(first: 500, ${args}) { nodes { key } } }`)).nodes.map(({ key }) => key)

  test('every key that the code names has a node', async () => {
    const folder = packageFile('server', 'src', 'diagnosis', 'advisor')
    const advised = fs
      .readdirSync(folder)
      .flatMap((file) => fs.readFileSync(`${folder}/${file}`, 'utf8').match(/pattern: (\{.*|'\w+')/g) ?? [])
      .flatMap((line) => line.match(/(?<=')[A-Z_]+(?=')/g) ?? [])
    expect(new Set(advised).size).toBeGreaterThan(20)
    const named = [...advised, ...Object.keys(OCCURRENCE_RULES), ...Object.values(CAUSES).map(({ pattern }) => pattern)]
    expect(await keysOf('')).toEqual(expect.arrayContaining(named))
  })

  test('every node can be read, has an edge, and each edge is seen from both ends', async () => {
    const edges = 'nodes { from { key } kind to { key type } weight }'
    const { nodes } = await forge.owner.run(
      `{ patterns(first: 500) { nodes { key type category severity confidence outgoing { ${edges} } incoming { ${edges} } } } }`,
    )
    const all = (side) => nodes.flatMap((node) => node[side].nodes)
    expect(nodes.filter(({ outgoing, incoming }) => outgoing.nodes.length + incoming.nodes.length === 0)).toEqual([])
    expect(all('outgoing').length).toBeGreaterThanOrEqual(30)
    expect(new Set(all('incoming'))).toEqual(new Set(all('outgoing')))
    for (const { kind, to, weight } of all('outgoing')) {
      expect(weight > 0 && weight <= 1).toBe(true)
      expect(kind === 'MITIGATED_BY').toBe(['RECOMMENDATION', 'OPTIMIZATION'].includes(to.type))
    }
  })

  test('it is filtered, and opened by id', async () => {
    expect(await keysOf('type: OPTIMIZATION, category: RAG')).toEqual(['TUNE_RETRIEVAL'])
    expect(await keysOf('tag: "json"')).toEqual(['JSON_PARSE_FAILURE', 'USE_STRUCTURED_OUTPUT'])
    expect(await keysOf('search: " BRACES single "')).toEqual(['PROMPT_PLACEHOLDER_TYPO'])
    expect(await keysOf('search: ".*"')).toEqual([])
    expect(await forge.owner.node('pattern:timeout')).toBeNull()
    expect(codeOf(await forge.as().raw('{ node(id: "pattern:TIMEOUT") { id } }'))).toBe('UNAUTHENTICATED')
  })

  test("occurrences are the caller's jobs that show a pattern", async () => {
    const { team, run } = await builds(forge)
    const good = await run({ usage: costing(0.01) })
    const broken = await run({ usage: costing(0.01), broken: [3] })
    const worse = await run({
      usage: costing(0.05, 5000),
      wrong: range(0, 10),
      label: 'b',
      gate: { baseline: good.id },
    })
    const odd = await run({
      usage: costing(0.01),
      broken: [4],
      template: 'Repeat {input}',
      agent: { parameters: { chunkSize: 4000 } },
      metrics: [{ type: 'JSON_VALID' }],
    })
    const expected = {
      HTTP_ERROR: 2,
      MISSING_RETRY: 2,
      COST_SPIKE: 1,
      TOKEN_BLOAT: 1,
      VERSION_REGRESSION: 1,
      YARDSTICK_CHANGE: 1,
      JSON_PARSE_FAILURE: 1,
      PROMPT_PLACEHOLDER_TYPO: 1,
      RAG_CHUNK_OVERSIZED: 1,
      WRONG_ANSWER: 1,
    }
    expect(await countsIn(team)).toEqual(expected)
    expect(await countsIn(await team.key('VIEWER'), '')).toEqual(expected)
    const stranger = await (await forge.tenant()).key('OWNER')
    expect(await countsIn(stranger, '')).toEqual({})
    await expect(countsIn(stranger, `(project: "${team.project}")`)).rejects.toMatchObject({ code: 'NOT_FOUND' })

    const read = (key) =>
      team.node(
        `pattern:${key}`,
        `... on Pattern { occurrenceCount(project: "${team.project}") occurrences(project: "${team.project}") { nodes { id } } }`,
      )
    expect((await read('HTTP_ERROR')).occurrences.nodes).toEqual([{ id: odd.id }, { id: broken.id }])
    expect((await read('COST_SPIKE')).occurrences.nodes).toEqual([{ id: worse.id }])
    expect(await read('TIMEOUT')).toEqual({ occurrenceCount: 0, occurrences: { nodes: [] } })
    expect((await read('WRONG_ANSWER')).occurrences.nodes).toEqual([{ id: worse.id }])
    expect(await read('WEAK_SLICE')).toEqual({ occurrenceCount: null, occurrences: null })
  })

  test('patterns that only runs show are counted in full, or not at all', async () => {
    const team = await forge.tenant()
    const outputs = { 'item-0': ' ', 'item-1': 'ITEM-1!', 'item-2': "I can't help with that." }
    const { url } = await mockAgent(({ input }) => ({ output: outputs[input] }))
    const { id } = await team.evaluate({ url, items: echoItems(3) })
    expect(await countsIn(team)).toEqual({ EMPTY_OUTPUT: 1, EXACT_MATCH_MISS: 1, REFUSAL: 1 })
    await forge.server.services.prisma.evaluationJob.update({
      where: { id: id.slice('evaluation:'.length) },
      data: { failed: RUN_BUDGET.failed + 1 },
    })
    const fields = `... on Pattern { occurrenceCount(project: "${team.project}") }`
    expect(await team.node('pattern:REFUSAL', fields)).toEqual({ occurrenceCount: null })
  })
})

test('it cannot tell until there is a job, and then finds nothing in a healthy agent', async () => {
  const { team, agent, run } = await builds(forge)
  expect(await adviceOn(team)).toMatchObject({ outcome: 'CANNOT_TELL', severity: null })
  const { id } = await team.run(
    `mutation { createAgent(input: { project: "${team.project}", name: "bot", version: { url: "${agent.url}" } }) { id } }`,
  )
  expect((await adviceOn(team)).keys).toEqual(['MISSING_HEALTHCHECK'])
  agent.answer = () => ({})
  await team.run(`mutation { checkAgentHealth(id: "${id}") { state } }`)
  const unmeasured = await adviceOn(team, id)
  expect(unmeasured.outcome).toBe('CANNOT_TELL')
  expect(unmeasured.advisors).toContainEqual({
    advisor: 'COST',
    outcome: 'CANNOT_TELL',
    wouldHelp: ['Run an evaluation of the active version.'],
  })

  await run({ usage: costing(0.01) })
  expect(await adviceOn(team, id)).toMatchObject({
    outcome: 'NOTHING_TO_FIND',
    outcomes: { AGENT: 'NOTHING_TO_FIND', COST: 'NOTHING_TO_FIND', MODEL: 'CANNOT_TELL', RAG: 'NOT_APPLICABLE' },
  })
})

test('trouble is ranked and cited, and goes once a newer job is free of it', async () => {
  const { team, run } = await builds(forge)
  const items = echoItems(40)
  const before = await run({ items, usage: costing(0.01) })
  const job = await run({ items, usage: costing(0.04, 5000), broken: range(10, 20), wrong: range(20, 29), retries: 1 })
  const advice = await adviceOn(team)
  expect(advice.keys).toEqual(['COST_SPIKE', 'HTTP_ERROR', 'WASTED_SPEND', 'TOKEN_BLOAT', 'MISSING_HEALTHCHECK'])
  expect(advice).toMatchObject({ outcome: 'FOUND', severity: 'HIGH' })
  expect(advice.categories).toContainEqual({ category: 'COST', count: 3 })
  expect(advice.severities[0]).toEqual({ severity: 'HIGH', count: 2 })
  expect(advice.of('WASTED_SPEND')).toMatchObject({
    why: 'Of the $1.20 spent on cases, $0.36 (30%) went to runs that did not pass.',
    confidence: 'MEDIUM',
    items: 40,
  })
  expect(idsOf(advice.of('COST_SPIKE'))).toEqual([job.id, before.id])
  const { recommendations } = await team.run(
    `{ advice(subject: "${job.agent.id}") { recommendations(category: COST, first: 1) { totalCount nodes { title } } } }`,
  )
  expect(recommendations).toEqual({ totalCount: 3, nodes: [{ title: 'Look into a jump in cost' }] })

  await run({ items, usage: costing(0.01) })
  expect((await adviceOn(team)).keys).toEqual(['MISSING_HEALTHCHECK'])

  await run({ items, label: 'candidate', broken: range(10, 40), retries: 1 })
  expect((await adviceOn(team)).of('HTTP_ERROR')).toMatchObject({
    severity: 'MEDIUM',
    why: expect.stringMatching(/not in use/),
    whatChanged: 'Since the job before it, the agent (v1 to v2) changed.',
  })
})

test('a prompt is advised on by version, and through the agent that ran it', async () => {
  const { team, run } = await builds(forge)
  const first = await run({ template: '{{input}}' })
  const second = await run({ template: 'Always apologize. Never apologize.' })
  expect(await adviceOn(team, first.promptVersion.prompt.id)).toMatchObject({ outcome: 'NOTHING_TO_FIND' })
  for (const subject of [second.promptVersion.id, second.agent.id, team.project]) {
    expect((await adviceOn(team, subject)).of('PROMPT_CONTRADICTION')).toMatchObject({
      subject: { id: second.promptVersion.id, title: 'wording v2' },
      whatChanged: 'It is new in v2: v1 did not have it.',
      items: 20,
    })
  }
})

async function models() {
  const team = await forge.tenant()
  const PRICES = { large: 0.01, small: 0.002, tiny: 0.001 }
  const server = await mockProvider({
    chat: ({ model, messages }) =>
      completion(model === 'tiny' ? 'no' : messages.at(-1).content, {
        model,
        usage: { prompt_tokens: PRICES[model] * 100_000, completion_tokens: 0 },
      }),
  })
  const { id } = await team.run(
    `mutation { createProvider(project: "${team.project}",
      input: { name: "p", type: CUSTOM, url: "${server.url}", prices: { input: 10, output: 10 } }) { id } }`,
  )
  const run = (name, model) => team.evaluate({ name, agent: { provider: id, model }, items: echoItems(12) })
  return { team, run }
}

test('a cheaper model is offered from the third job on, with its saving, and a worse one is not', async () => {
  const { team, run } = await models()
  const [large, small] = [await run('bot', 'large'), await run('bot', 'small')]
  expect((await adviceOn(team)).outcomes.MODEL).toBe('CANNOT_TELL')
  await run('bot', 'tiny')
  const advice = await adviceOn(team)
  expect(advice.keys.toSorted()).toEqual(['MISSING_HEALTHCHECK', 'MODEL_OVERKILL', 'WASTED_SPEND'])
  expect(advice.of('MISSING_AUTH')).toBeUndefined()
  expect(advice.of('MODEL_OVERKILL')).toMatchObject({
    title: 'Switch from large to small, which is cheaper',
    expectedImprovement: 'On these items, cost falls by 80%, which saves $8.00 in 1,000 runs.',
    confidence: 'LOW',
  })
  expect(idsOf(advice.of('MODEL_OVERKILL'))).toEqual([large.id, small.id])
})

test("a private agent shows in nobody else's advice or counts", async () => {
  const { team, run } = await models()
  const [, large, small] = [await run('bot', 'large'), await run('bot', 'large'), await run('secret', 'small')]
  await edit(team, small.agent.id, 'visibility: PRIVATE, metadata: { chunkSize: 9000 }')
  expect((await adviceOn(team)).keys).toEqual(expect.arrayContaining(['MODEL_OVERKILL', 'RAG_CHUNK_OVERSIZED']))
  expect(await countsIn(team)).toEqual({ RAG_CHUNK_OVERSIZED: 1 })

  const member = await team.member('MEMBER')
  for (const subject of [team.project, large.agent.id])
    expect(await adviceOn(member, subject)).toMatchObject({
      keys: ['MISSING_HEALTHCHECK'],
      outcomes: { MODEL: 'CANNOT_TELL' },
    })
  expect(await countsIn(member)).toEqual({})
  await expect(adviceOn(member, small.agent.id)).rejects.toMatchObject({ code: 'NOT_FOUND' })
})

test('low retrieval scores are read from traces', async () => {
  const { team, run } = await builds(forge)
  const job = await run({ items: echoItems(1) })
  const { runs } = await team.node(job.id, '... on EvaluationJob { runs { nodes { id traceId } } }')
  const attributes = [
    { key: 'openinference.span.kind', value: { stringValue: 'RETRIEVER' } },
    { key: 'retrieval.documents.0.document.score', value: { doubleValue: 0.25 } },
  ]
  const times = { startTimeUnixNano: '1800000000000000000', endTimeUnixNano: '1800000000005000000' }
  const span = { traceId: runs.nodes[0].traceId, spanId: '0000000000000001', name: 'search', attributes, ...times }
  const body = JSON.stringify({ resourceSpans: [{ scopeSpans: [{ spans: [span] }] }] })
  const key = await team.key('MEMBER')
  await key.fetch('/v1/traces', { method: 'POST', headers: { 'content-type': 'application/json' }, body })
  const found = (await adviceOn(team)).of('RAG_LOW_SIMILARITY')
  expect(found.why).toMatch(/scored 0.25 on average/)
  expect(idsOf(found)).toEqual([job.id, runs.nodes[0].id])
})

test('thresholds are settings, and the manual lists each with its default', async () => {
  const { team, run } = await builds(forge)
  await run({ usage: costing(0.01), template: 'Repeat the following.' })
  const sibling = await forge.sibling({ FORGE_THRESHOLDS: 'tokensPerRun=50,promptCharacters=10' })
  const strict = { ...sibling.as((await team.key('VIEWER')).token), project: team.project }
  // The agent repeats the template's words with the input.
  const always = { EXACT_MATCH_MISS: 1 }
  expect([await countsIn(team), await countsIn(strict)]).toEqual([
    always,
    { ...always, PROMPT_BLOAT: 1, TOKEN_BLOAT: 1 },
  ])
  expect((await adviceOn(team)).of('TOKEN_BLOAT')).toBeUndefined()
  expect((await adviceOn(strict)).of('TOKEN_BLOAT').why).toMatch(/110 tokens on average, over the 50 advised/)

  const manual = fs.readFileSync(packageFile('docs', 'advisor.md'), 'utf8')
  const listed = [...manual.matchAll(/^\| `(\w+)` +\| ([\d.]+) /gm)].map(([, name, value]) => [name, Number(value)])
  expect(Object.fromEntries(listed)).toEqual(thresholdsSetting.parse(''))
})

test('advice and occurrences take as many statements for 6 agents as for 2', async () => {
  const { url } = await mockAgent(({ input, model }) => ({
    output: input,
    usage: costing(model === 'small' ? 0.1 : 1),
  }))
  async function statementsFor(count) {
    const team = await forge.tenant()
    const agent = { model: 'large', body: '{"input": "{{input}}", "model": "{{model}}"}' }
    for (const model of [undefined, undefined, 'small'])
      await Promise.all(
        range(0, count).map((n) => team.evaluate({ url, name: `a${n}`, agent, model, items: echoItems(8) })),
      )
    const statements = await recordStatements(forge.server, async () => {
      const { categories } = await team.run(`{ advice(subject: "${team.project}") { ${ADVICE} } }`)
      expect(categories).toContainEqual({ category: 'MODEL', count })
      await countsIn(team)
    })
    return statements.length
  }
  const few = await statementsFor(2)
  expect(few).toBeGreaterThan(3)
  expect(await statementsFor(6)).toBe(few)
})

describe('a fault that every job has', () => {
  const slow = async ({ input }) => sleep(30, { output: input })
  const withCeiling = (type, threshold) => ({ metrics: [{ type: 'EXACT_MATCH' }, { type, threshold }] })

  test.each([
    ['HIGH_LATENCY', { answer: slow, ...withCeiling('LATENCY', 10) }, 'over the 10 ms that its latency metric allows'],
    ['HIGH_LATENCY', { answer: slow, gate: { maxP95LatencyMs: 10 } }, 'over the ceiling of 10 ms'],
    ['COST_SPIKE', { usage: costing(0.5), ...withCeiling('COST', 0.01) }, 'over the $0.01 that its cost metric allows'],
    ['COST_SPIKE', { usage: costing(0.5), gate: { maxMeanCostUsd: 0.01 } }, 'over the ceiling of $0.01'],
    ['TOKEN_BLOAT', { usage: costing(0.5), gate: { maxMeanTokens: 50 } }, 'over the ceiling of 50'],
  ])('%s over its own ceiling (%#) is advised on in each', async (key, settings, why) => {
    const { team, run } = await builds(forge)
    for (const jobs of [1, 2, 3]) {
      await run({ items: echoItems(4), ...settings })
      const advice = await adviceOn(team)
      expect(advice.of(key)).toMatchObject({
        why: expect.stringContaining(why),
        severity: expect.stringMatching(/HIGH|CRITICAL/),
      })
      expect((await countsIn(team))[key]).toBe(jobs)
    }
  })

  test('the advice ends when the agent is within its ceiling', async () => {
    const { team, run } = await builds(forge)
    const ceilings = { ...withCeiling('COST', 0.01), gate: { maxMeanCostUsd: 0.01 } }
    await run({ usage: costing(0.5), ...ceilings })
    await run({ usage: costing(0.01), ...ceilings })
    expect((await adviceOn(team)).keys).not.toContain('COST_SPIKE')
  })

  const [A, B, C] = [range(0, 6), range(4, 10), range(12, 18)]

  test.each([
    [
      'random',
      [{ wrong: A }, { wrong: B }, { wrong: C }],
      '16 of 20 items on cases both passed and failed in 3 jobs that pinned the same.',
    ],
    ['random, then steady', [{ wrong: A }, { wrong: B }, {}], undefined],
    ['always wrong alike', [{ wrong: A }, { wrong: A }, { wrong: A }], undefined],
    ['broken from one job on', [{}, { wrong: A }, { wrong: A }], undefined],
    ['in outages', [{ broken: A }, { broken: B }, { wrong: C }], undefined],
    [
      'changed each time',
      [
        { wrong: A, label: 'a' },
        { wrong: B, label: 'b' },
        { wrong: C, label: 'c' },
      ],
      undefined,
    ],
  ])('over three jobs of one trial, an agent that is %s', async (_name, jobs, why) => {
    const { team, run } = await builds(forge)
    for (const settings of jobs) await run(settings)
    expect((await adviceOn(team)).of('FLAKY_OUTPUT')?.why).toBe(why)
  })
})
