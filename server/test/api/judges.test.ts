import { expect, test } from 'vitest'
import { COLUMNS, expectConsistent, useForge } from '../support/forge.ts'
import { barrier, echo, echoItems, mockAgent, never } from '../support/mock-agent.ts'

const forge = useForge()

const USAGE = { prompt_tokens: 1000, completion_tokens: 100, prompt_tokens_details: { cached_tokens: 800 } }
const says = (content, finish_reason = 'stop') => ({
  choices: [{ index: 0, message: { role: 'assistant', content }, finish_reason }],
  usage: USAGE,
})
const answerIn = ({ messages }) => /<answer-\w+>\n([^]*)\n<\/answer/.exec(messages.at(-1).content)[1]

async function setUp(answer, settings = {}) {
  const [team, agent, judge] = [await forge.tenant(), await mockAgent(), await mockAgent(answer)]
  const providers = [
    {
      name: 'judge',
      type: 'OPENAI',
      url: `${judge.url}v1`,
      apiKey: 'judge-key-0123456789',
      model: 'grader',
      ...settings,
    },
  ]
  const described = {
    url: agent.url,
    providers,
    metrics: [{ type: 'LLM_JUDGE', provider: 'judge', rubric: 'Matches {{expected}}' }],
    retries: 0,
  }
  return { team, agent, judge, described }
}

const resultsOf = async (team, { id }) =>
  (await team.runs(id)).map(({ outcome, results }) => [outcome, results[0].score])

test('a judge gets the rubric and the fenced texts, and its cost is kept apart', async () => {
  const prices = { input: 10, cachedInput: 1, output: 20 }
  const { team, judge, described } = await setUp(
    (body) => says(JSON.stringify({ reasoning: 'Because', score: answerIn(body) === 'item-0' ? 0.69 : 0.7 })),
    { prices },
  )
  const job = await team.evaluate({ ...described, items: echoItems(2), concurrency: 1 })
  expect(await team.runs(job.id)).toMatchObject([
    { outcome: 'FAILED', costUsd: null, judgeCostUsd: 0.0048, results: [{ score: 0.69, detail: 'Because' }] },
    { outcome: 'PASSED' },
  ])
  const { summary } = await team.node(job.id, '... on EvaluationJob { summary { costUsd judgeCostUsd inputTokens } }')
  expect(summary).toEqual({ costUsd: null, judgeCostUsd: 0.0096, inputTokens: null })
  const [{ body, headers, url }] = judge.requests
  expect([url, headers.authorization, body.model]).toEqual([
    '/v1/chat/completions',
    'Bearer judge-key-0123456789',
    'grader',
  ])
  expect(body.messages[0].content).toContain('Rubric:\nMatches item-0')
  expect(body.response_format.json_schema.schema.required).toContain('score')
})

test('a server that refuses structured output is asked in plain words, with no option that was not asked for', async () => {
  const { team, judge, described } = await setUp((body, { response }) =>
    body.response_format
      ? response.writeHead(400).end('{"error":{"message":"response_format is not supported"}}')
      : says('Sure: {"score":1}'),
  )
  expect((await team.evaluate({ ...described, concurrency: 1 })).summary.passed).toBe(5)
  expect(judge.requests).toHaveLength(6)
  expect(Object.keys(judge.requests[1].body).sort()).toEqual(['messages', 'model'])
})

test('an unusable reply is asked for once more, and is then unscored with the reason', async () => {
  const replies = {
    second: ['Looks fine to me', '{"score":1}'],
    range: ['{"score":8}', '{"score":8}'],
    cut: ['<think>Hm', '<think>Hm'],
    draft: ['If it is right I give {"score":1}, but', 'Perhaps {"score":1}, unless'],
  }
  const { team, judge, described } = await setUp((body) =>
    says(replies[answerIn(body)].shift(), answerIn(body) === 'draft' ? 'length' : 'stop'),
  )
  const job = await team.evaluate({
    ...described,
    items: Object.keys(replies).map((input) => ({ input, expected: 'x' })),
  })
  expect((await team.runs(job.id)).map(({ outcome, results }) => [outcome, results[0].detail])).toEqual([
    ['PASSED', null],
    ['UNSCORED', expect.stringContaining('not a number from 0 to 1')],
    ['UNSCORED', expect.stringContaining('cut off')],
    ['UNSCORED', expect.stringContaining('cut off at the token limit')],
  ])
  expect(judge.requests).toHaveLength(8)
})

