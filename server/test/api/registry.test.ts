import { expect, test } from 'vitest'
import { useForge } from '../support/forge.ts'
import { mockProvider } from '../support/mock-provider.ts'
import { ALL, idsOf, unmarked, uuidIn, workshop } from '../support/workshop.ts'

const forge = useForge()

const registry = (api, args = '') =>
  api.run(`{ registry(${args.includes('first:') ? '' : 'first: 100'} ${args}) {
    totalCount pageInfo { hasNextPage endCursor } nodes { id kind title state detail at artifact { name } } } }`)

async function titles(api, args) {
  const { nodes, totalCount } = await registry(api, args)
  expect(totalCount).toBe(nodes.length)
  return nodes.map(({ kind, title }) => `${kind} ${unmarked(title)}`).sort()
}

test('it lists every artifact and derived object, in three orders and in pages', async () => {
  const shop = await workshop(forge)
  await shop.job({ template: 'Say {{input}}', metrics: [{ type: 'EXACT_MATCH' }] })
  const bad = await shop.job({ wrong: ALL })
  await shop.promote(bad.agentVersion, 'Cheaper')
  const viewer = await shop.key('VIEWER')

  const { nodes } = await registry(viewer)
  const counts = {}
  for (const { kind } of nodes) counts[kind] = (counts[kind] ?? 0) + 1
  expect(counts).toEqual({
    AGENT: 1,
    PROMPT: 1,
    DATASET: 1,
    PROFILE: 1,
    DECISION: 5,
    CLAIM: 2,
    KNOWLEDGE: 3,
    OBSERVATION: 2,
    EVIDENCE: 2,
  })
  for (const { id } of nodes) expect(await viewer.node(id)).toEqual({ id })
  expect(nodes.find(({ id }) => id === `decision:${bad.agentVersion.id}`)).toMatchObject({
    title: 'bot: promoted v2',
    state: 'FAILED',
    detail: 'Cheaper',
  })

  const keys = {
    NEWEST: ({ at }) => -new Date(at),
    OLDEST: ({ at }) => +new Date(at),
    NAME: ({ artifact }) => artifact.name,
  }
  for (const [sort, keyOf] of Object.entries(keys)) {
    const whole = await registry(viewer, `sort: ${sort}`)
    expect(whole.nodes.map(keyOf)).toEqual(whole.nodes.map(keyOf).sort((a, b) => (a < b ? -1 : 1)))
    const paged = []
    for (let after = ''; after !== undefined;) {
      const { pageInfo, ...page } = await registry(viewer, `first: 5 sort: ${sort} ${after}`)
      paged.push(...idsOf(page))
      after = pageInfo.hasNextPage ? `after: "${pageInfo.endCursor}"` : undefined
    }
    expect(paged).toEqual(idsOf(whole))
  }
})

test('it filters by text, kind, project, provider and tag', async () => {
  const shop = await workshop(forge)
  const { agent } = await shop.job({ on: 'refunds', notes: 'Is 100% sure' })
  await shop.act('updateArtifact', agent.id, 'input: { revision: 1, tags: ["live"], description: "Answers mail" }')
  const providers = [{ name: 'maker', type: 'CUSTOM', url: (await mockProvider()).url, model: 'small' }]
  await shop.evaluate({ name: 'model', agent: { provider: 'maker' }, providers })
  const provider = await shop.run(`{ provider(project: "${shop.project}", slug: "maker") { id } }`)
  const viewer = await shop.key('VIEWER')

  expect(await titles(viewer, 'text: "MAIL live"')).toEqual(['AGENT bot'])
  expect(await titles(viewer, String.raw`text: "\"answers mail\" bot"`)).toEqual(['AGENT bot'])
  expect(await titles(viewer, String.raw`text: "\"mail answers\""`)).toEqual([])
  expect(await titles(viewer, 'text: "%"')).toEqual(['DECISION bot: created v1', 'KNOWLEDGE bot'])
  expect(await titles(viewer, 'text: "refunds bot"')).toEqual([
    'EVIDENCE bot v1 on refunds v1',
    'OBSERVATION bot v1 on refunds v1',
  ])
  expect(await titles(viewer, 'text: "refunds model"')).toEqual([])
  expect(await titles(viewer, 'text: "\\u0000" tag: "\\u0000"')).toEqual([])
  expect(await titles(viewer, 'kinds: []')).toEqual([])
  expect(await titles(viewer, 'tag: "live" kinds: [CLAIM, EVIDENCE]')).toEqual([
    'CLAIM bot',
    'EVIDENCE bot v1 on refunds v1',
  ])
  expect(await titles(viewer, `provider: "${provider.id}" kinds: [AGENT, DATASET, OBSERVATION]`)).toEqual([
    'AGENT model',
    'OBSERVATION model v1 on cases v1',
  ])
  expect(await titles(shop, `project: "${shop.project}"`)).toEqual(await titles(viewer))
  await expect(registry(viewer, `text: "${'a '.repeat(21)}"`)).rejects.toMatchObject({ code: 'BAD_INPUT' })

  const stranger = await (await forge.tenant()).key('ADMIN')
  expect(await titles(stranger)).toEqual([])
  for (const args of [`project: "${shop.project}"`, `provider: "${provider.id}"`])
    await expect(registry(stranger, args)).rejects.toMatchObject({ code: 'NOT_FOUND' })
})

