import { describe, expect, test } from 'vitest'
import { erase } from '../support/erasure.ts'
import { useForge } from '../support/forge.ts'
import { jsonl, mockAgent } from '../support/mock-agent.ts'
import { mockProvider } from '../support/mock-provider.ts'

const forge = useForge()

const TRANSCRIPT = `transcript { textLoss isConversation ending unanswered simulatorFailure failedTurn
  turns { number input output toolCalls { name arguments result } documents { id text } extracted { name value }
    results { metric passed } latencyMs inputTokens costUsd } }`
const EXCERPT = 'excerpt { number turnCount input output tools }'

const AGENT = {
  body: '{"thread":"{{run.session}}","message":"{{input}}"}',
  extract: { documents: '$.sources', state: '$.state' },
}
const profile = { name: 'checks', version: { metrics: [{ type: 'NON_EMPTY' }] } }
const scripted = (...conversations) => ({
  format: 'JSONL',
  turns: 'turns',
  text: jsonl(conversations.map((said) => ({ turns: said.map((user) => (user.user ? user : { user })) }))),
})
const checked = (user, value) => ({ user, checks: [{ type: 'CONTAINS', value }] })

function answer({ message }, { response }) {
  if (message === 'crash') return response.writeHead(500).end()
  if (message !== 'look') return { output: `Heard ${message}` }
  return {
    output: 'Found it',
    tool_calls: [{ name: 'find_order', arguments: { id: 'A17' }, result: { status: 'shipped' } }],
    sources: [{ id: 'policy', text: 'Thirty days' }, 'faq'],
    state: { A17: 'open' },
    usage: { input_tokens: 3, output_tokens: 2, cost: 0.25 },
  }
}

async function setUp(dataset, rest = {}) {
  const [team, agent] = [await forge.tenant(), await mockAgent(answer)]
  const evaluate = (more = {}) =>
    team.evaluate({ url: agent.url, agent: AGENT, dataset, profile, retries: 0, ...rest, ...more })
  const job = await evaluate()
  const read = async (fields, args = 'first: 10') =>
    (await team.node(job.id, `... on EvaluationJob { runs(${args}) { nodes { ${fields} } } }`)).runs.nodes
  return { team, agent, job, evaluate, read }
}

