import { describe, expect, test } from 'vitest'
import { erase, newWord } from '../support/erasure.ts'
import { useForge } from '../support/forge.ts'
import { jsonl, mockAgent } from '../support/mock-agent.ts'
import { completion, mockProvider, refuse } from '../support/mock-provider.ts'

const forge = useForge()

const withChecks = (items, options = {}) => ({ format: 'JSONL', checks: 'checks', text: jsonl(items), ...options })
const withTurns = (items) => ({ format: 'JSONL', turns: 'turns', text: jsonl(items) })
const has = (value, label?, more = {}) => ({ type: 'CONTAINS', value, label, ...more })

/** Echoes its input, and fails on "down". */
async function setUp(answer = (input) => input) {
  const [team, agent] = await Promise.all([
    forge.tenant(),
    mockAgent(({ input }, { response }) =>
      input === 'down' ? void response.writeHead(400).end('no') : { output: answer(input) },
    ),
  ])
  const settings = { url: agent.url, retries: 0 }
  return {
    team,
    agent,
    evaluate: (more) => team.evaluate({ ...settings, ...more }),
    start: (more) => team.start({ ...settings, ...more }),
  }
}

const read = (team, job, fields) => team.node(job.id, `... on EvaluationJob { ${fields} }`)

/** By label: passed, failed, errored, unscored and not applicable. */
async function countByMetric(team, job) {
  const { summary } = await read(
    team,
    job,
    'summary { metrics { label passed failed errored unscored notApplicable } }',
  )
  return Object.fromEntries(summary.metrics.map(({ label, ...counts }) => [label, Object.values(counts).join(' ')]))
}

const listGrades = async (team, job) =>
  (await team.runs(job.id)).map(({ outcome, results }) =>
    [outcome, ...results.map(({ metric, passed }) => `${metric} ${passed}`)].join(', '),
  )

const COMPARISON = 'comparison { verdict regressed metrics { label regressed } items { nodes { kind } } }'

async function compare(team, job) {
  const { comparison } = await read(team, job, COMPARISON)
  return { ...comparison, items: comparison.items.nodes.map(({ kind }) => kind).sort() }
}

async function rescore(team, job, input) {
  const query = `mutation ($id: ID!, $dataset: NamedDatasetVersionInput, $profile: NamedProfileVersionInput) {
    rescoreEvaluation(id: $id, dataset: $dataset, profile: $profile) { id } }`
  return team.ended((await team.run(query, { id: job.id, ...input })).id)
}

