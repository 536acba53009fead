import { expect, test } from 'vitest'
import { useForge } from '../support/forge.ts'
import { echoItems, mockAgent } from '../support/mock-agent.ts'

const forge = useForge()

const named = echoItems(8).map((item, index) => (index === 6 ? item : { ...item, name: 'Ada' }))
const qa = { format: 'CSV', text: 'question,answer\nhi,there\n' }

test.each([
  [
    'a variable that one item lacks',
    { items: named, template: 'Hi {{name}}' },
    /\{\{name\}\}, but item 7 has no "name"/,
  ],
  ['a variable that no item has', { template: 'Hi {{nme}}' }, /\{\{nme\}\}.*The variables are "input"/],
  [
    'a body variable that one item lacks',
    { items: named, agent: { body: '{"q":"{{name}}"}' } },
    /body uses \{\{name\}\}, but item 7/,
  ],
  ['the expected value in a prompt', { template: '{{input}} {{expected}}' }, /never sent to the agent/],
  [
    'the expected value under its own name',
    { dataset: qa, agent: { body: '{"a":"{{Answer?}}"}' } },
    /never sent to the agent/,
  ],
  ['a prompt that the body leaves out', { template: 'Hi', agent: { body: '{"a":1}' } }, /prompt would never be sent/],
  ['a body with no model for it', { agent: { body: '{"m":"{{model}}"}' } }, /\{\{model\}\}/],
  ['a body that is not JSON', { agent: { body: '{"q": {{input}}}' } }, /body is not JSON/],
  ['a bad JSONPath', { agent: { output: '$.[' } }, /output is not a JSONPath/],
  ['a password in the URL', { agent: { url: 'http://me:pw@127.0.0.1:1/' } }, /must not hold a user name or password/],
  ['a header with a line break', { agent: { headers: [{ name: 'A', value: 'x\r\nB: y' }] } }, /one line of ASCII/],
  ['a bad pattern', { metrics: [{ type: 'REGEX_MATCH', pattern: '(?=a)' }] }, /REGEX_MATCH cannot run/],
  ['a bad schema', { metrics: [{ type: 'JSON_VALID', schema: { type: 'nope' } }] }, /JSON_VALID cannot run/],
  ["another metric's option", { metrics: [{ type: 'NON_EMPTY', pattern: 'a' }] }, /unknown key "pattern"/],
  ['no expected value at all', { items: [{ input: 'a' }], metrics: [{ type: 'EXACT_MATCH' }] }, /no item has one/],
  ['a ragged file', { dataset: { format: 'CSV', text: 'input,expected\na,b,c\nd\n' } }, /line 2 .*line 3/],
  ['a floor in percent', { gate: { minPassRate: 90 } }, /gate.minPassRate must be at most 1/],
  ['no concurrency', { concurrency: 0 }, /concurrency must be at least 1/],
])('%s is refused before any call, and nothing is stored', async (_name, settings, message) => {
  const team = await forge.tenant()
  const agent = await mockAgent()
  const { prisma } = forge.server.services
  const tables = [
    'project',
    'artifact',
    'version',
    'pointerMove',
    'datasetItem',
    'secret',
    'approvedTarget',
    'evaluationJob',
  ]
  const counts = () => Promise.all(tables.map((table) => prisma[table].count()))
  const before = await counts()
  await expect(team.start({ url: agent.url, project: 'brand-new', ...settings })).rejects.toMatchObject({
    code: 'BAD_INPUT',
    message: expect.stringMatching(message),
  })
  expect([await counts(), agent.requests]).toEqual([before, []])
})

test('an optional variable may be blank, and the input column answers to its own name', async () => {
  const team = await forge.tenant()
  const agent = await mockAgent()
  const dataset = { format: 'CSV', text: 'Question,answer,context\nfirst,a,\nsecond,b,more\n' }
  await team.evaluate({ url: agent.url, dataset, template: '{{question}}|{{context?}}', concurrency: 1 })
  expect(agent.requests.map(({ body }) => body.input)).toEqual(['first|', 'second|more'])
})

test('an idempotency key starts one job, however many ask at once', async () => {
  const team = await forge.tenant()
  const agent = await mockAgent()
  const first = await team.evaluate({ url: agent.url })
  const start = (gate) =>
    team.run('mutation ($input: StartEvaluationInput!) { startEvaluation(input: $input) { id } }', {
      input: {
        agentVersionId: first.agentVersion.id,
        datasetVersionId: first.datasetVersion.id,
        gate,
        idempotencyKey: 'build-17',
      },
    })
  const jobs = await Promise.all([1, 2, 3, 4].map(() => start({ minPassRate: 0.9 })))
  expect(new Set(jobs.map(({ id }) => id)).size).toBe(1)
  await team.ended(jobs[0].id)
  expect(agent.requests).toHaveLength(10)
  await expect(start({ minPassRate: 0.1 })).rejects.toMatchObject({ code: 'CONFLICT' })
})

test('a request that is sent again gets its job, though the first used up its upload', async () => {
  const [team, { url }] = [await forge.tenant(), await mockAgent()]
  const { id: uploadId } = await team.upload('qa.csv', qa.text)
  const request = { url, dataset: { uploadId }, idempotencyKey: 'build-17' }
  const first = await team.evaluate(request)
  expect((await team.start(request)).id).toBe(first.id)
  await expect(team.start({ ...request, trials: 2 })).rejects.toMatchObject({ code: 'CONFLICT' })
  await expect(team.start({ ...request, idempotencyKey: 'build-18' })).rejects.toMatchObject({ code: 'NOT_FOUND' })
})

test('many first evaluations at once make one project and one version of everything', async () => {
  const team = await forge.tenant()
  const { url } = await mockAgent()
  const settings = { url, project: 'raced', template: '{{input}}', metrics: [{ type: 'EXACT_MATCH' }] }
  const jobs = await Promise.all(Array.from({ length: 14 }, () => team.evaluate(settings)))
  const pins = jobs.map((job) => [
    job.agentVersion,
    job.datasetVersion,
    job.promptVersion,
    job.profileVersion,
    job.summary.passed,
  ])
  expect(pins).toEqual(Array(14).fill([...pins[0].slice(0, 4), 5]))
})

test("an id of another kind, in place of a version's, is told what to use", async () => {
  const team = await forge.tenant()
  const job = await team.evaluate({ url: (await mockAgent()).url })
  await expect(team.act('promoteVersion', job.id)).rejects.toThrow(/use promoteEvaluation/)
  await expect(team.act('promoteVersion', job.agent.id)).rejects.toThrow(/agent's own id.*activeVersion/)
})