describe("a run's transcript", () => {
  test('has each turn with its calls, documents, values, figures and checks, and null for what is unknown', async () => {
    const { read } = await setUp(scripted([checked('look', 'Found'), checked('bye', 'Goodbye'), 'end']))
    const [{ transcript, excerpt }] = await read(`${TRANSCRIPT} ${EXCERPT}`)
    expect(transcript).toMatchObject({ textLoss: null, isConversation: true, ending: 'SCRIPT_ENDED', failedTurn: 2 })
    expect(transcript.turns).toMatchObject([
      {
        number: 1,
        input: 'look',
        output: 'Found it',
        toolCalls: [{ name: 'find_order', arguments: '{"id":"A17"}', result: '{"status":"shipped"}' }],
        documents: [
          { id: 'policy', text: 'Thirty days' },
          { id: 'faq', text: null },
        ],
        extracted: [{ name: 'state', value: '{"A17":"open"}' }],
        results: [{ passed: true }],
        latencyMs: expect.any(Number),
        inputTokens: 3,
        costUsd: 0.25,
      },
      { toolCalls: null, documents: null, extracted: null, inputTokens: null, results: [{ passed: false }] },
      { number: 3, results: [] },
    ])
    expect(excerpt).toEqual({ number: 2, turnCount: 3, input: 'bye', output: 'Heard bye', tools: null })
    const [cut] = await read('transcript { turns { output(maxLength: 3) } }')
    expect(cut.transcript.turns[0].output).toBe('Fou…')
  })

  // The longer reply is graded on a thread.
  test.each([1, 400_000])(
    'marks the turn of a call at fault, and the last for a reply of %i that fails',
    async (length) => {
      const tools = (label, options) => ({ type: 'TOOL_CALL_MATCH', label, ...options })
      const metrics = [
        tools('forbidden', { forbidden: ['b'] }),
        tools('many', { maxCalls: 2 }),
        tools('early', { before: [['c', 'b']] }),
        tools('order', { tools: ['c', 'b'], ordered: true }),
        tools('exact', { tools: ['a', 'c', 'b'], mode: 'EXACT' }),
        tools('spare', { tools: ['a', 'b'], mode: 'SUBSET' }),
        tools('arguments', { tools: [{ name: 'b', arguments: { id: 2 } }] }),
        tools('missing', { tools: ['d'] }),
        { type: 'CONTAINS', label: 'text', value: 'never' },
      ]
      const agent = await mockAgent(({ message }) => ({
        output: message === 'bye' ? 'x'.repeat(length) : 'Done',
        tool_calls: message === 'bye' ? [] : [{ name: message, arguments: { id: 1 } }],
      }))
      const { team, job, evaluate, read } = await setUp(scripted(['a', 'b', 'c', 'bye']), {
        url: agent.url,
        profile: { name: 'tools', version: { metrics } },
      })
      const marks = 'transcript { failedTurn turns { failedMetrics results { metric } } }'
      const [{ transcript, excerpt, results }] = await read(`${marks} ${EXCERPT} results { passed turn faultTurn }`)
      expect(results).toEqual(
        [2, 3, 2, 2, 3, 3, 2, null, null].map((faultTurn) => ({ passed: false, turn: null, faultTurn })),
      )
      const failed = [[], ['forbidden', 'early', 'order', 'arguments'], ['many', 'exact', 'spare'], ['text']]
      expect(transcript).toEqual({
        failedTurn: 2,
        turns: failed.map((failedMetrics) => ({ failedMetrics, results: [] })),
      })
      expect(excerpt).toEqual({ number: 2, turnCount: 4, input: 'b', output: 'Done', tools: 'b' })

      const upload = await team.upload(
        'baseline.json',
        await (await team.fetch(`/exports/${job.id}?format=json`)).text(),
      )
      const { id } = await evaluate({ gate: { baseline: upload.id } })
      const { comparison } = await team.node(
        id,
        `... on EvaluationJob { comparison { item(key: "1") { baseline { ${marks} } } } }`,
      )
      expect(comparison.item.baseline.transcript).toEqual(transcript)
    },
  )

  test('names the message that the agent failed on', async () => {
    const { read } = await setUp(scripted(['look', 'crash', 'never']))
    expect(await read(`${TRANSCRIPT} ${EXCERPT}`)).toMatchObject([
      {
        transcript: { ending: 'AGENT_FAILED', unanswered: 'crash', failedTurn: 2, turns: [{ input: 'look' }] },
        excerpt: { number: 2, turnCount: 3, input: 'crash', output: null },
      },
    ])
  })

  test('is one turn for a single reply, and none for one that errored', async () => {
    const { read } = await setUp({ format: 'CSV', text: 'input\nlook\ncrash' })
    const turn = { input: 'look', output: 'Found it', documents: [{ id: 'policy' }, { id: 'faq' }], costUsd: 0.25 }
    expect(await read(`${TRANSCRIPT} ${EXCERPT}`)).toMatchObject([
      { transcript: { isConversation: false, ending: null, turns: [turn] }, excerpt: null },
      { transcript: { ending: 'AGENT_FAILED', unanswered: 'crash', turns: [] }, excerpt: null },
    ])
  })

  test('says that it was erased', async () => {
    const { team, job, read } = await setUp(scripted(['look']))
    await erase(team, job.id)
    expect(await read(TRANSCRIPT)).toMatchObject([{ transcript: { textLoss: 'ERASED', turns: null, ending: null } }])
  })

  test('is refused when a query asks for over 100 MB of it', async () => {
    const { team, agent, evaluate } = await setUp(scripted(['a']))
    agent.answer = () => ({ output: 'x'.repeat(3_000_000) })
    const { id } = await evaluate()
    const often = (field) => Array.from({ length: 34 }, (_, n) => `a${n}: ${field}`).join(' ')
    for (const fields of [often('transcript { ending }'), `transcript { turns { ${often('output')} } }`]) {
      const { errors } = await team.raw(`{ evaluationJob(id: "${id}") { runs(first: 1) { nodes { ${fields} } } } }`)
      expect(errors[0].extensions.code).toBe('TOO_LARGE')
    }
  })
})

test('a search finds text in any turn, and not the keys or figures that are stored beside it', async () => {
  const { read } = await setUp(scripted(['look', 'end'], ['say "50%"\nnow', 'nul \0', 'end'], ['Zoë', 'crash']))
  const found = {
    'FOUND it': [1],
    find_order: [1],
    shipped: [1],
    '"50%"\nnow': [2],
    zoë: [3],
    crash: [3],
    latencyMs: [],
    SCRIPT_ENDED: [],
    arguments: [],
    '0.25': [],
    'l%k': [],
  }
  for (const [search, wanted] of Object.entries(found)) {
    const runs = await read('sequence', `search: ${JSON.stringify(search)}`)
    expect([search, runs.map(({ sequence }) => sequence)]).toEqual([search, wanted])
  }
})