describe("an item's checks", () => {
  test('grade it beside the profile, add up by label, and store nothing for other items', async () => {
    const { team, evaluate } = await setUp()
    const dataset = withChecks([
      { input: 'a refund', checks: [has('refund', 'policy'), has('a'), has('z')] },
      { input: '12', checks: [{ type: 'NUMERIC_MATCH', label: 'policy', value: 12 }] },
      { input: 'plain' },
      { input: 'down', checks: [has('x', 'policy')] },
    ])
    const job = await evaluate({ dataset, metrics: [{ type: 'NON_EMPTY' }] })
    expect(await listGrades(team, job)).toEqual([
      'FAILED, NON_EMPTY true, policy true, CONTAINS check true, CONTAINS check 2 false',
      'PASSED, NON_EMPTY true, policy true',
      'PASSED, NON_EMPTY true',
      'ERRORED',
    ])
    expect(await countByMetric(team, job)).toEqual({
      NON_EMPTY: '3 0 1 0 0',
      policy: '2 0 1 0 1',
      'CONTAINS check': '1 0 0 0 3',
      'CONTAINS check 2': '0 1 0 0 3',
    })
    expect((await team.runs(job.id))[1].results[1].type).toBe('NUMERIC_MATCH')
    const { runs } = await read(team, job, 'runs(failedMetric: "CONTAINS check 2") { nodes { sequence } }')
    expect(runs.nodes).toEqual([{ sequence: 1 }])
    const where = { jobId: job.id.split(':')[1], sequence: 3 }
    const { scores } = await forge.server.services.prisma.run.findFirstOrThrow({ where })
    expect(Object.keys(scores)).toEqual(['NON_EMPTY'])
    const csv = await (await team.fetch(`/exports/${job.id}?format=csv`)).text()
    expect(csv).toMatch(/policy: passed[^]*Not applicable/)
  })

  test('count with their own weights, in the outcome and in a benchmark', async () => {
    const { team, evaluate } = await setUp()
    const weighing = (weight) => ({ input: `a${weight}`, checks: [has('z', 'extra', { weight })] })
    const settings = {
      dataset: withChecks([weighing(1), weighing(9), { input: 'a' }]),
      metrics: [has('a', undefined, { weight: 3 })],
      passThreshold: 0.7,
    }
    const jobs = [await evaluate(settings), await evaluate({ ...settings, name: 'other' })]
    expect((await team.runs(jobs[0].id)).map(({ outcome }) => outcome)).toEqual(['PASSED', 'FAILED', 'PASSED'])
    const { leaderboard } = await team.run(
      'mutation ($input: CreateBenchmarkInput!) { createBenchmark(input: $input) { leaderboard { entries { value } } } }',
      { input: { project: team.project, name: 'b', axis: 'AGENT', rankBy: 'SCORE', jobIds: jobs.map(({ id }) => id) } },
    )
    expect(leaderboard.entries[0].value).toBeCloseTo((3 / 4 + 3 / 12 + 1) / 3)
  })

  test('replace the default metrics, except for an expected value that none of them reads', async () => {
    const { team, evaluate } = await setUp()
    const items = [
      { input: 'a b', expected: 'a', checks: [{ type: 'CONTAINS' }] },
      { input: 'a b', expected: 'a', checks: [has('b')] },
      { input: 'c', checks: [has('c')] },
      { input: 'd', expected: 'd' },
    ]
    expect(await listGrades(team, await evaluate({ dataset: withChecks(items) }))).toEqual([
      'PASSED, CONTAINS check true',
      'FAILED, EXACT_MATCH false, CONTAINS check true',
      'PASSED, CONTAINS check true',
      'PASSED, NON_EMPTY true, EXACT_MATCH true',
    ])
    const allChecked = await evaluate({ dataset: withChecks([items[0], items[2]]) })
    expect(await countByMetric(team, allChecked)).toEqual({ 'CONTAINS check': '2 0 0 0 0' })
  })

  test("of a turn see that turn alone, and may use a profile's metric", async () => {
    const { team, evaluate } = await setUp()
    const turns = [
      { user: 'first', checks: [has('first'), { use: 'short' }] },
      { user: 'the second', checks: [has('first'), { use: 'short' }] },
      { user: 'first again' },
    ]
    const job = await evaluate({
      dataset: withTurns([{ turns }]),
      metrics: [{ type: 'LENGTH', label: 'short', max: 5 }],
    })
    const { runs, rootCause } = await read(
      team,
      job,
      'runs { nodes { results { metric turn passed } } } rootCause { headline }',
    )
    expect(runs.nodes[0].results.map(Object.values)).toEqual([
      ['CONTAINS check (turn 1)', 1, true],
      ['short (turn 1)', 1, true],
      ['CONTAINS check (turn 2)', 2, false],
      ['short (turn 2)', 2, false],
    ])
    expect(rootCause.headline).toContain('CONTAINS check (turn 2)')
  })

  test('give a root cause by their own values', async () => {
    const { team, evaluate } = await setUp()
    const job = await evaluate({
      dataset: withChecks([{ input: 'It is Bern', checks: [{ type: 'EXACT_MATCH', value: 'Bern' }] }]),
    })
    expect((await read(team, job, 'rootCause { headline }')).rootCause.headline).toContain('extra words')
  })

  test('may be judges, which are pinned and costed, and get their key', async () => {
    const { team, evaluate } = await setUp()
    const usage = { prompt_tokens: 1, completion_tokens: 1, cost: 0.25 }
    const judge = await mockProvider({ chat: () => completion('{"reasoning":"r","score":1}', { usage }) })
    const provider = (model) => [{ name: 'judge', type: 'CUSTOM', url: judge.url, apiKey: 'sk-the-key', model }]
    const checks = [{ type: 'LLM_JUDGE', provider: 'judge', rubric: 'Is polite' }]
    const dataset = withChecks([
      { input: 'a', checks },
      { input: 'b', checks: [has('b')] },
    ])
    const job = await evaluate({ dataset, providers: provider('small') })
    expect(await read(team, job, 'summary { passed judgeCostUsd }')).toEqual({
      summary: { passed: 2, judgeCostUsd: 0.25 },
    })
    expect(judge.requests).toMatchObject([
      { body: { model: 'small' }, headers: { authorization: 'Bearer sk-the-key' } },
    ])
    const later = await evaluate({ dataset, providers: provider('large'), gate: { baseline: job.id } })
    expect(later.gate.reasons[0]).toContain('different judge models')
  })

  test('are not paid for twice when a job is resumed', async () => {
    const { team, agent, evaluate } = await setUp()
    let hasQuota = false
    const judge = await mockProvider({
      chat: (_body, { call, response }) => (call > 1 && !hasQuota ? refuse(response, 402, 'No credit') : '{"score":1}'),
    })
    const checks = ['first', 'second'].map((rubric) => ({ type: 'LLM_JUDGE', provider: 'judge', rubric }))
    const providers = [{ name: 'judge', type: 'CUSTOM', url: judge.url, model: 'm' }]
    const job = await evaluate({ dataset: withTurns([{ turns: [{ user: 'a', checks }] }]), providers })
    expect(job.stopCause).toBe('QUOTA')
    hasQuota = true
    await team.act('resumeEvaluation', job.id)
    expect([(await team.ended(job.id)).summary.passed, agent.requests.length]).toEqual([1, 1])
    expect(judge.requests.filter(({ body }) => JSON.stringify(body).includes('first'))).toHaveLength(1)
  })

  test('are unscored where the simulator failed', async () => {
    const { team, evaluate } = await setUp()
    const model = await mockProvider({ chat: () => '###STOP###' })
    const job = await evaluate({
      dataset: withChecks([{ goal: 'Cancel', checks: [has('a', 'own')] }], { goal: 'goal' }),
      providers: [{ name: 'model', type: 'CUSTOM', url: model.url, model: 'm' }],
      profile: { name: 'user', version: { simulator: { provider: 'model' } } },
    })
    expect(await listGrades(team, job)).toEqual(['UNSCORED, own null'])
  })

  test('are graded on a thread where they could take long', async () => {
    const { team, evaluate } = await setUp((input) => `${'x'.repeat(400_000)}${input}`)
    const items = ['a', 'b'].map((input) => ({
      input,
      checks: [{ type: 'REGEX_MATCH', pattern: `^x+${input}$` }, has('a')],
    }))
    expect(await listGrades(team, await evaluate({ dataset: withChecks(items) }))).toEqual([
      'PASSED, REGEX_MATCH check true, CONTAINS check true',
      'FAILED, REGEX_MATCH check true, CONTAINS check false',
    ])
  })

  test.each([
    [[{ use: 'policy' }], undefined, /`use: policy`\), but the job has no metrics of its own/],
    [[{ use: 'policy' }], [has('a', 'tone')], /`use: policy`\), but the metrics are "tone"/],
    [[has('a', 'tone')], [has('a', 'tone')], /both have the label "tone"/],
    [[{ use: 'city' }], [has('{{city}}', 'city')], /item 1 has no "city"/],
    [[{ type: 'LLM_JUDGE', provider: 'nobody' }], undefined, /The check LLM_JUDGE check cannot run.*"nobody"/],
  ])('%j with %j is refused before any call', async (checks, metrics, message) => {
    const { agent, start } = await setUp()
    await expect(start({ dataset: withChecks([{ input: 'a', checks }]), metrics })).rejects.toThrow(message)
    expect(agent.requests).toEqual([])
  })

  test('lose their labels when their dataset is erased, and keep their counts', async () => {
    const [{ team, evaluate }, word] = [await setUp(), newWord()]
    const dataset = withChecks([{ input: 'a', [word]: 'z', checks: [has(`{{${word}}}`, word)] }])
    const first = await evaluate({ dataset })
    const job = await evaluate({
      dataset,
      gate: { baseline: first.id, metricFloors: [{ metric: word, minPassRate: 1 }] },
    })
    await erase(team, job.datasetVersion.dataset.id)
    const [{ rows }] = await forge.server.services.prisma.$queryRaw`
      SELECT count(*)::int AS rows FROM (SELECT j::text FROM "EvaluationJob" j UNION ALL SELECT r::text FROM "Run" r
        UNION ALL SELECT v::text FROM "Version" v) t(text) WHERE strpos(text, ${word}) > 0`
    expect(rows).toBe(0)
    expect(await countByMetric(team, job)).toEqual({ '[erased] check 1': '0 1 0 0 0' })
    expect(await listGrades(team, job)).toEqual(['FAILED, [erased] check 1 false'])
    expect((await team.job(job.id)).gate.outcome).toBe('FAIL')
  })
})

