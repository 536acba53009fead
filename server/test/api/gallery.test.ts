import vm from 'node:vm'
import { describe, expect, test } from 'vitest'
import { startConversation } from '../../examples/refunds/desk.mjs'
import { requireTemplate, TEMPLATES } from '../../src/gallery/catalog.ts'
import { JOB, useForge } from '../support/forge.ts'
import { echo, mockAgent } from '../support/mock-agent.ts'
import { mockProvider } from '../support/mock-provider.ts'

const forge = useForge()

const START = `mutation ($input: StartTemplateInput!) { startTemplate(input: $input) { ${JOB} } }`
const GRADERS = { judge: 'Grader', embedder: 'Grader', embedderModel: 'mock-embedder' }

/** An agent that finds its item in the prompt, and words that item's expected value. */
const answering =
  (key, word = (expected) => expected) =>
  ({ input }) => ({ output: word(requireTemplate(key).items.find((item) => input.includes(item.input)).expected) })

const fenced = (name, { messages }) => new RegExp(`<${name}-\\w+>\\n([^]*)\\n</${name}`).exec(messages[1].content)?.[1]

async function setUp(answer = echo, version = {}) {
  const [team, agent] = [await forge.tenant(), await mockAgent(answer)]
  const { activeVersion } = await team.run(
    'mutation ($input: CreateAgentInput!) { createAgent(input: $input) { activeVersion { id } } }',
    { input: { project: team.project, name: 'bot', version: { url: agent.url, ...version } } },
  )
  const variables = (template, rest) => ({
    input: { template, agentVersionId: activeVersion.id, spanWaitMs: 0, ...rest },
  })
  const addProvider = (input) =>
    team.run(
      'mutation ($project: ID!, $input: ProviderInput!) { createProvider(project: $project, input: $input) { id } }',
      {
        project: team.project,
        input,
      },
    )
  const provider = await mockProvider({
    chat: (body) => JSON.stringify({ score: Number(fenced('answer', body) === fenced('reference', body)) }),
  })
  await addProvider({ name: 'Grader', type: 'CUSTOM', url: provider.url, model: 'mock-model' })

  const start = (template, rest = {}, api = team) => api.run(START, variables(template, rest))
  const inProject = { projectId: team.project.split(':')[1] }
  const { prisma } = forge.server.services
  return {
    team,
    agent,
    provider,
    addProvider,
    start,
    run: async (template, rest = {}) => team.ended((await start(template, rest)).id),
    refusal: async (template, rest = {}) => (await team.raw(START, variables(template, rest))).errors[0],
    jobCount: () => prisma.evaluationJob.count({ where: inProject }),
    artifacts: () =>
      prisma.artifact.findMany({
        where: { ...inProject, kind: { not: 'AGENT' } },
        include: { versions: { orderBy: { number: 'asc' } }, moves: { orderBy: { number: 'asc' } } },
        orderBy: { id: 'asc' },
      }),
  }
}

const pinnedBy = (job) => [job.datasetVersion.id, job.promptVersion.id, job.profileVersion.id]

test('the gallery lists nine templates and what each needs', async () => {
  const templates = await forge.owner.run(`{ templates { key needsJudge needsEmbedder provenance
    estimate { minutes assumes } metrics { type rubric } items { key input } } }`)
  const keysWhere = (holds) => templates.filter(holds).map(({ key }) => key)
  expect(templates).toHaveLength(9)
  expect(keysWhere(({ needsJudge }) => !needsJudge)).toEqual(['CODING', 'REASONING', 'TOOL_USE'])
  expect(keysWhere(({ needsEmbedder }) => needsEmbedder)).toEqual(['TRANSLATION'])
  expect(templates[0].estimate).toEqual({ minutes: 3, assumes: '36 calls of 5 seconds each, answered one at a time' })
  for (const { items, provenance, metrics } of templates) {
    expect(provenance).toContain('model-written')
    expect([new Set(items.map(({ key }) => key)).size, new Set(items.map(({ input }) => input)).size]).toEqual([12, 12])
    expect(metrics.filter(({ type, rubric }) => type === 'LLM_JUDGE' && !rubric)).toEqual([])
  }
})

const FOR_ANY_AGENT = TEMPLATES.filter(({ requires }) => !requires).map(({ key }) => key)

test.each(FOR_ANY_AGENT)('%s passes its expected answers, and fails an echo', async (key) => {
  const { agent, run } = await setUp(answering(key))
  expect(await run(key, GRADERS)).toMatchObject({ gate: { outcome: 'PASS' }, summary: { total: 12, passed: 12 } })
  const sent = agent.requests.map(({ body }) => body.input)
  for (const { input, context = '' } of requireTemplate(key).items)
    expect(sent.find((prompt) => prompt.includes(input))).toContain(context)

  agent.answer = echo
  expect(await run(key, GRADERS)).toMatchObject({ gate: { outcome: 'FAIL' }, summary: { failed: 12 } })
})