test('a judge that is down for half the items leaves the gate undecided, until the outputs are scored again', async () => {
  const { team, agent, judge, described } = await setUp((body, { response }) =>
    Number(answerIn(body).at(-1)) % 2
      ? response.writeHead(500).end('down for judge-key-0123456789')
      : says('{"score":1}'),
  )
  const job = await team.evaluate({ ...described, items: echoItems(10), gate: { minPassRate: 0.9 } })
  expect(job.gate).toEqual({ outcome: 'UNDECIDED', reasons: [expect.stringContaining('5 of 10 scored'), COLUMNS] })
  expect((await team.runs(job.id))[1].results[0].detail).toBe('The judge failed. HTTP 500. It said: down for [secret]')

  judge.answer = () => says('{"score":1}')
  const again = await team.ended((await team.act('rescoreEvaluation', job.id)).id)
  expect([again.gate.outcome, again.summary.passed, agent.requests.length]).toEqual(['PASS', 10, 10])
  expect(await team.job(job.id)).toEqual(job)
})

test("a judge's 429 is waited out, and its spent quota stops the job until it is resumed", async () => {
  const { team, judge, described } = await setUp((_body, { response, call }) => {
    if (call === 1) return response.writeHead(429, { 'retry-after': '1' }).end()
    return call === 4 ? response.writeHead(429).end('{"error":{"code":"insufficient_quota"}}') : says('{"score":1}')
  })
  const job = await team.evaluate({ ...described, concurrency: 1 })
  expect(job).toMatchObject({ status: 'FAILED', stopCause: 'QUOTA', summary: { passed: 2, unscored: 0 } })
  expect(judge.requests[1].at - judge.requests[0].at).toBeGreaterThanOrEqual(995)
  await team.act('resumeEvaluation', job.id)
  expect((await team.ended(job.id)).summary.passed).toBe(5)
})

test("a job keeps its judge's URL and model when the provider is edited under it", async () => {
  const hold = barrier()
  const { team, judge, described } = await setUp(async () => (await hold.opened, says('{"score":1}')))
  const other = await mockAgent(() => says('{"score":0}'))
  const job = await team.start({ ...described, concurrency: 1 })
  const moved = [{ ...described.providers[0], url: other.url, model: 'another', apiKey: 'the-other-key-0123' }]
  const later = await team.evaluate({ ...described, providers: moved })
  hold.open()
  expect([(await team.ended(job.id)).summary.passed, later.summary.passed]).toEqual([5, 0])
  expect(judge.requests.at(-1)).toMatchObject({
    body: { model: 'grader' },
    headers: { authorization: 'Bearer judge-key-0123456789' },
  })
})

test("a provider's stated rate limit spaces its calls, and judges count towards maxCostUsd", async () => {
  const { team, judge, described } = await setUp(() => says('{"score":1}'), {
    requestsPerMinute: 600,
    prices: { input: 1000, output: 0 },
  })
  const job = await team.evaluate({ ...described, items: echoItems(50), concurrency: 3, maxCostUsd: 4 })
  expect(job).toMatchObject({ stopCause: 'COST_LIMIT' })
  expect(judge.requests.length).toBeLessThan(8)
  expect(judge.requests[3].at - judge.requests[0].at).toBeGreaterThan(200)
})