describe('a metric for some items', () => {
  const items = [
    { input: 'Bern', kind: 'geo', city: 'Bern' },
    { input: 'down', kind: 'geo', city: 'Rome' },
    { input: '7', kind: 7 },
    { input: 'down', kind: 'other' },
    { input: 'x', kind: 'other' },
  ]
  const metrics = [
    has('{{city}}', 'city', { when: { kind: 'geo' } }),
    has('8', 'sum', { when: { kind: [7, 'maths'] } }),
  ]

  test('applies only where its `when` is met, and says why a run with none is unscored', async () => {
    const { team, evaluate } = await setUp()
    const job = await evaluate({ items, metrics, trials: 2 })
    expect(await countByMetric(team, job)).toEqual({ city: '2 0 2 0 6', sum: '0 2 0 0 8' })
    const { runs, rootCause } = await read(
      team,
      job,
      'runs(outcomes: [UNSCORED], first: 1) { nodes { sequence unscoredReason } } rootCause { findings { title } }',
    )
    expect(runs.nodes).toEqual([{ sequence: 5, unscoredReason: 'No metric or check applies to this item.' }])
    expect(rootCause.findings).toContainEqual({ title: 'No metric applies' })
    expect(job.gate.reasons).toContain('No metric or check applies to 2 runs, left unscored.')
    expect(await (await team.fetch(`/exports/${job.id}?format=junit`)).text()).toContain('No metric or check applies')
  })

  test('is counted anew for the errored runs of a re-score', async () => {
    const { team, evaluate } = await setUp()
    const version = { metrics: [has('x', 'rest', { when: { kind: 'other' } })] }
    const job = await rescore(team, await evaluate({ items, metrics }), { profile: { name: 'other', version } })
    expect(await countByMetric(team, job)).toEqual({ rest: '1 0 1 0 3' })
  })

  test.each([
    [has('a', 'm', { when: { sort: 'geo' } }), /names "sort", but the columns are "input", "kind"/],
    [has('a', 'm', { when: { kind: 'Geo' } }), /applies to no item: none has "Geo" in "kind"/],
    [has('{{city}}', 'm', { when: { kind: 'other' } }), /item 4 has no "city"/],
    [has(undefined, 'm', { when: { kind: 'geo' } }), /needs an expected value, and no item that it applies to/],
    [has('a', 'm', { when: {} }), /must name a column/],
  ])('%j is refused', async (metric, message) => {
    await expect((await setUp()).start({ items, metrics: [metric] })).rejects.toThrow(message)
  })

  test('that `use` names applies nowhere else', async () => {
    const { team, evaluate } = await setUp()
    const scorer = await mockAgent(() => ({ score: 0 }))
    const dataset = withChecks([{ input: 'a', checks: [{ use: 'policy' }] }, { input: 'b' }])
    const job = await evaluate({
      dataset,
      metrics: [{ type: 'NON_EMPTY' }, { type: 'CUSTOM', label: 'policy', url: scorer.url }],
    })
    expect(await listGrades(team, job)).toEqual(['FAILED, NON_EMPTY true, policy false', 'PASSED, NON_EMPTY true'])
    expect(scorer.requests).toHaveLength(1)
  })
})

