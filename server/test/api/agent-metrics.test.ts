import { generateText, simulateReadableStream, stepCountIs, streamText, tool } from 'ai'
import { MockLanguageModelV3 } from 'ai/test'
import { describe, expect, test } from 'vitest'
import * as z from 'zod'
import { compare, exportOf, numberOf } from '../support/builds.ts'
import { useForge } from '../support/forge.ts'
import { echoItems, jsonl, mockAgent } from '../support/mock-agent.ts'
import { mockProvider } from '../support/mock-provider.ts'

const forge = useForge()

const listPasses = async (team, { id }) =>
  (await team.runs(id)).map(({ results }) => results.map(({ passed }) => passed))
const findCauses = async (team, { id }) =>
  (await team.node(id, '... on EvaluationJob { rootCause { findings { cause } } }')).rootCause.findings.map(
    ({ cause }) => cause,
  )

describe('an AI SDK agent with tools', () => {
  const usage = { inputTokens: { total: 1 }, outputTokens: { total: 1 } }
  const calling = (toolName) => ({ type: 'tool-call', toolCallId: toolName, toolName, input: '{"id":"A17"}' })
  const defineTool = (execute) => tool({ inputSchema: z.object({ id: z.string() }), execute })
  const tools = {
    find_order: defineTool(async ({ id }) => ({ id, note: 'a\0b' })),
    read_policy: defineTool(async () => '30 days'),
    refund: defineTool(async () => 'Refunded'),
  }

  /** The careful one looks two things up at once and then refunds. The hasty one refunds as it looks. */
  function createSettings(prompt) {
    const plan = prompt === 'careful' ? [['read_policy', 'find_order'], ['refund']] : [['find_order', 'refund']]
    const next = () => {
      const calls = plan.shift()?.map(calling)
      return { calls, finishReason: { unified: calls ? 'tool-calls' : 'stop' }, usage }
    }
    const model = new MockLanguageModelV3({
      async doGenerate() {
        const { calls, ...end } = next()
        return { content: calls ?? [{ type: 'text', text: 'Done' }], warnings: [], ...end }
      },
      async doStream() {
        const { calls, ...end } = next()
        const text = ['start', 'delta', 'end'].map((stage) => ({ type: `text-${stage}`, id: 't', delta: 'Done' }))
        return {
          stream: simulateReadableStream({
            chunks: [...(calls ?? text), { type: 'finish', ...end }],
            chunkDelayInMs: 5,
          }),
        }
      },
    })
    return { model, tools, prompt, stopWhen: stepCountIs(5) }
  }

  const SERVERS = {
    whole: ({ input }) => generateText(createSettings(input)),
    streamed: ({ input }, { response }) =>
      void streamText(createSettings(input)).pipeUIMessageStreamToResponse(response),
  }

  test.each(Object.keys(SERVERS))('is graded with no wrapper, %s', async (way) => {
    const [team, agent] = [await forge.tenant(), await mockAgent(SERVERS[way])]
    const metrics = [
      {
        type: 'TOOL_CALL_MATCH',
        mode: 'EXACT',
        tools: ['find_order', 'read_policy', { name: 'refund', arguments: { id: 'A17' } }],
      },
      { type: 'TOOL_CALL_MATCH', before: [['find_order', 'refund']] },
      { type: 'EXACT_MATCH', value: 'Done' },
    ]
    const job = await team.evaluate({ url: agent.url, items: [{ input: 'careful' }, { input: 'hasty' }], metrics })
    expect(await listPasses(team, job)).toEqual([
      [true, true, true],
      [false, false, true],
    ])
    expect((await team.runs(job.id))[0].toolCalls).toEqual([
      { name: 'read_policy', arguments: { id: 'A17' }, result: '30 days' },
      {
        name: 'find_order',
        arguments: { id: 'A17' },
        result: { id: 'A17', note: expect.any(String) },
        withPrevious: true,
      },
      { name: 'refund', arguments: { id: 'A17' }, result: 'Refunded' },
    ])
  })
})

