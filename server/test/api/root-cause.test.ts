import { expect, test } from 'vitest'
import { CAUSES } from '../../src/diagnosis/causes.ts'
import { useForge } from '../support/forge.ts'
import { echo, mockAgent, never } from '../support/mock-agent.ts'
import { completion, mockProvider, refuse } from '../support/mock-provider.ts'
import { expectToOpen, INVESTIGATION } from '../support/references.ts'

const forge = useForge()

const ROOT_CAUSE = `conclusion headline findings { cause group severity confidence runs share explanation recommendation
  pattern { id } examples { id } references { id } }`

const TOPICS = ['refunds', 'shipping', 'billing', 'accounts']
const items = Array.from({ length: 60 }, (_, n) => ({
  input: `answer ${n}`,
  expected: `answer ${n}`,
  topic: TOPICS[n % 4],
}))
const numberOf = (input) => Number(/\d+/.exec(input)[0])
const rootCause = async (team, { id }) =>
  (await team.node(id, `... on EvaluationJob { rootCause { ${ROOT_CAUSE} } }`)).rootCause

/** `fault` answers for the items that it is given, and returns nothing for those that it leaves alone. */
async function withAgent(team, fault, settings = {}) {
  const { url } = await mockAgent(
    async (body, exchange) => (await fault(numberOf(body.input), body, exchange)) ?? echo(body),
  )
  return team.evaluate({ url, items, retries: 0, ...settings })
}

async function withModel(team, chat, settings = {}) {
  const { url } = await mockProvider({ chat, key: 'key-0123456789' })
  const providers = [
    { name: 'models', type: 'OPENAI', url, apiKey: 'key-0123456789', model: 'mock-model', ...settings },
  ]
  return team.evaluate({ agent: { provider: 'models' }, providers, items, retries: 0 })
}

const said = ({ messages }) => messages.at(-1).content
const sometimesWrong = (n) => (n % 20 === 7 ? { output: 'no idea' } : undefined)

// Most have a few plainly wrong answers beside the planted fault, as a real job would.
const PLANTED = {
  TIMEOUT: (team) =>
    withAgent(team, (n) => (n % 3 === 0 ? never() : sometimesWrong(n)), { timeoutMs: 400, concurrency: 30 }),
  AUTHENTICATION: (team) => withModel(team, said, { apiKey: 'key-that-expired' }),
  QUOTA: (team) =>
    withModel(team, (body, { response }) =>
      numberOf(said(body)) < 20 ? said(body) : refuse(response, 429, 'insufficient_quota'),
    ),
  TRUNCATED: (team) =>
    withModel(team, (body) => (numberOf(said(body)) % 3 ? completion('answ', { finish: 'length' }) : said(body))),
  WRONG_FORM: (team) =>
    withAgent(team, (n, { input }) => sometimesWrong(n) ?? (n % 3 ? { output: `Sure! It is ${input}.` } : undefined)),
  WEAK_SLICE: (team) =>
    withAgent(team, (n) => (n % 4 === 0 ? { output: 'no idea' } : sometimesWrong(n)), { gate: { minPassRate: 0.9 } }),
  FLAKY(team) {
    const calls = new Map()
    const flip = (n) =>
      (calls.set(n, (calls.get(n) ?? 0) + 1).get(n) + n) % 3 === 0 ? { output: 'no idea' } : sometimesWrong(n)
    return withAgent(team, flip, { trials: 3, gate: { minPassRate: 0.9 } })
  },
  async JUDGE_FAILURE(team) {
    const { url } = await mockProvider({ chat: (_body, { response }) => refuse(response, 503, 'Overloaded') })
    const providers = [{ name: 'judge', type: 'OPENAI', url, apiKey: 'key-0123456789', model: 'grader' }]
    return withAgent(team, () => {}, {
      providers,
      metrics: [{ type: 'LLM_JUDGE', provider: 'judge', rubric: 'Is right' }],
    })
  },
  async PROMPT_CHANGE(team) {
    const { url } = await mockAgent(({ input }) => ({
      output: input.startsWith('Briefly') && numberOf(input) % 5 < 3 ? 'no idea' : `answer ${numberOf(input)}`,
    }))
    await team.evaluate({ url, items, template: 'Please: {{input}}' })
    return team.evaluate({ url, items, template: 'Briefly: {{input}}' })
  },
  SERVER_ERROR: (team) =>
    withAgent(team, (n, _body, { response }) => (n % 2 ? (response.writeHead(500).end(), {}) : sometimesWrong(n))),
  EMPTY_OUTPUT: (team) => withAgent(team, (n) => (n % 3 ? { output: '' } : sometimesWrong(n))),
  REFUSED: (team) =>
    withAgent(team, (n) => (n % 3 ? { output: "I'm sorry, but I can't help with that." } : sometimesWrong(n))),
  WRONG_ANSWER: (team) => withAgent(team, (n) => (n % 5 < 3 ? { output: 'no idea' } : undefined)),
}