describe('an expected value', () => {
  const reads = [{ type: 'CONTAINS' }]
  test.each([
    [[{ user: 'Paris?', checks: reads }, 'Rome'], 'FAILED, EXACT_MATCH false, CONTAINS check (turn 1) true'],
    [['Rome', { user: 'Paris?', checks: reads }], 'PASSED, CONTAINS check (turn 2) true'],
  ])('is held against the last reply of %j', async (turns, grade) => {
    const { team, evaluate } = await setUp()
    const job = await evaluate({ dataset: withTurns([{ turns, expected: 'Paris' }]) })
    expect(await listGrades(team, job)).toEqual([grade])
  })
})

describe('`use`', () => {
  const items = [{ input: 'refund', checks: [{ use: 'refund' }] }, { input: 'cancel' }]
  const metrics = [has('refund', 'refund'), { type: 'LENGTH', label: 'short', max: 5 }]
  const listNotes = (job) => job.gate.reasons.filter((reason) => reason.includes('`use`'))

  test('applies a metric whose `when` does not fit, and the notes count its items', async () => {
    const { team, evaluate } = await setUp()
    const job = await evaluate({
      dataset: withChecks([
        { input: 'a', kind: 'x', checks: [{ use: 'B' }] },
        { input: 'b', kind: 'y', checks: [{ use: 'B' }] },
        { input: 'c', kind: 'y' },
      ]),
      metrics: [has('a', 'B', { when: { kind: 'x' } })],
    })
    expect(await countByMetric(team, job)).toEqual({ B: '1 1 0 0 1' })
    expect(listNotes(job)).toEqual([expect.stringContaining('The metric "B" applies to 2 of 3 items')])
  })

  test.each(['saved failures', 'an edit'])('still limits a metric in %s with no item that names it', async (kind) => {
    const { team, evaluate } = await setUp((input) => (input === 'refund' ? input : 'ok'))
    const first = await evaluate({ dataset: withChecks(items), metrics: [metrics[0], has('refund', 'other')] })
    const { agentVersion, datasetVersion, profileVersion } = await read(
      team,
      first,
      'agentVersion { id } datasetVersion { id } profileVersion { id }',
    )
    const made = await team.run(
      kind === 'an edit'
        ? `mutation { editDatasetItems(versionId: "${datasetVersion.id}", input: { remove: [1] }) { id } }`
        : `mutation { saveFailedRuns(jobId: "${first.id}", input: { name: "hard" }) { activeVersion { id } } }`,
    )
    const input = {
      agentVersionId: agentVersion.id,
      datasetVersionId: (made.activeVersion ?? made).id,
      profileVersionId: profileVersion.id,
    }
    const start = 'mutation ($input: StartEvaluationInput!) { startEvaluation(input: $input) { id } }'
    const job = await team.ended((await team.run(start, { input })).id)
    expect(await countByMetric(team, job)).toEqual({ refund: '0 0 0 0 1', other: '0 1 0 0 0' })
    expect(listNotes(job)).toEqual([expect.stringContaining('"refund" applies to 0 of 1 item')])
    const imported = await evaluate({ dataset: withChecks([{ input: 'cancel', checks: [] }]), metrics: [metrics[0]] })
    expect(await countByMetric(team, imported)).toEqual({ refund: '0 1 0 0 0' })
  })

  test('is the only way to a metric with `onlyIfUsed`, whatever the dataset', async () => {
    const { team, evaluate, start } = await setUp()
    const limited = { ...metrics[0], onlyIfUsed: true }
    const named = await evaluate({ dataset: withChecks(items), metrics: [limited, { type: 'NON_EMPTY' }] })
    expect(await countByMetric(team, named)).toEqual({ refund: '1 0 0 0 1', NON_EMPTY: '2 0 0 0 0' })
    expect(listNotes(named)).toEqual([])
    const unnamed = await evaluate({ items: [items[1]], metrics: [limited, { type: 'NON_EMPTY' }] })
    expect(await listGrades(team, unnamed)).toEqual(['PASSED, NON_EMPTY true'])
    expect(await listGrades(team, await evaluate({ items: [items[1]], metrics: [limited] }))).toEqual(['UNSCORED'])
    await expect(start({ items, metrics: [{ ...limited, when: { input: 'a' } }] })).rejects.toThrow('Keep one')
  })
})