test('a troubled job is listed once as a precedent, of the next job like it', async () => {
  const shop = await workshop(forge)
  const good = await shop.job()
  // Its pass rate is no trouble by itself, so only its gate's test tells.
  const regressed = await shop.job({ label: '2', wrong: ALL.slice(0, 8), gate: { baseline: good.id } })
  const down = await shop.job({ label: '3', down: [1] })
  const other = await shop.job({ name: 'other', wrong: ALL })
  const idOf = (subject, earlier) => `precedent:${uuidIn(subject.id)}:${uuidIn(earlier.id)}`
  const viewer = await shop.key('VIEWER')

  const listed = await registry(viewer, 'kinds: [PRECEDENT]')
  expect([idsOf(listed), listed.totalCount]).toEqual([[idOf(other, down), idOf(down, regressed)], 2])
  for (const { id } of listed.nodes) expect(await viewer.node(id)).toEqual({ id })
  const oldest = await registry(viewer, 'first: 1 kinds: [PRECEDENT] sort: OLDEST')
  expect([idsOf(oldest), oldest.pageInfo.hasNextPage]).toEqual([[idOf(down, regressed)], true])
  expect(await titles(viewer, 'kinds: [PRECEDENT] text: "other"')).toEqual([])
  await shop.hide(other.agent)
  expect(await titles(viewer, 'kinds: [PRECEDENT] text: "bot cases"')).toEqual(['PRECEDENT bot v2 on cases v1'])
})

test('a private agent is not listed, and a deleted one leaves its history', async () => {
  const shop = await workshop(forge)
  const { agent } = await shop.job()
  await shop.hide(agent)
  expect(await titles(await shop.key('MEMBER'))).toEqual(['DATASET cases', 'DECISION cases: created v1'])
  await shop.act('deleteArtifact', agent.id)
  expect(await titles(shop, `project: "${shop.project}" text: "bot"`)).toEqual([
    'DECISION bot: created v1',
    'EVIDENCE bot v1 on cases v1',
    'KNOWLEDGE bot',
    'OBSERVATION bot v1 on cases v1',
  ])
  const history = await registry(shop, `project: "${shop.project}" text: "bot" kinds: [DECISION, KNOWLEDGE]`)
  expect(history.nodes.map(({ state }) => state)).toEqual([null, null])
})

test('promotions and rollbacks are listed apart, each with what came of it', async () => {
  const shop = await workshop(forge)
  const [first, second] = [await shop.job(), await shop.job({ label: '2', wrong: [1, 2] })]
  await shop.promote(second.agentVersion, 'Cheaper')
  await shop.promote(first.agentVersion, 'Too many misses')
  await shop.archive(first.agent)
  const { nodes } = await shop.run(`{ registry(project: "${shop.project}", kinds: [DECISION], onlyPromotions: true) {
    nodes { decision { headline rationale outcome } } } }`)
  expect(nodes.map(({ decision }) => Object.values(decision))).toEqual([
    ['Rolled back to v1', 'Too many misses', expect.stringMatching(/^v1 passes 100%/)],
    ['Promoted v2', 'Cheaper', expect.stringMatching(/^v2 passes 80%.* It was replaced by v1, in a rollback\.$/)],
  ])
})

test('two jobs that pinned the same have different titles, and search finds each by the difference', async () => {
  const shop = await workshop(forge)
  const jobs = [await shop.job(), await shop.job()].reverse()
  const { nodes } = await registry(shop, `project: "${shop.project}" kinds: [OBSERVATION]`)
  expect(nodes.map(({ title }) => unmarked(title))).toEqual(['bot v1 on cases v1', 'bot v1 on cases v1'])
  for (const [at, { title }] of nodes.entries()) {
    const { search } = await shop.read(
      shop.project,
      'Project',
      `search(text: "${title.slice(-10, -1)}") { nodes { id } }`,
    )
    expect(idsOf(search)).toEqual([jobs[at].id])
  }
})