test("jobs that run at once divide a provider's stated rate limit", async () => {
  const { team, judge, described } = await setUp(() => says('{"score":1}'), { requestsPerMinute: 600 })
  const { url } = await mockAgent(never)
  const others = []
  for (const name of ['a', 'b', 'c', 'd']) others.push(await team.start({ ...described, name, url }))
  await team.evaluate({ ...described, items: echoItems(6) })
  // Five gaps take 2.5 seconds at a fifth of the limit, and half a second at the whole of it.
  expect(judge.requests[5].at - judge.requests[0].at).toBeGreaterThan(1300)
  for (const { id } of others) await team.act('cancelEvaluation', id)
})

test('semantic similarity is the cosine of the two embeddings', async () => {
  const vectors = { same: [1, 2], near: [2, 1], opposite: [-1, -2], zero: [0, 0] }
  const { team, described } = await setUp(({ input }) => ({
    data: input.map((text, index) => ({ index, embedding: vectors[text] })),
    usage: { prompt_tokens: 2 },
  }))
  const items = Object.keys(vectors).map((input) => ({ input, expected: 'same' }))
  const job = await team.evaluate({
    ...described,
    items,
    metrics: [{ type: 'SEMANTIC_SIMILARITY', provider: 'judge', threshold: 0.9 }],
  })
  expect(await resultsOf(team, job)).toEqual([
    ['PASSED', 1],
    ['FAILED', 0.8],
    ['FAILED', 0],
    ['UNSCORED', null],
  ])

  const { id } = await team.run(`{ provider(project: "${team.project}", slug: "judge") { id } }`)
  await team.act('updateProvider', id, 'input: { revision: 1, type: GROQ }')
  await expect(team.act('rescoreEvaluation', job.id)).rejects.toThrow(/needs embeddings/)
})

test('`negate` reverses a judge and a similarity, and leaves what is unscored', async () => {
  const vectors = { yes: [1, 0], no: [0, 1], unsure: [0, 0] }
  const { team, described } = await setUp((body) =>
    body.input
      ? { data: body.input.map((text, index) => ({ index, embedding: vectors[text] })), usage: { prompt_tokens: 2 } }
      : says(JSON.stringify({ reasoning: 'Because', score: { yes: 1, no: 0 }[answerIn(body)] })),
  )
  const job = await team.evaluate({
    ...described,
    items: Object.keys(vectors).map((input) => ({ input, expected: 'yes' })),
    metrics: ['LLM_JUDGE', 'SEMANTIC_SIMILARITY'].map((type) => ({ type, provider: 'judge', negate: true })),
  })
  const seen = (await team.runs(job.id)).map(({ results }) => results.flatMap(({ passed, score }) => [passed, score]))
  expect(seen).toEqual([
    [false, 0, false, 0],
    [true, 1, true, 1],
    [null, null, null, null],
  ])
})

test('the RAG preset judges against the context column', async () => {
  const { team, judge, described } = await setUp(() => says('{"score":1}'))
  const profile = { name: 'rag', version: { preset: 'RAG', judge: 'judge' } }
  const job = await team.evaluate({ ...described, profile, items: [{ input: 'q', context: 'the source text' }] })
  expect(job.summary.metrics.map(({ label, passed }) => [label, passed])).toEqual([
    ['NON_EMPTY', 1],
    ['Grounded', 1],
    ['Answers the question', 1],
  ])
  expect(judge.requests[0].body.messages[1].content).toMatch(/<context-\w+>\nthe source text/)
  await expect(team.start({ ...described, profile })).rejects.toThrow(/Grounded uses \{\{context\}\}/)
  await expect(team.start({ ...described, profile: { name: 'rag', version: { preset: 'RAG' } } })).rejects.toThrow(
    /Choose its provider \(`judge`\)/,
  )
})