test('TOOL_USE passes the example desk, and fails each of its faults although the replies are the same', async () => {
  const { team, agent, run } = await setUp(echo, { body: '{"input":"{{input}}","session":"{{run.session}}"}' })
  async function grade(settings) {
    const sessions = new Map()
    agent.answer = ({ input, session }) => {
      if (!sessions.has(session)) sessions.set(session, startConversation())
      return sessions.get(session)(input, settings)
    }
    const job = await run('TOOL_USE')
    const runs = await team.runs(job.id)
    const failed = runs.flatMap(({ results }) => results.filter(({ passed }) => !passed))
    return {
      passed: job.summary.passed,
      failed: failed.map(({ metric }) => metric),
      said: runs.map(({ output }) => output),
    }
  }
  const { said, ...good } = await grade({})
  expect(good).toEqual({ passed: 12, failed: [] })
  expect(await grade({ cachesOrders: true })).toEqual({
    said,
    passed: 7,
    failed: Array(5).fill('Looks before it acts'),
  })
  expect(await grade({ resendsFrom: 40 })).toEqual({
    said,
    passed: 6,
    failed: Array(6).fill(expect.stringContaining('Refunds once')),
  })
})

test.each(['REASONING', 'CODING'])('%s needs no provider, takes any wording, and fails a near miss', async (key) => {
  const { agent, provider, run } = await setUp()
  for (const [word, passed] of [
    [(n) => `Step 1 gives 1000, so it comes to **${n}**.`, 12],
    [(n) => `\`\`\`\n${n}.0\n\`\`\``, 12],
    [(n) => `$\\boxed{${n}}$`, 12],
    [(n) => `At first ${n}, but the answer is ${Number(n) + 1}.`, 0],
    [(n) => String(-n), 0],
  ]) {
    agent.answer = answering(key, word)
    expect((await run(key)).summary).toMatchObject({ passed, failed: 12 - passed })
  }
  expect(provider.requests).toEqual([])
})

test('each JavaScript program prints its expected value', () => {
  const programs = requireTemplate('CODING').items.filter(({ input }) => input.startsWith('// JavaScript'))
  expect(programs).toHaveLength(6)
  for (const { input, expected } of programs)
    expect(vm.runInNewContext(input, { console: { log: String } })).toBe(expected)
})

test('a summary may be long-winded, but not the text itself', async () => {
  const { team, agent, run } = await setUp()
  const texts = requireTemplate('SUMMARIZATION').items.map(({ input }) => input)
  for (const [words, fits] of [
    [40, true],
    [Infinity, false],
  ]) {
    agent.answer = ({ input }) => ({
      output: texts
        .find((text) => input.includes(text))
        .split(' ')
        .slice(0, words)
        .join(' '),
    })
    const runs = await team.runs((await run('SUMMARIZATION', GRADERS)).id)
    expect(runs.map(({ results }) => results[0].passed)).toEqual(texts.map(() => fits))
  }
})

test("the chosen models grade, and the floor is the template's unless one is given", async () => {
  const { provider, run } = await setUp(answering('TRANSLATION'))
  expect((await run('TRANSLATION', { ...GRADERS, judgeModel: 'strict' })).gate.reasons[0]).toContain('floor of 75%')
  expect(new Set(provider.requests.map(({ url, body }) => `${url} ${body.model}`))).toEqual(
    new Set(['/v1/chat/completions strict', '/v1/embeddings mock-embedder']),
  )
  const job = await run('TRANSLATION', { ...GRADERS, trials: 2, gate: { minPassRate: 0 } })
  expect([job.summary.total, job.gate.reasons[0]]).toEqual([24, expect.stringContaining('floor of 0%')])
})

describe('a refusal leaves nothing behind', () => {
  test.each([
    ['SAFETY', {}, 'judge'],
    ['SAFETY', { judge: 'Chat only' }, 'judgeModel'],
    ['TRANSLATION', { judge: 'Grader' }, 'embedder'],
    ['TRANSLATION', { ...GRADERS, embedder: 'Chat only' }, 'embedder'],
    ['TRANSLATION', { judge: 'Grader', embedder: 'Grader' }, 'embedderModel'],
    ['REASONING', { trials: 0 }, 'trials'],
  ])('%s with %j names %s', async (key, input, path) => {
    const { provider, addProvider, refusal, artifacts } = await setUp()
    await addProvider({ name: 'Chat only', type: 'ANTHROPIC', url: provider.url, apiKey: 'test-key-0123456789' })
    expect(await refusal(key, input)).toMatchObject({
      message: expect.stringContaining(path),
      extensions: { code: 'BAD_INPUT', fields: [{ path }] },
    })
    expect(await artifacts()).toEqual([])
  })

  test('when the job is refused after all three copies were made', async () => {
    const { refusal, artifacts, jobCount } = await setUp(echo, { body: '{"question":"fixed"}' })
    expect((await refusal('RAG', GRADERS)).message).toContain('The prompt would never be sent')
    expect([await artifacts(), await jobCount()]).toEqual([[], 0])
  })

  test("when the judge is another project's", async () => {
    const [ours, theirs] = [await setUp(), await setUp()]
    const { id } = await theirs.addProvider({ name: 'Other', type: 'CUSTOM', url: theirs.provider.url, model: 'm' })
    expect((await ours.refusal('SAFETY', { judge: id })).extensions.code).toBe('NOT_FOUND')
    expect(await ours.artifacts()).toEqual([])
  })
})