describe('checks and turns in an ordinary column', () => {
  const yaml = (item) => ({ format: 'YAML', text: JSON.stringify([{ input: 'a' }, { input: 'b', ...item }]) })

  test.each([
    [{ check: [has('x')] }, 'has checks under "check"'],
    [{ chekcs: { use: 'x' } }, 'has checks under "chekcs"'],
    [{ turn: ['a', 'b'] }, 'has turns under "turn"'],
    [{ truns: [{ user: 'a' }] }, 'has turns under "truns"'],
  ])('are refused in YAML as %j', async (item, message) => {
    await expect((await setUp()).start({ dataset: yaml(item) })).rejects.toThrow(message)
  })

  test.each([
    [yaml({ check: 'paid', turn: 2, terms: ['a'], chunks: [{ type: 'text' }] }), []],
    [yaml({ asserts: [has('x')] }), ['"asserts" looks like checks']],
    [{ format: 'JSONL', text: jsonl([{ input: 'a', checks: [has('x')] }]) }, ['name it with dataset.checks']],
    [{ format: 'CSV', text: 'input,talk\na,"[{""user"": ""hi""}]"\n' }, ['name it with dataset.turns']],
  ])('stay ordinary in %j, and the notes say so', async (dataset, notes) => {
    const job = await (await setUp()).evaluate({ dataset, metrics: [{ type: 'NON_EMPTY' }] })
    expect(job.gate.reasons.filter((reason) => reason.includes('looks like'))).toEqual(
      notes.map((note) => expect.stringContaining(note)),
    )
  })
})

