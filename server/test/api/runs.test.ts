import { gzipSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { COLUMNS, expectConsistent, useForge } from '../support/forge.ts'
import { barrier, echo, echoItems, mockAgent } from '../support/mock-agent.ts'

const forge = useForge()

const runsOf = async (team, id, args, fields = 'totalCount nodes { sequence }') =>
  (await team.node(id, `... on EvaluationJob { runs(${args}) { ${fields} } }`)).runs

test('a run keeps what was sent, what came back and its trace', async () => {
  const team = await forge.tenant()
  const agent = await mockAgent(() => ({
    choices: [
      {
        message: {
          content: '<think>maybe 5</think>4',
          tool_calls: [{ function: { name: 'add', arguments: '{"a":2}' } }],
        },
        finish_reason: 'length',
      },
    ],
    usage: { prompt_tokens: 1000, completion_tokens: 7, prompt_tokens_details: { cached_tokens: 800 }, cost: 0.0021 },
  }))
  const items = [{ input: '2+2', expected: '4', tone: 'kind' }]
  const job = await team.evaluate({ url: agent.url, items, template: 'Be {{tone}}: {{input}}' })
  expect(job.summary).toMatchObject({
    passed: 1,
    truncated: 1,
    inputTokens: 1000,
    outputTokens: 7,
    cachedTokens: 800,
    costUsd: 0.0021,
  })

  const [{ headers, body }] = agent.requests
  expect(body).toEqual({ input: 'Be kind: 2+2' })
  expect(headers['x-forge-job-id']).toBe(job.id)
  const fields =
    'input output reasoning toolCalls status truncated attempts httpStatus costUsd traceId job { id } item { input expected }'
  expect(await team.node(headers['x-forge-run-id'], `... on Run { ${fields} }`)).toEqual({
    input: 'Be kind: 2+2',
    output: '4',
    reasoning: 'maybe 5',
    toolCalls: '[{"name":"add","arguments":{"a":2}}]',
    status: 'SUCCEEDED',
    truncated: true,
    attempts: 1,
    httpStatus: 200,
    costUsd: 0.0021,
    traceId: /^00-([0-9a-f]{32})-(?!0{16})[0-9a-f]{16}-01$/.exec(headers.traceparent)[1],
    job: { id: job.id },
    item: { input: '2+2', expected: '4' },
  })
})

test('digits reach the agent, the API and the export as they were written', async () => {
  const team = await forge.tenant()
  const agent = await mockAgent((_body, { response }) =>
    response.writeHead(200).end('{"output":{"order":9007199254740993}}'),
  )
  const text = '{"input":{"order":9007199254740993,"price":1.10},"expected":{"order":9007199254740993},"code":1.50}\n'
  const job = await team.evaluate({
    url: agent.url,
    dataset: { format: 'JSONL', text },
    metrics: [{ type: 'JSON_MATCH' }],
  })
  expect(job.summary.passed).toBe(1)
  expect(agent.requests[0].raw).toBe('{"input":{"order":9007199254740993,"price":1.10}}')
  expect((await runsOf(team, job.id, 'first: 1', 'nodes { input }')).nodes).toEqual([
    { input: '{"order":9007199254740993,"price":1.10}' },
  ])
  const line = await (await team.fetch(`/exports/${job.id}?format=jsonl`)).text()
  expect(line).toContain('"input":{"order":9007199254740993,"price":1.10},"expected":{"order":9007199254740993}')
  expect(line).toContain('"columns":{"code":1.50}')
})

test('digits in parameters, metadata and expected arguments are kept when these are given as JSON text', async () => {
  const team = await forge.tenant()
  const agent = await mockAgent(({ input }, { response }) =>
    response.writeHead(200).end(`{"output":"","tool_calls":[{"name":"refund","args":{"order":${input}}}]}`),
  )
  const parameters = '{"seed":9007199254740993,"price":1.1}'
  const settings = {
    url: agent.url,
    agent: { parameters, body: '{"input":"{{input}}","with":"{{parameters}}"}' },
    items: [{ input: '9007199254740993' }, { input: '9007199254740992' }],
    metrics: [{ type: 'TOOL_CALL_MATCH', tools: [{ name: 'refund', arguments: '{"order":9007199254740993}' }] }],
  }
  const job = await team.evaluate(settings)
  expect(agent.requests[0].raw).toContain(`"with":${parameters}`)
  expect((await team.runs(job.id)).map(({ outcome }) => outcome)).toEqual(['PASSED', 'FAILED'])

  const next = await team.run(
    `mutation ($id: ID!, $input: AgentVersionInput!) { createAgentVersion(agentId: $id, input: $input) { id parameters } }`,
    { id: job.agent.id, input: { ...settings.agent, url: agent.url, parameters: '{"seed":1,"price":1.10}' } },
  )
  expect(next.parameters).toEqual({ seed: 1, price: 1.1 })
  expect(await team.node(job.agentVersion.id, '... on AgentVersion { parameters }')).toEqual({ parameters })
  expect(
    await team.run(`{ versionDiff(from: "${job.agentVersion.id}", to: "${next.id}") { fields { path before } } }`),
  ).toEqual({ fields: [{ path: 'parameters.seed', before: '9007199254740993' }] })
  expect(
    await team.run(
      `mutation ($id: ID!, $metadata: JSON) { updateAgent(id: $id, input: { revision: 1, metadata: $metadata }) { metadata } }`,
      { id: job.agent.id, metadata: parameters },
    ),
  ).toEqual({ metadata: parameters })
  await expect(team.start({ ...settings, agent: { parameters: JSON.parse(parameters) } })).rejects.toThrow(
    /would be rounded. Give the whole object as JSON text/,
  )
})

test('odd replies become errors or visible marks, and never stop the job', async () => {
  const team = await forge.tenant()
  const replies = {
    nul: () => ({
      output: 'a\0b\ud800',
      reasoning: '\0',
      finish_reason: '\0',
      tool_calls: [{ name: '\0', args: { '\0': '\udc00' } }],
    }),
    huge: () => ({ output: 'x'.repeat(10_000_001) }),
    keys: () => ({ reply: 'hi', '\0': 1 }),
    tokens: () => ({ output: 'ok', usage: { prompt_tokens: 1e30, completion_tokens: -4, cost: 'free' } }),
    error: (response) => response.writeHead(400).end('bad \0 request'),
    gzip: (response) => response.writeHead(200, { 'content-encoding': 'gzip' }).end(gzipSync('packed')),
    bomb: (response) => response.writeHead(200, { 'content-encoding': 'gzip' }).end(gzipSync('x'.repeat(10_000_001))),
    nothing: (response) => response.writeHead(204).end(),
    paid: () => ({ error: 'refused', usage: { cost: 2 } }),
    oversized: (response) => response.writeHead(429).end('Request too large for this model'),
    deep: (response) =>
      response.writeHead(200).end(`{"tool_calls":[{"name":"f","args":${'['.repeat(20_000)}${']'.repeat(20_000)}}]}`),
    drip(response) {
      const timer = setInterval(() => response.write(' '), 50)
      response.writeHead(200).on('close', () => clearInterval(timer))
    },
  }
  const agent = await mockAgent(({ input }, { response }) => replies[input](response))
  const items = Object.keys(replies).map((input) => ({ input }))
  const job = await team.evaluate({
    url: agent.url,
    items,
    metrics: [{ type: 'NON_EMPTY' }],
    retries: 0,
    timeoutMs: 3000,
  })
  expect(job.status).toBe('COMPLETED')
  expect(await expectConsistent(team, job.id)).toMatchObject([
    { outcome: 'PASSED', output: 'a␀b�' },
    { errorClass: 'UNREADABLE_REPLY', error: expect.stringContaining('10 MB') },
    { errorClass: 'UNREADABLE_REPLY', error: expect.stringContaining('"reply"') },
    { outcome: 'PASSED', inputTokens: null, outputTokens: null, costUsd: null },
    { error: expect.stringContaining('bad ␀ request') },
    { outcome: 'PASSED', output: 'packed' },
    { errorClass: 'UNREADABLE_REPLY', error: expect.stringContaining('10 MB') },
    { errorClass: 'UNREADABLE_REPLY', httpStatus: 204 },
    { outcome: 'ERRORED', costUsd: 2 },
    { outcome: 'ERRORED', httpStatus: 429, attempts: 1 },
    { error: expect.stringContaining('nested over 200 deep') },
    { errorClass: 'TIMEOUT' },
  ])

  agent.answer = ({ input }) =>
    input === 'item-0' ? JSON.parse(`${'{"a":'.repeat(99)}1${'}'.repeat(99)}`) : echo({ input })
  const searched = await team.evaluate({ url: agent.url, agent: { usage: '$..usage' } })
  expect(searched).toMatchObject({ status: 'COMPLETED', summary: { errored: 1, passed: 4 } })
})

test('missing data is unscored, and leaves a floor undecided only when it could tip it', async () => {
  const team = await forge.tenant()
  const { url } = await mockAgent()
  const items = echoItems(10).map((item, index) => (index < 5 ? item : { input: item.input }))
  const run = (minPassRate) => team.evaluate({ url, items, metrics: [{ type: 'EXACT_MATCH' }], gate: { minPassRate } })
  const job = await run(0.9)
  expect(job.summary).toMatchObject({ passed: 5, unscored: 5, passRate: 1, costUsd: null, inputTokens: null })
  expect(job.gate).toEqual({ outcome: 'UNDECIDED', reasons: [expect.stringContaining('5 of 10 scored'), COLUMNS] })
  expect((await run(0.5)).gate.outcome).toBe('PASS')

  const byDefault = await team.evaluate({ url, items })
  expect(byDefault.summary).toMatchObject({
    passed: 5,
    metrics: [
      { label: 'NON_EMPTY', passed: 10 },
      { label: 'EXACT_MATCH', passed: 5, unscored: 5 },
    ],
  })
  expect(byDefault.gate.reasons[1]).toMatch(/^Nothing checks the answers to 5 items/)
})

test('two metrics of one type stay apart, and runs can be filtered and paged', async () => {
  const team = await forge.tenant()
  const agent = await mockAgent((body, { response }) =>
    body.input === 'item-7' ? response.writeHead(403).end() : echo(body),
  )
  const metrics = [
    { type: 'CONTAINS', value: 'item' },
    { type: 'CONTAINS', value: '1' },
  ]
  const { id, summary } = await team.evaluate({ url: agent.url, items: echoItems(12), metrics })
  expect(summary.metrics).toMatchObject([
    { label: 'CONTAINS', passed: 11, failed: 0, passRate: 11 / 12 },
    { label: 'CONTAINS 2', passed: 3, failed: 8, passRate: 3 / 12, meanScore: expect.closeTo(3 / 11) },
  ])
  const sequences = async (args) => (await runsOf(team, id, args)).nodes.map((run) => run.sequence)
  expect(await sequences('outcomes: [PASSED]')).toEqual([2, 11, 12])
  expect(await sequences('errorClass: AUTHENTICATION')).toEqual([8])
  expect(await sequences('search: "ITEM-1"')).toEqual([2, 11, 12])
  expect(await sequences('search: "%"')).toEqual([])
  expect(await sequences('outcomes: [PASSED], skip: 1')).toEqual([11, 12])
  const slowest = await runsOf(team, id, 'order: SLOWEST, first: 5', 'pageInfo { endCursor } nodes { latencyMs }')
  const rest = await runsOf(team, id, `order: SLOWEST, after: "${slowest.pageInfo.endCursor}"`, 'nodes { latencyMs }')
  expect([...slowest.nodes, ...rest.nodes].map((run) => run.latencyMs)).toEqual(
    (await team.runs(id)).map((run) => run.latencyMs).sort((a, b) => b - a),
  )
  const { latencyHistogram } = await team.node(id, '... on EvaluationJob { latencyHistogram { count } }')
  expect(latencyHistogram.reduce((sum, { count }) => sum + count, 0)).toBe(11)
  expect(await runsOf(team, id, 'failedMetric: "CONTAINS 2", first: 2')).toEqual({
    totalCount: 8,
    nodes: [{ sequence: 1 }, { sequence: 3 }],
  })

  const { pageInfo } = await runsOf(team, id, 'first: 10', 'pageInfo { endCursor hasNextPage }')
  expect(pageInfo.hasNextPage).toBe(true)
  expect(await sequences(`after: "${pageInfo.endCursor}"`)).toEqual([11, 12])
  await expect(sequences('first: 501')).rejects.toMatchObject({ code: 'BAD_INPUT', fields: [{ path: 'first' }] })
  await expect(sequences('after: "nonsense"')).rejects.toMatchObject({ code: 'BAD_INPUT' })
})

test('large outputs are previewed in pages and exported whole', async () => {
  const team = await forge.tenant()
  const output = 'é'.repeat(1_500_000)
  const { id } = await team.evaluate({
    url: (await mockAgent(() => ({ output }))).url,
    items: echoItems(36),
    concurrency: 4,
  })
  const { nodes } = await runsOf(team, id, 'first: 50', 'nodes { output(maxLength: 5) }')
  expect(nodes).toEqual(Array(36).fill({ output: 'ééééé…' }))
  expect((await runsOf(team, id, 'first: 1', 'nodes { output }')).nodes[0].output === output).toBe(true)
  await expect(runsOf(team, id, 'first: 50', 'nodes { output }')).rejects.toMatchObject({ code: 'TOO_LARGE' })
  expect((await team.runs(id)).map((run) => [run.sequence, run.output === output])).toEqual(
    echoItems(36).map((_, i) => [i + 1, true]),
  )
})

test("a custom scorer shares the job's retries, and what it cannot score is unscored", async () => {
  const team = await forge.tenant()
  const scorer = await mockAgent(({ output, expected }, { response, call }) => {
    if (call === 1) return response.writeHead(429, { 'retry-after': '0.1' }).end()
    if (output === 'item-1') return response.writeHead(500).end()
    return output === 'item-2' ? { score: 8 } : { score: output === 'item-3' ? 0.2 : 0.9, detail: `wanted ${expected}` }
  })
  const metrics = [{ type: 'CUSTOM', url: scorer.url, headers: [{ name: 'X-Key', value: 'scorer-secret' }] }]
  const agent = await mockAgent()
  const job = await team.evaluate({ url: agent.url, items: echoItems(4), metrics, retries: 0, concurrency: 1 })
  expect(
    (await team.runs(job.id)).map(({ outcome, results: [{ score, detail }] }) => [outcome, score, detail]),
  ).toEqual([
    ['PASSED', 0.9, 'wanted item-0'],
    ['UNSCORED', null, 'The scorer failed. HTTP 500.'],
    ['UNSCORED', null, expect.stringContaining('0 to 1')],
    ['FAILED', 0.2, 'wanted item-3'],
  ])
  expect([scorer.requests[0].headers['x-key'], agent.requests[0].headers['x-key'], agent.requests.length]).toEqual([
    'scorer-secret',
    undefined,
    4,
  ])
})

test('what is pinned is what runs, whatever happens to the agent meanwhile', async () => {
  const team = await forge.tenant()
  const hold = barrier()
  const agent = await mockAgent(async (body) => (await hold.opened, { output: body.q }))
  const other = await mockAgent()
  const version = {
    body: '{"q":"{{input}}","model":"{{model}}","t":"{{parameters.temperature}}"}',
    model: 'small',
    parameters: { temperature: 0 },
  }
  const job = await team.start({ url: agent.url, agent: version, model: 'large', items: echoItems(40) })
  const next = await team.run(
    'mutation ($id: ID!, $url: String!) { createAgentVersion(agentId: $id, input: { url: $url }) { id } }',
    { id: job.agent.id, url: other.url },
  )
  await team.act('promoteVersion', next.id)
  await team.act('archiveArtifact', job.agent.id)
  await team.act('deleteArtifact', job.datasetVersion.dataset.id)
  hold.open()
  expect(await team.ended(job.id)).toMatchObject({
    summary: { passed: 40 },
    agent: job.agent,
    agentVersion: job.agentVersion,
  })
  expect([agent.requests.at(-1).body, other.requests]).toEqual([{ q: expect.any(String), model: 'large', t: 0 }, []])
  expect(await team.runs(job.id)).toHaveLength(40)
})