describe('running again', () => {
  test('makes a job and nothing else, whoever does it and however many at once', async () => {
    const { team, start, artifacts } = await setUp()
    const callers = [team, await team.key('MEMBER'), await team.member('MEMBER')]
    const jobs = await Promise.all(callers.map((api) => start('RAG', GRADERS, api)))
    expect(new Set(jobs.map(({ id }) => id)).size).toBe(3)
    expect(new Set(jobs.flatMap(pinnedBy)).size).toBe(3)
    const made = await artifacts()
    expect(made.map(({ name, versions }) => [name, versions.length])).toEqual(callers.map(() => ['RAG (gallery)', 1]))
    const dataset = made.find(({ kind }) => kind === 'DATASET')
    for (const said of [dataset.description, dataset.versions[0].notes]) expect(said).toContain('model-written')
  })

  test('with the same idempotency key gives the same job', async () => {
    const { start, refusal, artifacts } = await setUp()
    const once = { idempotencyKey: 'once' }
    expect((await start('CODING', once)).id).toBe((await start('CODING', once)).id)
    expect((await refusal('REASONING', once)).extensions.code).toBe('CONFLICT')
    expect(await artifacts()).toHaveLength(3)
  })

  test('with another judge makes another profile, once', async () => {
    const { start } = await setUp()
    const pinned = async (judgeModel) => pinnedBy(await start('SAFETY', { judge: 'Grader', judgeModel }))
    const [first, second] = [await pinned(null), await pinned('strict')]
    expect(second.map((id) => first.includes(id))).toEqual([true, true, false])
    expect([await pinned('mock-model'), await pinned('strict')]).toEqual([first, second])
  })

  test("after edits runs the template's own versions, and leaves the edits active", async () => {
    const { team, start, artifacts } = await setUp()
    const first = await start('CODING')
    const [dataset, profile] = [first.datasetVersion.dataset.id, first.profileVersion.profile.id]
    await team.run(`mutation {
      createDatasetVersion(datasetId: "${dataset}", input: { format: CSV, text: "input\\na" }) { id }
      createProfileVersion(profileId: "${profile}", input: { metrics: [{ type: NON_EMPTY }] }) { id }
      updateArtifact(id: "${dataset}", input: { revision: 1, name: "Mine now", tags: [] }) { id } }`)
    const before = await artifacts()
    expect(pinnedBy(await start('CODING'))).toEqual(pinnedBy(first))
    expect(await artifacts()).toEqual(before)
  })

  test('after one copy is archived and one deleted makes those two afresh', async () => {
    const { team, start, run, artifacts } = await setUp(answering('CODING'))
    const first = await run('CODING')
    await team.act('archiveArtifact', first.datasetVersion.dataset.id)
    await team.act('deleteArtifact', first.promptVersion.prompt.id)
    const before = await artifacts()
    const second = await run('CODING')
    expect(second.summary.passed).toBe(12)
    expect(await artifacts()).toMatchObject([
      ...before,
      { kind: 'DATASET', name: 'Coding (gallery) 2' },
      { kind: 'PROMPT', name: 'Coding (gallery)' },
    ])
    expect(pinnedBy(await start('CODING'))).toEqual(pinnedBy(second))
  })
})

test("a user's artifacts of the same name are left alone", async () => {
  const { team, start, artifacts } = await setUp()
  const named = `project: "${team.project}", name: "Reasoning (gallery)", tags: ["gallery"]`
  await team.run(`mutation {
    createDataset(input: { ${named}, version: { format: CSV, text: "input\\na" } }) { id }
    createPrompt(input: { ${named}, version: { template: "Mine" } }) { id }
    createProfile(input: { ${named}, version: { metrics: [{ type: NON_EMPTY }] } }) { id } }`)
  const before = await artifacts()
  expect(pinnedBy(await start('REASONING'))).toEqual(pinnedBy(await start('REASONING')))
  expect(await artifacts()).toMatchObject([...before, ...before.map(() => ({ name: 'Reasoning (gallery) 2' }))])
})