test("a judge with no model, an unknown one and another tenant's are refused before any call", async () => {
  const { team, agent, described } = await setUp(() => says('{"score":1}'), { model: undefined })
  await expect(team.start(described)).rejects.toThrow(/LLM_JUDGE has no model/)
  await expect(team.start({ ...described, providers: [] })).rejects.toMatchObject({ code: 'NOT_FOUND' })
  const theirs = await setUp(() => says('{"score":1}'))
  const job = await theirs.team.evaluate(theirs.described)
  const { provider } = (await theirs.team.node(job.id, '... on EvaluationJob { metrics { options } }')).metrics[0]
    .options
  await expect(team.start({ ...described, metrics: [{ type: 'LLM_JUDGE', provider }] })).rejects.toMatchObject({
    code: 'NOT_FOUND',
  })
  await expect(theirs.team.act('deleteProvider', provider)).rejects.toMatchObject({ code: 'CONFLICT' })
  expect(agent.requests).toEqual([])
})

test('retrying errors calls only those, and re-scoring calls none; each names its source', async () => {
  const team = await forge.tenant()
  const agent = await mockAgent((body, { response }) =>
    body.input.endsWith('7')
      ? { ...echo(body), usage: { cost: 1 }, tool_calls: [{ name: 'look', args: { n: 1 } }] }
      : response.writeHead(500).end(),
  )
  const first = await team.evaluate({
    url: agent.url,
    items: echoItems(300),
    trials: 2,
    retries: 0,
    template: '{{input}}',
    maxCostUsd: 61,
  })
  expect(first.summary).toMatchObject({ passed: 60, errored: 540 })

  const profile =
    'profile: { name: "tools", version: { metrics: [{ type: TOOL_CALL_MATCH, tools: [{ name: "look", arguments: { n: 1 } }] }, { type: CONTAINS, value: "27" }] } }'
  const rescored = await team.ended(
    (await team.act('rescoreEvaluation', first.id, `${profile} gate: { minPassRate: 0.01 }`)).id,
  )
  expect(rescored).toMatchObject({
    gate: { outcome: 'PASS' },
    summary: { passed: 8, failed: 52, errored: 540, costUsd: 60, metrics: [{ passed: 60 }, { passed: 8 }] },
  })
  expect(agent.requests).toHaveLength(600)

  agent.answer = (body) => ({ ...echo(body), usage: { cost: 0.1 } })
  const retried = await team.ended((await team.act('retryErrors', first.id)).id)
  expect(retried).toMatchObject({ status: 'COMPLETED', summary: { passed: 600, costUsd: 114 } })
  expect(agent.requests).toHaveLength(1140)
  const { id, ...copied } = (await expectConsistent(team, retried.id))[14]
  expect((await team.runs(first.id))[14]).toMatchObject(copied)
  expect(await team.node(retried.id, '... on EvaluationJob { derivation source { id } }')).toEqual({
    derivation: 'RETRY_ERRORS',
    source: { id: first.id },
  })
  expect(await team.job(first.id)).toEqual(first)
  await expect(team.act('retryErrors', retried.id)).rejects.toThrow(/no errored run/)
})

