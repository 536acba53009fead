import { expect, test } from 'vitest'
import { newUuid } from '../../src/platform/ids.ts'
import { codeOf, useForge } from '../support/forge.ts'
import { mockAgent } from '../support/mock-agent.ts'

const forge = useForge()

const SEARCH = `query ($project: ID!, $text: String!, $kinds: [SearchKind!], $first: Int, $after: String) {
  project(id: $project) { search(text: $text, kinds: $kinds, first: $first, after: $after) {
    totalCount pageInfo { hasNextPage endCursor } nodes { id kind title detail at } } } }`

const search = async (api, text, args = {}) => (await api.run(SEARCH, { project: api.project, text, ...args })).search
const found = async (api, text, field = 'title', args = {}) =>
  (await search(api, text, args)).nodes.map((hit) => hit[field])

const prompt = (api, name, { notes, ...fields } = {}) =>
  api.run('mutation ($input: CreatePromptInput!) { createPrompt(input: $input) { id } }', {
    input: { project: api.project, name, ...fields, version: { template: '{{input}}', notes } },
  })

const bare = (id) => id.split(':')[1]

function insert(team, table, fields) {
  const tenancy = { organizationId: bare(team.organization), projectId: bare(team.project) }
  const made = { createdBy: 'test', ...(table !== 'report' && { updatedBy: 'test' }) }
  return forge.server.services.prisma[table].create({ data: { id: newUuid(), ...tenancy, ...made, ...fields } })
}

const check = (team, name, baseline, candidate) =>
  insert(team, 'regressionCheck', { name, baselineId: bare(baseline.id), candidateId: bare(candidate.id), rules: {} })

const report = (team, title, job?) =>
  insert(team, 'report', { title, format: 'html', subjectId: job?.id ?? 'benchmark:gone', jobId: job && bare(job.id) })

test('the closer match comes first, and of equal ones the newer', async () => {
  const team = await forge.tenant()
  const ranked = ['Refund Bot', 'refund bots', 'Prerefund bot or refund bot', 'Prerefund bot', 'Bot for a refund']
  for (const name of ranked) await prompt(team, name)
  await prompt(team, 'Described', { description: 'The bot that\n  handles a REFUND' })
  await prompt(team, 'Tagged bot', { tags: ['eu', 'refunds'] })
  await prompt(team, 'Noted', { notes: 'Stops the bot from promising a refund' })
  await prompt(team, 'Refund policy')
  expect(await found(team, '  refund   BOT ')).toEqual([...ranked, 'Noted', 'Tagged bot', 'Described'])
  expect((await found(team, 'refund bot', 'detail')).slice(-3)).toEqual([
    null,
    'eu, refunds',
    'The bot that handles a REFUND',
  ])
})

test('wildcards, patterns, NUL and any script are plain text', async () => {
  const team = await forge.tenant()
  const names = ['100% sure', 'snake_case', 'back\\slash', "it's (a+b)* [x", 'nul\0byte', 'Привет МИР', '客服机器人']
  for (const name of names) await prompt(team, name)
  for (const [text, index] of Object.entries({ '%': 0, _: 1, '\\': 2, '(a+b)* [': 3, "'": 3, мир: 5, 机器: 6 }))
    expect(await found(team, text), text).toEqual([names[index]])
  expect(await found(team, 'l\0b')).toEqual(['nul␀byte'])
  for (const text of ['s_re', '1%e', '.*', '\ud800']) expect(await found(team, text), text).toEqual([])
})

test('a job is found by its agent, label, model, dataset or a piece of its id', async () => {
  const [team, { url }] = [await forge.tenant(), await mockAgent()]
  const job = await team.evaluate({ url, name: 'Helpdesk', agent: { label: 'rc-7', model: 'tiny-2' } })
  const other = await team.evaluate({ url, name: 'Sales' })
  const jobs = (text) => found(team, text, 'id', { kinds: ['EVALUATION'] })
  for (const text of ['helpdesk', 'RC-7', 'tiny', 'cases tiny', job.id, bare(job.id).slice(9, 23).toUpperCase()])
    expect(await jobs(text), text).toEqual([job.id])
  expect(await jobs('cases')).toEqual([other.id, job.id])
  expect(await jobs('0000')).toEqual([])
  const { completedAt } = await team.node(job.id, '... on EvaluationJob { completedAt }')
  expect((await search(team, 'rc-7')).nodes).toMatchObject([
    { id: job.agent.id, kind: 'AGENT', title: 'Helpdesk' },
    {
      id: job.id,
      title: 'Helpdesk v1 on cases',
      detail: expect.stringMatching(/^(\d+) of \1 passed · rc-7 · tiny-2$/),
      at: completedAt,
    },
  ])
})