describe('a comparison', () => {
  const items = ['a', 'b', 'c', 'down'].map((input) => ({
    input,
    expected: input,
    checks: input === 'c' ? undefined : [has(input, `is ${input}`)],
  }))

  test.each(['a job', 'a file'])(
    'with %s leaves out the item that gained a check, and compares each check where it applies',
    async (kind) => {
      let isBroken = false
      const { team, evaluate } = await setUp((input) => (isBroken && input === 'a' ? 'z' : input))
      const before = await evaluate({ dataset: withChecks(items) })
      const exported = await (await team.fetch(`/exports/${before.id}?format=json`)).text()
      const baseline = kind === 'a job' ? before.id : (await team.upload('baseline.json', exported)).id
      isBroken = true
      const edited = items.with(2, { ...items[2], checks: [has('z', 'new')] })
      const job = await evaluate({ dataset: withChecks(edited), gate: { baseline } })
      expect(await compare(team, job)).toMatchObject({
        regressed: 1,
        items: ['EDITED', 'REGRESSED', 'UNCHANGED', 'UNCHANGED'],
        metrics: [
          { label: 'EXACT_MATCH', regressed: 1 },
          { label: 'is a', regressed: 1 },
          { label: 'is b', regressed: 0 },
          { label: 'is down', regressed: 0 },
        ],
      })
      const { comparison } = await read(
        team,
        job,
        'comparison { items(metric: "is a", kinds: [REGRESSED, UNCHANGED]) { nodes { kind } } }',
      )
      expect(comparison.items.nodes).toEqual([{ kind: 'REGRESSED' }])
    },
  )

  test('stands when a dataset gains its first check, and a metric for it to `use`', async () => {
    const { team, evaluate } = await setUp()
    const metrics = [{ type: 'NON_EMPTY' }]
    const before = await evaluate({ items: [{ input: 'a' }, { input: 'b' }], metrics })
    const dataset = withChecks([
      { input: 'a', checks: [{ use: 'm' }] },
      { input: 'b', checks: [] },
    ])
    const job = await evaluate({ dataset, metrics: [...metrics, has('z', 'm')], gate: { baseline: before.id } })
    expect(await compare(team, job)).toMatchObject({ verdict: 'NO_CHANGE_DETECTED', items: ['EDITED', 'UNCHANGED'] })
    const changed = await evaluate({ dataset, metrics: [...metrics, has('y', 'm')], gate: { baseline: job.id } })
    expect((await compare(team, changed)).verdict).toBe('NOT_COMPARABLE')
  })

  test('takes an item as edited when a column that `when` reads was', async () => {
    const { team, evaluate } = await setUp()
    const metrics = [{ type: 'NON_EMPTY' }, has('a', 'm', { when: { kind: 'x' } })]
    const kinds = (kind, note) => [
      { input: 'a', kind: 'x', note },
      { input: 'b', kind, note },
    ]
    const before = await evaluate({ items: kinds('y', 'old'), metrics })
    const job = await evaluate({ items: kinds('x', 'new'), metrics, gate: { baseline: before.id } })
    expect((await compare(team, job)).items).toEqual(['EDITED', 'UNCHANGED'])
  })

  const talks = (last, value) => [
    { id: 1, turns: [{ user: 'a' }, { user: last, checks: [has('b')] }] },
    { turns: [{ user: 'c', checks: [has(value)] }, { user: 'd' }] },
    { turns: [{ user: 'e', checks: [has('e')] }] },
  ]

  test('takes a conversation as edited when a turn was, or a check of one', async () => {
    const { team, evaluate } = await setUp()
    const before = await evaluate({ dataset: withTurns(talks('b', 'c')) })
    const job = await evaluate({ dataset: withTurns(talks('x', 'z')), gate: { baseline: before.id } })
    expect((await compare(team, job)).items).toEqual(['EDITED', 'EDITED', 'UNCHANGED'])
  })

  test('blames the agent for an earlier turn that changed, though the last reply is the same', async () => {
    let isBroken = false
    const { team, evaluate } = await setUp((input) => (isBroken && input !== 'end' ? 'z' : input))
    const talk = (user) => ({ turns: [{ user, checks: [has(user)] }, { user: 'end' }] })
    const dataset = withTurns([...'abcdefgh'].map(talk))
    const before = await evaluate({ dataset })
    isBroken = true
    const job = await evaluate({ dataset, gate: { baseline: before.id } })
    expect(await compare(team, job)).toMatchObject({ verdict: 'REGRESSED', regressed: 8 })
  })

  test('a re-score grades a column that has been named as the checks since', async () => {
    const { team, evaluate } = await setUp()
    const text = jsonl([{ input: 'a', rules: [has('z')] }])
    const before = await evaluate({ dataset: { format: 'JSONL', text } })
    const version = { format: 'JSONL', text, checks: 'rules' }
    const job = await rescore(team, before, { dataset: { name: 'cases', version } })
    expect(await listGrades(team, job)).toEqual(['FAILED, CONTAINS check false'])
  })

  test("a re-score grades a corrected dataset's checks, and does not take its changed turns", async () => {
    const { team, agent, evaluate } = await setUp()
    const before = await evaluate({ dataset: withTurns(talks('b', 'z')) })
    const corrected = talks('x', 'c').with(0, { id: 1, turns: [{ user: 'a' }, { user: 'x', checks: [has('x')] }] })
    const job = await rescore(team, before, { dataset: { name: 'cases', version: withTurns(corrected) } })
    expect([before.summary.passed, job.summary.passed, agent.requests.length]).toEqual([2, 3, 5])
  })
})