describe('extracted values', () => {
  const extract = { documents: '$.sources', state: '$.account' }
  const reply = {
    output: 'Done',
    sources: [{ id: 7, text: 'Four days' }],
    account: { A17: 'open' },
    tool_calls: [{ name: 'find', result: 'Sent' }],
  }
  const ofState = { type: 'JSON_MATCH', of: 'state', value: '{"A17":"open"}' }
  const rescore = async (team, { id }, metrics) => {
    const query =
      'mutation ($id: ID!, $profile: NamedProfileVersionInput) { rescoreEvaluation(id: $id, profile: $profile) { id } }'
    return team.ended((await team.run(query, { id, profile: { name: 'again', version: { metrics } } })).id)
  }

  test('reach metrics and a scorer, are stored for a re-score, and belong to the version', async () => {
    const [team, { url }, scorer] = [
      await forge.tenant(),
      await mockAgent(() => reply),
      await mockAgent(() => ({ score: 1 })),
    ]
    const metrics = [
      ofState,
      { type: 'RETRIEVAL', column: 'relevant' },
      { type: 'CUSTOM', url: scorer.url, of: 'state' },
    ]
    const dataset = { format: 'CSV', text: 'input,relevant\nq,"7, 8"\n' }
    const job = await team.evaluate({ url, agent: { extract }, dataset, metrics })
    expect(await listPasses(team, job)).toEqual([[true, true, true]])
    const found = {
      documents: [{ id: '7', text: 'Four days' }],
      extracted: { state: reply.account },
      toolCalls: [{ name: 'find', arguments: null, result: 'Sent' }],
    }
    expect(scorer.requests[0].body).toMatchObject({
      ...found,
      output: '{"A17":"open"}',
      messages: [
        { role: 'user', content: 'q' },
        { role: 'assistant', content: 'Done', ...found },
      ],
    })
    expect(await listPasses(team, await rescore(team, job, [ofState, { ...ofState, of: 'cart' }]))).toEqual([
      [true, null],
    ])
    const other = await team.evaluate({ url, agent: { extract: { state: '$.sources' } }, dataset })
    const versions = await Promise.all(
      [job, other].map(({ id }) => team.node(id, '... on EvaluationJob { agentVersion { number } }')),
    )
    expect(versions.map(({ agentVersion }) => agentVersion.number)).toEqual([1, 2])
  })

  test('a name that is not extracted, or a bad cell, is refused before any call', async () => {
    const [team, agent] = [await forge.tenant(), await mockAgent()]
    const start = (settings) => team.start({ url: agent.url, agent: { extract }, ...settings })
    await expect(start({ metrics: [{ ...ofState, of: 'cart' }] })).rejects.toThrow(
      /JSON_MATCH reads "cart", but the agent extracts "documents", "state"/,
    )
    const checked = { format: 'JSONL', checks: 'checks', text: jsonl([{ input: 'q', checks: [ofState] }]) }
    await expect(start({ agent: {}, dataset: checked })).rejects.toThrow(
      /check reads "state", but the agent extracts nothing/,
    )
    const items = [
      { input: 'q', relevant: ['a'] },
      { input: 'r', relevant: { a: 'high' } },
    ]
    await expect(start({ items, metrics: [{ type: 'RETRIEVAL', column: 'relevant' }] })).rejects.toThrow(
      /item 2: its "relevant" has/,
    )
    expect(agent.requests).toEqual([])
  })

  test('"Try it" shows what was found, and what was not', async () => {
    const [team, { url }] = [await forge.tenant(), await mockAgent(() => reply)]
    const input = { project: team.project, input: 'q', version: { url, extract: { ...extract, cart: '$.cart' } } }
    const query =
      'mutation ($input: TryAgentInput!) { tryAgent(input: $input) { extracted { name value } toolCalls { result } } }'
    expect(await team.run(query, { input })).toEqual({
      toolCalls: [{ result: '"Sent"' }],
      extracted: [
        { name: 'documents', value: '[{"id":"7","text":"Four days"}]' },
        { name: 'state', value: '{"A17":"open"}' },
        { name: 'cart', value: null },
      ],
    })
  })

  test('a judge is not asked about documents that should have been there', async () => {
    const [team, { url }] = [await forge.tenant(), await mockAgent(() => ({ output: 'Done' }))]
    const providers = [
      { name: 'judge', type: 'CUSTOM', url: (await mockProvider({ chat: () => '{"score":1}' })).url, model: 'm' },
    ]
    const settings = { url, providers, metrics: [{ type: 'HALLUCINATION_DETECTION', provider: 'judge' }] }
    expect((await team.evaluate(settings)).summary.passed).toBe(5)
    const job = await team.evaluate({ ...settings, agent: { extract } })
    expect([job.summary.unscored, await findCauses(team, job)]).toEqual([5, ['MISSING_DATA']])
  })
})

