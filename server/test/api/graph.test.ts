import { randomUUID } from 'node:crypto'
import { expect, test } from 'vitest'
import { useForge } from '../support/forge.ts'
import { echoItems } from '../support/mock-agent.ts'
import { mockProvider } from '../support/mock-provider.ts'
import { ALL, idsOf, unmarked, workshop } from '../support/workshop.ts'

const forge = useForge()

const NODE = 'id kind title state distance count crowdOf'

const graphOf = (api, around, depth = 2, withDerived = false) =>
  api.run(
    `query ($around: ID!) { graph(around: $around, depth: ${depth}, withDerived: ${withDerived}) {
      nodes { ${NODE} } edges { from to kind count } } }`,
    { around },
  )

const evolutionOf = (api, id) =>
  api.run(
    `query ($id: ID!) { evolution(id: $id) { headline
      dependencies { nodes { ${NODE} } } dependents { nodes { ${NODE} } } impact { nodes { ${NODE} } } } }`,
    { id },
  )

const titlesOf = ({ nodes }) => nodes.map(({ title }) => unmarked(title)).sort()

function sentencesOf({ nodes, edges }) {
  const titles = new Map(
    nodes.map(({ id, kind, title }) => [id, ['ORGANIZATION', 'EVALUATION'].includes(kind) ? kind : title]),
  )
  return edges.map(({ from, kind, to }) => `${titles.get(from)} ${kind} ${titles.get(to)}`).sort()
}

const evaluationsIn = ({ nodes }) =>
  nodes.filter(({ kind }) => kind === 'EVALUATION').reduce((sum, { count }) => sum + (count ?? 1), 0)

async function judgedModel() {
  const team = await forge.tenant()
  const [maker, judge] = [await mockProvider(), await mockProvider({ chat: () => '{"score":1}' })]
  const job = await team.evaluate({
    agent: { provider: 'maker' },
    items: echoItems(2),
    template: 'Say {{input}}',
    providers: [
      { name: 'maker', type: 'CUSTOM', url: maker.url, model: 'llama3:8b' },
      { name: 'judge', type: 'CUSTOM', url: judge.url, model: 'wise' },
    ],
    metrics: [{ type: 'LLM_JUDGE', provider: 'judge', rubric: 'It is right.' }],
  })
  const graph = await graphOf(team, job.id, 4)
  return { team, job, graph, idOf: (title) => graph.nodes.find((node) => node.title === title).id }
}

test('every edge is a stored reference, and every node opens and can be the centre', async () => {
  const { team, job, graph } = await judgedModel()
  expect(sentencesOf(graph).filter((sentence) => !sentence.startsWith('Support'))).toEqual([
    'EVALUATION EVALUATES bot',
    ...['cases', 'judge', 'llama3:8b', 'maker', 'wise', 'wording'].map((used) => `EVALUATION USES ${used}`),
    'ORGANIZATION CONTAINS Support',
    'bot USES llama3:8b',
    'bot USES maker',
    'judge PROVIDES wise',
    'maker PROVIDES llama3:8b',
  ])
  expect(sentencesOf(await graphOf(team, team.project, 1))).toEqual([
    'ORGANIZATION CONTAINS Support',
    ...['bot', 'cases', 'judge', 'maker', 'wording'].map((part) => `Support CONTAINS ${part}`),
  ])
  expect(await graphOf(team, job.id, 0)).toMatchObject({
    nodes: [{ id: job.id, state: 'HEALTHY', distance: 0 }],
    edges: [],
  })

  const stranger = await (await forge.tenant()).key('ADMIN')
  for (const { id } of graph.nodes) {
    expect(await team.node(id)).toEqual({ id })
    const around = await graphOf(team, id, 3)
    expect([around.nodes[0].id, evaluationsIn(around)]).toEqual([id, 1])
    expect([await graphOf(stranger, id), await evolutionOf(stranger, id), await stranger.node(id)]).toEqual([
      null,
      null,
      null,
    ])
  }
})

test('evolution gives dependencies, dependents and the impact', async () => {
  const { team, job, idOf } = await judgedModel()
  const lists = async (id) => {
    const { dependencies, dependents, impact } = await evolutionOf(team, id)
    return [dependencies, dependents, impact].map(titlesOf)
  }
  const run = 'bot v1 on cases v1'
  expect(await lists(idOf('bot'))).toEqual([['llama3:8b', 'maker'], [run], [run, 'wording']])
  expect(await lists(idOf('maker'))).toEqual([[], ['bot', run, 'llama3:8b'], ['bot', run, 'llama3:8b', 'wording']])
  expect(await lists(idOf('wise'))).toEqual([['judge'], [run], ['bot', run, 'wording']])
  expect((await evolutionOf(team, idOf('cases'))).headline).toBe(
    'A change to it bears on 1 agent, 1 prompt and 1 evaluation.',
  )
  expect((await evolutionOf(team, job.id)).headline).toBe('Nothing depends on it.')

  await team.act('deleteArtifact', idOf('bot'))
  expect((await evolutionOf(team, idOf('cases'))).headline).toBe('A change to it bears on 1 prompt and 1 evaluation.')
  const { nodes } = await graphOf(team, job.id)
  expect(nodes.find(({ kind }) => kind === 'AGENT')).toMatchObject({ title: 'bot (deleted)', state: null })
})