test('a comparison has both transcripts and their differences, also with a baseline file, and reports show the turn', async () => {
  const { team, agent, job, evaluate } = await setUp(scripted(['hi', checked('look', 'Found'), 'end']))
  const file = await (await team.fetch(`/exports/${job.id}?format=json`)).text()
  agent.answer = (body, exchange) =>
    body.message === 'look' ? { output: 'Lost it', tool_calls: [{ name: 'refund' }] } : answer(body, exchange)
  const candidate = await evaluate({ gate: { baseline: job.id } })
  const upload = await team.upload('baseline.json', file)
  const fromFile = await evaluate({ gate: { baseline: upload.id } })

  for (const { id } of [candidate, fromFile]) {
    const { comparison } = await team.node(
      id,
      `... on EvaluationJob { comparison { item(key: "1") { baseline { ${TRANSCRIPT} ${EXCERPT} }
        candidate { ${TRANSCRIPT} ${EXCERPT} } turnChanges { number parts outputDiff { kind text } } } } }`,
    )
    expect(comparison.item).toMatchObject({
      baseline: {
        transcript: { failedTurn: null, turns: [{}, { output: 'Found it', results: [{ passed: true }] }, {}] },
        excerpt: { number: 2, output: 'Found it', tools: 'find_order' },
      },
      candidate: { transcript: { failedTurn: 2 }, excerpt: { number: 2, output: 'Lost it' } },
      turnChanges: [
        {
          number: 2,
          parts: ['OUTPUT', 'TOOL_CALLS', 'RESULTS'],
          outputDiff: [{ text: 'Found' }, { text: 'Lost' }, { kind: 'SAME' }],
        },
      ],
    })
  }

  const check = await team.run(
    `mutation { createRegressionCheck(input: { name: "c", baselineId: "${job.id}", candidateId: "${candidate.id}" }) { id } }`,
  )
  for (const report of [`${candidate.id}?format=markdown`, `${candidate.id}?format=html`, `${check.id}?format=html`]) {
    const text = await (await team.fetch(`/exports/${report}`)).text()
    expect(text.replaceAll('\\', '')).toMatch(/Turn 2 of 3: look.*\[find_order\] Found it.*\[refund\] Lost it/s)
  }
})

test("reports give trials, pass^k, the simulator's cost and the conversations that reached its limit", async () => {
  const model = await mockProvider({ chat: () => 'Hello' })
  const { team, job } = await setUp(
    { format: 'JSONL', goal: 'goal', text: jsonl([{ goal: 'Chat' }]) },
    {
      trials: 2,
      providers: [{ name: 'model', type: 'OPENAI', url: model.url, apiKey: 'k12345678', model: 'gpt-4o-mini' }],
      profile: { name: 'user', version: { ...profile.version, simulator: { provider: 'model', maxTurns: 1 } } },
    },
  )
  for (const format of ['markdown', 'html']) {
    const text = (await (await team.fetch(`/exports/${job.id}?format=${format}`)).text()).replaceAll(/[\\\u200b]/g, '')
    expect(text).toContain('100% of items passed all 2; 0 flaky. pass^1 100%, pass^2 100%; pass@2 100%.')
    expect(text).toContain('2 conversations reached the turn limit')
    expect(text).toMatch(/Simulator cost.*\$0\.0/)
  }
})

test("a profile's simulator is read back, and a job's has the model that was pinned", async () => {
  const model = await mockProvider({ chat: () => 'Hello' })
  const { team, job, read } = await setUp(
    { format: 'JSONL', goal: 'goal', text: jsonl([{ goal: 'Chat' }]) },
    {
      providers: [{ name: 'model', type: 'CUSTOM', url: model.url, model: 'm' }],
      profile: { name: 'user', version: { simulator: { provider: 'model', maxTurns: 2, parameters: { seed: 1 } } } },
    },
  )
  const simulator = 'simulator { model maxTurns parameters }'
  const fields = `${simulator} profileVersion { ${simulator} } datasetVersion { needsSimulator }`
  expect(await team.node(job.id, `... on EvaluationJob { ${fields} }`)).toEqual({
    simulator: { model: 'm', maxTurns: 2, parameters: { seed: 1 } },
    profileVersion: { simulator: { model: null, maxTurns: 2, parameters: { seed: 1 } } },
    datasetVersion: { needsSimulator: true },
  })
  expect(await read(TRANSCRIPT)).toMatchObject([{ transcript: { ending: 'MAX_TURNS', turns: [{}, {}] } }])
})