test('a list of jobs is searched word by word, within its owner and a page at a time', async () => {
  const [team, { url }] = [await forge.tenant(), await mockAgent()]
  const [owner, colleague] = [await team.member('MEMBER'), await team.member('MEMBER')]
  const first = await team.evaluate({ url, name: 'Helpdesk', agent: { label: '100%', model: 'tiny-2' } })
  const second = await team.evaluate({ url, name: 'Helpdesk', agent: { label: 'rc_7' }, template: '{{input}}' })
  const secret = await owner.evaluate({ url, name: 'Sales' })
  await owner.act('updateAgent', secret.agent.id, 'input: { revision: 1, visibility: PRIVATE }')
  async function list(text, { api = team, id = team.project, type = 'Project', args = '' } = {}) {
    const fields = `totalCount pageInfo { endCursor } nodes { id }`
    const selection = `... on ${type} { evaluationJobs(search: ${JSON.stringify(text)} ${args}) { ${fields} } }`
    return (await api.node(id, selection)).evaluationJobs
  }
  const ids = async (...given) => (await list(...given)).nodes.map(({ id }) => id)

  for (const text of ['Helpdesk v1 on cases v1', 'TINY cases', '%', first.id, bare(first.id).slice(19, 28)])
    expect(await ids(text), text).toEqual([first.id])
  for (const text of ['v2', '_', 'helpdesk v2 v1']) expect(await ids(text), text).toEqual([second.id])
  for (const text of ['v3', 'sales tiny', 'l\0', '0000']) expect(await ids(text), text).toEqual([])
  expect(await ids(' ')).toEqual([secret.id, second.id, first.id])
  expect(await list('sales', { api: colleague })).toMatchObject({ totalCount: 0, nodes: [] })
  expect(await ids('cases', { args: 'status: RUNNING' })).toEqual([])
  expect(await ids('v1', { id: first.agent.id, type: 'Agent' })).toEqual([first.id])
  expect(await ids('sales', { id: first.datasetVersion.dataset.id, type: 'Dataset' })).toEqual([secret.id])
  expect(await ids('cases', { id: second.promptVersion.id, type: 'PromptVersion' })).toEqual([second.id])

  const page = await list('helpdesk', { args: 'first: 1' })
  expect(page).toMatchObject({ totalCount: 2, nodes: [{ id: second.id }] })
  expect(await ids('helpdesk', { args: `after: "${page.pageInfo.endCursor}"` })).toEqual([first.id])
  await expect(list('x'.repeat(201))).rejects.toMatchObject({ code: 'BAD_INPUT' })
})

test('every kind is found, jobs and reports last, and pages add up to the whole', async () => {
  const [team, { url }] = [await forge.tenant(), await mockAgent()]
  await prompt(team, 'Greeting', { description: 'For the bot' })
  const job = await team.evaluate({ url, template: '{{input}}', metrics: [{ type: 'NON_EMPTY' }] })
  const benchmark = await insert(team, 'benchmark', { name: 'Robots', axis: 'AGENT', rankBy: 'COST' })
  const [checked, reported] = [await check(team, 'Nightly bot', job, job), await report(team, 'Bot', job)]
  expect((await search(team, 'bot')).nodes).toMatchObject([
    { kind: 'AGENT', id: job.agent.id },
    { kind: 'REGRESSION_CHECK', id: `regression-check:${checked.id}` },
    { kind: 'BENCHMARK', id: `benchmark:${benchmark.id}` },
    { kind: 'PROMPT', title: 'Greeting' },
    { kind: 'REPORT', id: `report:${reported.id}`, detail: 'HTML' },
    { kind: 'EVALUATION', id: job.id },
  ])
  expect(await found(team, 'c', 'id', { kinds: ['DATASET', 'PROFILE', 'DATASET'] })).toEqual([
    job.profileVersion.profile.id,
    job.datasetVersion.dataset.id,
  ])

  const pages = [await search(team, '', { first: 4 })]
  while (pages.at(-1).pageInfo.hasNextPage)
    pages.push(await search(team, '', { first: 4, after: pages.at(-1).pageInfo.endCursor }))
  expect(pages.map(({ totalCount }) => totalCount)).toEqual([9, 9, 9])
  expect(pages.flatMap(({ nodes }) => nodes)).toEqual((await search(team, '')).nodes)
  expect(await search(team, '', { after: pages[2].pageInfo.endCursor })).toMatchObject({ totalCount: 9, nodes: [] })
})

test("what is deleted or another project's is left out, and what is archived says so", async () => {
  const [team, stranger] = [await forge.tenant(), await forge.tenant()]
  await prompt(stranger, 'Tone abroad')
  await team.act('deleteArtifact', (await prompt(team, 'Tone deleted')).id)
  await team.act('archiveArtifact', (await prompt(team, 'Tone', { description: 'x'.repeat(500) })).id)
  expect(await search(team, 'tone')).toMatchObject({
    totalCount: 1,
    nodes: [{ title: 'Tone', detail: expect.stringMatching(/^Archived · x{109}…$/) }],
  })
})

test('a private agent, its jobs, and their checks and reports are found only by those who may see them', async () => {
  const [team, { url }] = [await forge.tenant(), await mockAgent()]
  const [owner, colleague] = [await team.member('MEMBER'), await team.member('MEMBER')]
  const [open, secret] = [await team.evaluate({ url, name: 'x open' }), await owner.evaluate({ url, name: 'x secret' })]
  await owner.act('updateAgent', secret.agent.id, 'input: { revision: 1, visibility: PRIVATE }')
  await check(team, 'x open check', open, open)
  await check(team, 'x secret baseline', secret, open)
  await check(team, 'x secret candidate', open, secret)
  await report(team, 'x open report', open)
  await report(team, 'x open report of no job')
  await report(team, 'x secret report', secret)
  for (const api of [colleague, await team.key('VIEWER')]) {
    expect(await found(api, 'x')).toEqual(Array(5).fill(expect.stringContaining('open')))
    for (const text of ['secret', secret.id]) expect((await search(api, text)).totalCount).toBe(0)
  }
  for (const api of [owner, team]) expect((await search(api, 'secret')).totalCount).toBe(5)
})

test.each([{ text: 'x'.repeat(201) }, { kinds: [] }, { first: 501 }, { after: 'nonsense' }])(
  'bad input %# is refused',
  async (args) => {
    const team = await forge.tenant()
    expect(codeOf(await team.raw(SEARCH, { project: team.project, text: 'x', ...args }))).toBe('BAD_INPUT')
  },
)