test.each([
  ['an extracted value', { account: 2 }, 0],
  ['a document', { sources: ['b'] }, 0],
  ['an earlier turn', { output: 'Hi' }, 0],
  ["only a tool's result", { tool_calls: [{ name: 'find', result: '\0\ud800 later' }] }, 8],
])('the same last reply with another grade, where %s differs', async (_name, change, regradedOnly) => {
  const [team, agent, scorer] = [await forge.tenant(), await mockAgent(), await mockAgent()]
  const usual = { output: 'Hello', account: 1, sources: ['a'], tool_calls: [{ name: 'find', result: 'now' }] }
  const text = jsonl(echoItems(8).map(({ input }) => ({ turns: [{ user: input }, { user: 'Bye' }] })))
  function run(first, score) {
    agent.answer = ({ input }) => (input === 'Bye' ? usual : { ...usual, ...first })
    scorer.answer = () => ({ score })
    return team.evaluate({
      url: agent.url,
      agent: {
        body: '{"input":"{{input}}","thread":"{{run.session}}"}',
        extract: { documents: '$.sources', state: '$.account' },
      },
      dataset: { format: 'JSONL', turns: 'turns', text },
      metrics: [{ type: 'CUSTOM', url: scorer.url }],
    })
  }
  const [before, after] = [await run({}, 1), await run(change, 0)]
  const file = await team.upload('baseline.json', await exportOf(team, before))
  const gated = await team.run(
    'mutation ($id: ID!, $gate: GateInput) { rescoreEvaluation(id: $id, gate: $gate) { id } }',
    { id: after.id, gate: { baseline: file.id } },
  )
  await team.ended(gated.id)
  const wanted = { regradedOnly, regressed: 8 - regradedOnly }
  expect(await compare(team, before, after, 'regradedOnly regressed')).toEqual(wanted)
  expect(await team.node(gated.id, '... on EvaluationJob { comparison { regradedOnly regressed } }')).toEqual({
    comparison: wanted,
  })
})

test('a single reply whose extracted value differs is not blamed on the grader', async () => {
  const [team, agent] = [await forge.tenant(), await mockAgent()]
  function run(account) {
    agent.answer = () => ({ output: 'Done', account })
    const metrics = [{ type: 'EXACT_MATCH', of: 'state', value: 'cancelled' }]
    return team.evaluate({ url: agent.url, agent: { extract: { state: '$.account' } }, items: echoItems(8), metrics })
  }
  const comparison = await compare(team, await run('cancelled'), await run('open'), 'verdict regradedOnly')
  expect(comparison).toEqual({ verdict: 'REGRESSED', regradedOnly: 0 })
})

test('root causes tell a wrong, a missing and a forbidden call, and a poor retrieval, from a wrong answer', async () => {
  const refund = (amount) => ({ name: 'refund', arguments: { amount } })
  const faults = {
    WRONG_TOOL_CALL: { tool_calls: [refund(2)] },
    MISSING_TOOL_CALL: { tool_calls: [], output: 'no idea' },
    FORBIDDEN_TOOL_CALL: { tool_calls: ['drop'] },
    POOR_RETRIEVAL: { sources: ['b'], output: 'no idea' },
    WRONG_ANSWER: { output: 'no idea' },
  }
  const answer = ({ input }) => ({
    output: input,
    tool_calls: [refund(1)],
    sources: ['a'],
    ...Object.values(faults)[numberOf(input) % 5],
  })
  const [team, { url }] = [await forge.tenant(), await mockAgent(answer)]
  const job = await team.evaluate({
    url,
    agent: { extract: { documents: '$.sources' } },
    items: echoItems(20).map((item) => ({ ...item, relevant: 'a' })),
    metrics: [
      { type: 'EXACT_MATCH' },
      { type: 'TOOL_CALL_MATCH', tools: [refund(1)] },
      { type: 'TOOL_CALL_MATCH', forbidden: ['drop'] },
      { type: 'RETRIEVAL', column: 'relevant' },
    ],
  })
  const { rootCause } = await team.node(job.id, '... on EvaluationJob { rootCause { findings { cause runs } } }')
  expect(rootCause.findings).toEqual(
    Object.keys(faults)
      .sort()
      .map((cause) => ({ cause, runs: 4 })),
  )
})