test("a provider's model can be the agent: asked, priced, tried and checked", async () => {
  const { team, judge, described } = await setUp(
    (body) => (body ? says(`<think>hm</think>${body.messages.at(-1).content}`) : { data: [{ id: 'grader' }] }),
    {
      prices: { input: 10, cachedInput: 1, output: 20 },
    },
  )
  const messages = [
    { role: 'system', content: 'Be brief' },
    { role: 'user', content: 'second' },
  ]
  const settings = {
    providers: described.providers,
    agent: { provider: 'judge', parameters: { temperature: 0.5 } },
    concurrency: 1,
  }
  const job = await team.evaluate({
    ...settings,
    items: [
      { input: 'first', expected: 'first' },
      { input: messages, expected: 'second' },
    ],
  })
  expect(job.summary).toMatchObject({ passed: 2, inputTokens: 2000, cachedTokens: 1600, costUsd: 0.0096 })
  expect(judge.requests[1].body).toEqual({ model: 'grader', temperature: 0.5, messages })
  await team.evaluate({ ...settings, model: 'override' })
  expect(judge.requests.at(-1).body.model).toBe('override')

  const tried = await team.run(
    `mutation { tryAgent(input: { project: "${team.project}", version: { provider: "judge" }, input: "hello" }) { output error } }`,
  )
  expect(tried).toEqual({ output: 'hello', error: null })
  const check = await team.run(`mutation { checkAgentHealth(id: "${job.agent.id}") { state probe } }`)
  expect(check).toEqual({ state: 'HEALTHY', probe: `GET ${judge.url}v1/models` })
  const { provider, url } = await team.node(
    job.agentVersion.id,
    '... on AgentVersion { url provider { id } headers { name } }',
  )
  expect(url).toBeNull()
  await expect(team.act('deleteProvider', provider.id)).rejects.toMatchObject({ code: 'CONFLICT' })
  await expect(team.start({ ...settings, url: judge.url })).rejects.toThrow(/takes no url/)
  await team.act('updateProvider', provider.id, 'input: { revision: 1, enabled: false }')
  await expect(team.start({ agent: settings.agent })).rejects.toThrow(/switched off/)
})

test('an HTTP agent that names a known model is priced from the table, and an unknown one is not priced', async () => {
  const team = await forge.tenant()
  const { url } = await mockAgent((body) => ({
    ...echo(body),
    usage: { prompt_tokens: 1_000_000, completion_tokens: 0 },
  }))
  const costOf = async (model) => (await team.evaluate({ url, agent: { model }, items: echoItems(1) })).summary.costUsd
  expect([await costOf('gpt-4o-mini'), await costOf('our-own-model')]).toEqual([0.15, null])
})

test('a judge sees the tool calls', async () => {
  const { team, agent, judge, described } = await setUp(() => says('{"score":1}'))
  const call = { id: 'a', type: 'function', function: { name: 'refund', arguments: '{"order":7}' } }
  agent.answer = () => ({ choices: [{ message: { content: null, tool_calls: [call] } }] })
  await team.evaluate({ ...described, items: echoItems(1) })
  expect(judge.requests[0].body.messages[1].content).toMatch(/<tool_calls-\w+>\n.*refund.*7.*\n<\/tool_calls/)
})

test('a retry does not call a provider that was switched off', async () => {
  const { team, agent, described } = await setUp(() => says('{"score":1}'))
  agent.answer = (body, { response, call }) => (call === 1 ? response.writeHead(500).end() : echo(body))
  const job = await team.evaluate({ ...described, items: echoItems(2) })
  const { project } = await team.node(
    job.id,
    '... on EvaluationJob { project { providers { nodes { id revision } } } }',
  )
  const [{ id, revision }] = project.providers.nodes
  await team.act('updateProvider', id, `input: { revision: ${revision}, enabled: false }`)
  await expect(team.act('retryErrors', job.id)).rejects.toThrow(/switched off/)
})

test('a re-score does not grade an output that lost a secret', async () => {
  const { team, described } = await setUp(() => says('{"score":1}'))
  const items = [...echoItems(1), { input: 'judge-key-0123456789', expected: 'judge-key-0123456789' }]
  const job = await team.evaluate({ ...described, metrics: [{ type: 'EXACT_MATCH' }, ...described.metrics], items })
  expect(job.summary).toMatchObject({ passed: 2 })
  const again = await team.ended((await team.act('rescoreEvaluation', job.id)).id)
  expect((await resultsOf(team, again)).map(([outcome]) => outcome)).toEqual(['PASSED', 'UNSCORED'])
})