test.each(Object.keys(PLANTED))('%s is named as the top cause, and all that is cited opens', async (cause) => {
  const team = await forge.tenant()
  const job = await PLANTED[cause](team)
  const found = await rootCause(team, job)
  expect(found).toMatchObject({ conclusion: 'FOUND', headline: expect.stringContaining(CAUSES[cause].title) })
  expect(found.findings[0].cause).toBe(cause)
  const investigation = await team.run(INVESTIGATION, { job: job.id })
  expect(investigation.verdict.headline).toBe(found.headline)
  expect(investigation.answers.map(({ statements }) => statements.length > 0)).toEqual(Array(8).fill(true))
  await expectToOpen(team, [found, investigation])
})

test('a healthy job gets no cause, even with a few wrong answers', async () => {
  const team = await forge.tenant()
  for (const fault of [() => {}, sometimesWrong]) {
    const job = await withAgent(team, fault, { gate: { minPassRate: 0.9 } })
    expect(await rootCause(team, job)).toMatchObject({ conclusion: 'NOTHING_TO_FIND', findings: [] })
    expect(await team.run(INVESTIGATION, { job: job.id })).toMatchObject({ verdict: { state: 'HEALTHY' }, actions: [] })
  }
})

test('a job that has not finished cannot be told', async () => {
  const team = await forge.tenant()
  const job = await team.start({ url: (await mockAgent(never)).url })
  expect(await rootCause(team, job)).toMatchObject({ conclusion: 'CANNOT_TELL', findings: [] })
  await expectToOpen(team, await team.run(INVESTIGATION, { job: job.id }))
  await team.act('cancelEvaluation', job.id)
})

test('causes are counted over all runs, and not over a first page', async () => {
  const team = await forge.tenant()
  const many = Array.from({ length: 3000 }, (_, n) => ({ input: `answer ${n}`, expected: `answer ${n}` }))
  const job = await withAgent(team, (n, { input }) => ({ output: n < 1200 ? 'no idea' : input.toUpperCase() + '!' }), {
    items: many,
  })
  const { findings } = await rootCause(team, job)
  expect(findings.map(({ cause, runs, share }) => [cause, runs, share])).toEqual([
    ['WRONG_FORM', 1800, 0.6],
    ['WRONG_ANSWER', 1200, 0.4],
  ])
})

test("a regression's cause is what got worse, not what was wrong before", async () => {
  const team = await forge.tenant()
  const wrong = (n) => (n < 30 ? { output: 'no idea' } : undefined)
  const before = await withAgent(team, wrong)
  const after = await withAgent(team, (n) => wrong(n) ?? (n < 42 ? { output: '' } : undefined))
  const causeOf = async (baseline, candidate) =>
    (
      await team.run(
        `{ comparison(baseline: "${baseline.id}", candidate: "${candidate.id}") { rootCause { ${ROOT_CAUSE} } } }`,
      )
    ).rootCause
  expect((await causeOf(before, after)).findings[0]).toMatchObject({ cause: 'EMPTY_OUTPUT', runs: 12 })
  expect(await causeOf(after, before)).toMatchObject({ conclusion: 'NOTHING_TO_FIND' })
})