test('projects of one name are told apart', async () => {
  const team = await forge.tenant()
  for (const name of ['One', 'Two']) {
    const { id } = await team.run(
      `mutation { createProject(input: { organizationId: "${team.organization}", name: "${name}" }) { id } }`,
    )
    await team.act('updateProject', id, 'input: { revision: 1, name: "Bots" }')
  }
  expect(titlesOf(await graphOf(team, team.organization, 1))).toEqual(
    expect.arrayContaining(['Bots (one)', 'Bots (two)']),
  )
})

test('crowds are counted, and a private agent is in no count', async () => {
  const shop = await workshop(forge)
  for (let times = 0; times < 3; times++) await shop.job()
  const { agent, dataset } = await shop.job({ wrong: ALL })
  const secret = await shop.job({ name: 'secret' })
  await shop.hide(secret.agent)
  const member = await shop.key('MEMBER')

  const around = await graphOf(member, dataset.id, 4, true)
  const crowd = around.nodes.find(({ count }) => count)
  expect(crowd).toMatchObject({ title: '4 evaluations of bot', count: 4, crowdOf: agent.id, state: 'FAILED' })
  expect(around.edges).toContainEqual({ from: crowd.id, to: agent.id, kind: 'EVALUATES', count: 4 })
  for (const id of [dataset.id, shop.project, shop.organization]) {
    const [all, seen] = [await graphOf(shop, id, 4, true), await graphOf(member, id, 4, true)]
    expect([evaluationsIn(all), evaluationsIn(seen)]).toEqual([5, 4])
    expect(JSON.stringify(seen)).not.toContain('secret')
  }
  expect((await evolutionOf(member, dataset.id)).headline).toBe('A change to it bears on 1 agent and 4 evaluations.')
  for (const { id } of [secret, secret.agent])
    expect([await graphOf(member, id), await evolutionOf(member, id)]).toEqual([null, null])

  for (let number = 0; number < 10; number++) await shop.createAgent(`idle ${number}`)
  const agentsAround = async (id) => (await graphOf(member, id, 4)).nodes.filter(({ kind }) => kind === 'AGENT')
  expect((await agentsAround(shop.project)).filter(({ count }) => count)).toMatchObject([
    { title: '3 more agents', crowdOf: shop.project },
  ])
  expect(await agentsAround(dataset.id)).toMatchObject([{ id: agent.id }])

  for (const [id, things] of [
    [shop.project, { AGENT: 11, EVALUATION: 4 }],
    [dataset.id, { AGENT: 1, EVALUATION: 4 }],
  ]) {
    const { nodes } = await member.run(
      `{ graph(around: "${id}", depth: 4) { nodes { id kind count members { totalCount nodes { id kind } } } } }`,
    )
    expect(nodes.map(({ members }) => members?.totalCount ?? null)).toEqual(nodes.map(({ count }) => count))
    const all = nodes.flatMap((node) => node.members?.nodes ?? node)
    for (const [wanted, count] of Object.entries(things))
      expect(new Set(idsOf({ nodes: all.filter(({ kind }) => kind === wanted) })).size).toBe(count)
    expect(JSON.stringify(all)).not.toMatch(new RegExp(`${secret.id}|${secret.agent.id}`))
  }
})

test('derived objects are an overlay, and each opens', async () => {
  const shop = await workshop(forge)
  await shop.job({ wrong: ALL })
  const job = await shop.job({ wrong: ALL })
  const [plain, overlaid] = [await graphOf(shop, job.id, 1), await graphOf(shop, job.id, 1, true)]
  const added = overlaid.nodes.filter(({ id }) => !idsOf(plain).includes(id))
  expect([...new Set(added.map(({ kind }) => kind))].sort()).toEqual([
    'CLAIM',
    'DECISION',
    'EVIDENCE',
    'KNOWLEDGE',
    'OBSERVATION',
    'PRECEDENT',
  ])
  for (const { id } of added) {
    expect(await shop.node(id)).toEqual({ id })
    expect(overlaid.edges.filter(({ from }) => from === id)).toMatchObject([{ kind: 'ABOUT' }])
  }
})

test('a malformed id gives null, and a kind that the graph lacks or a wrong depth is refused', async () => {
  const team = await forge.tenant()
  await team.run(
    `mutation { createProject(input: { organizationId: "${team.organization}", name: "Project x" }) { id } }`,
  )
  for (const id of ['agent:', 'project:x', 'model:x', `evaluation:${randomUUID()}`, team.project.toUpperCase()])
    expect([await graphOf(team, id), await evolutionOf(team, id)]).toEqual([null, null])
  for (const [id, depth] of [
    ['support', 1],
    [`claim:agent:${randomUUID()}`, 1],
    [team.project, 5],
    [team.project, -1],
  ])
    await expect(graphOf(team, id, depth)).rejects.toMatchObject({ code: 'BAD_INPUT' })
})