test.each(['judge', 'scorer'])(
  'a %s with a bad key stops the job before the agent is paid for the rest',
  async (kind) => {
    const { team, agent, judge, described } = await setUp((_body, { response }) => response.writeHead(401).end())
    const metrics = kind === 'judge' ? described.metrics : [{ type: 'CUSTOM', url: judge.url }]
    const job = await team.evaluate({ ...described, metrics, items: echoItems(40), concurrency: 1 })
    expect(job).toMatchObject({
      status: 'FAILED',
      stopCause: 'CALLS_FAILED',
      statusReason: expect.stringMatching(/(grader of "judge"|scorer at \S+) failed .* 20 runs in a row.* HTTP 401/),
    })
    expect([agent.requests.length, job.summary.unscored]).toEqual([20, 20])

    judge.answer = () => ({ ...says('{"score":1}'), score: 1 })
    await team.ended((await team.act('resumeEvaluation', job.id)).id)
    const whole = await team.ended((await team.act('rescoreEvaluation', job.id)).id)
    expect([whole.summary.passed, agent.requests.length]).toEqual([40, 40])
  },
)

test.each([
  ['is overloaded', 500, () => true],
  ['refuses most items', 400, (body) => !answerIn(body).endsWith('9')],
  ['refuses structured output', 400, (body) => body.response_format],
])('a judge that %s does not stop the job', async (_name, status, refuses) => {
  const { team, described } = await setUp((body, { response }) =>
    refuses(body) ? response.writeHead(status).end() : says('{"score":1}'),
  )
  const job = await team.evaluate({ ...described, items: echoItems(30), concurrency: 1 })
  expect([job.status, job.summary.total]).toEqual(['COMPLETED', 30])
})

test("only the agent's calls are in the run's trace, and no stored header sets a trace", async () => {
  const stored = `00-${'1'.repeat(32)}-${'1'.repeat(16)}-01`
  const headers = [{ name: 'TraceParent', value: stored }]
  const { team, agent, judge, described } = await setUp(() => ({ ...says('{"score":1}'), score: 1 }), { headers })
  const metrics = [...described.metrics, { type: 'CUSTOM', url: judge.url, headers }]
  await team.evaluate({ ...described, agent: { headers }, metrics, items: echoItems(1) })
  const traces = [...agent.requests, ...judge.requests].map(
    (request) => /^00-([0-9a-f]{32})-[0-9a-f]{16}-01$/.exec(request.headers.traceparent)[1],
  )
  const { traceId } = await team.node(agent.requests[0].headers['x-forge-run-id'], '... on Run { traceId }')
  expect(traces.map((trace) => trace === traceId)).toEqual([true, false, false])
  expect(traces).not.toContain('1'.repeat(32))
})

test("a model's 409, and its overload or rate limit inside a 200, are tried again under the same ids", async () => {
  const faults = [
    (response) => response.writeHead(409).end(),
    () => ({ error: { type: 'overloaded_error' } }),
    () => ({ error: { code: 429 } }),
  ]
  const { team, judge, described } = await setUp(
    (_body, { response, call }) => faults[call - 1]?.(response) ?? says('a'),
  )
  const settings = {
    providers: described.providers,
    url: undefined,
    agent: { provider: 'judge' },
    items: [{ input: 'a' }],
    metrics: [{ type: 'NON_EMPTY' }],
  }
  const job = await team.evaluate({ ...settings, retries: 2 })
  const [{ id, ...run }] = (await team.node(job.id, '... on EvaluationJob { runs { nodes { id outcome attempts } } }'))
    .runs.nodes
  expect(run).toEqual({ outcome: 'PASSED', attempts: 4 })
  expect(judge.requests.map(({ headers }) => [headers['x-forge-job-id'], headers['x-forge-run-id']])).toEqual(
    Array.from({ length: 4 }, () => [job.id, id]),
  )

  judge.answer = () => ({ error: { code: 502, message: 'No upstream for judge-key-0123456789' } })
  expect(await team.runs((await team.evaluate({ ...settings, retries: 0 })).id)).toMatchObject([
    {
      errorClass: 'SERVER_ERROR',
      httpStatus: 200,
      error: expect.stringMatching(/^HTTP 200, .*upstream for \[secret]/),
    },
  ])
})