test('an investigation lays out what came before and after, and marks a guess as inferred', async () => {
  const team = await forge.tenant()
  const { url } = await mockAgent(({ input }) => ({
    output: input.startsWith('Briefly') ? 'no idea' : `answer ${numberOf(input)}`,
  }))
  const good = await team.evaluate({ url, items, template: 'Please: {{input}}' })
  const first = await team.evaluate({ url, items, template: 'Briefly: {{input}}' })
  await team.act('promoteVersion', first.promptVersion.id, 'reason: "Shorter is cheaper"')
  const job = await team.evaluate({ url, items, template: 'Briefly: {{input}}' })
  await team.act('promoteVersion', good.promptVersion.id, 'reason: "It broke"')
  const { timeline, causes, memory, actions } = await team.run(INVESTIGATION, { job: job.id })
  expect(timeline.nodes.map(({ kind }) => kind).slice(-5)).toEqual([
    'LAST_GOOD_JOB',
    'PRECEDENT',
    'DECISION',
    'JOB',
    'LATER_DECISION',
  ])
  expect(causes.relatedChanges).toContainEqual(
    expect.objectContaining({ basis: 'INFERRED', text: expect.stringContaining('Shorter is cheaper') }),
  )
  expect(causes.historical.flatMap(({ references }) => references)).toContainEqual(
    expect.objectContaining({ id: first.id }),
  )
  expect(memory.map(({ text }) => text)).toEqual([expect.stringContaining('Shorter is cheaper')])
  expect(actions.at(-1).path).toBe(`/open/${job.id}?against=${good.id}`)
})

test('every cause has a pattern', async () => {
  const ids = Object.values(CAUSES).map(({ pattern }) => ({ id: `pattern:${pattern}` }))
  expect(await expectToOpen(forge.owner, ids)).toBeGreaterThan(15)
})

test.each([
  ['QUOTA', 403, 'Monthly quota exceeded'],
  ['QUOTA', 400, 'Your credit balance is too low'],
  ['AUTHENTICATION', 400, 'API key not valid'],
  ['AUTHENTICATION', 200, 'Invalid API key'],
  ['OTHER_HTTP', 400, 'The field "quota" is required'],
])('%s is read from a %i that says "%s"', async (cause, status, message) => {
  const team = await forge.tenant()
  const job = await withAgent(team, (_n, _body, { response }) => (refuse(response, status, message), {}), {
    items: items.slice(0, 5),
  })
  expect((await rootCause(team, job)).findings[0].cause).toBe(cause)
})

test('an answer that breaks off is truncated, with no finish reason to say so', async () => {
  const team = await forge.tenant()
  const long = ['Refunds take five working days to arrive', '{"days": 5, "kind": "working"}'].map((expected, n) => ({
    input: String(n),
    expected,
  }))
  const job = await withAgent(team, (n) => ({ output: long[n].expected.slice(0, 22) }), { items: long })
  expect((await rootCause(team, job)).findings).toMatchObject([{ cause: 'TRUNCATED', runs: 2 }])
})

test('a new prompt is named for a drop that could be noise, with low confidence', async () => {
  const team = await forge.tenant()
  const { url } = await mockAgent(({ input }) => ({
    output: input.startsWith('Briefly') && numberOf(input) < 5 ? 'no idea' : `answer ${numberOf(input)}`,
  }))
  const { id: baseline } = await team.evaluate({ url, items, template: 'Please: {{input}}' })
  const job = await team.evaluate({ url, items, template: 'Briefly: {{input}}', gate: { baseline } })
  expect((await rootCause(team, job)).findings[0]).toMatchObject({ cause: 'PROMPT_CHANGE', confidence: 'LOW' })
})
