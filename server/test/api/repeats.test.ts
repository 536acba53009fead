// A request that is sent again after its reply was lost, and one that was made from a stale page.
import { expect, test } from 'vitest'
import { codeOf, useForge } from '../support/forge.ts'
import { mockAgent } from '../support/mock-agent.ts'

const forge = useForge()

const idempotencyKey = 'a-random-text-of-some-length'
const conflict = { code: 'CONFLICT' }

test('an API key is made once, and is shown again only to its maker, until it is used', async () => {
  const team = await forge.tenant()
  const create = (input = {}, api = team) =>
    api.run(
      'mutation ($input: CreateApiKeyInput!) { createApiKey(input: $input) { secret apiKey { id name role } } }',
      {
        input: { project: team.project, name: 'CI', idempotencyKey, ...input },
      },
    )
  const [first, second] = await Promise.all([create(), create()])
  expect(second).toEqual(first)
  expect(await create({ name: 'Nightly', role: 'VIEWER' })).toEqual({
    secret: first.secret,
    apiKey: { id: first.apiKey.id, name: 'Nightly', role: 'VIEWER' },
  })
  expect(await team.node(team.project, '... on Project { apiKeys { totalCount } }')).toEqual({
    apiKeys: { totalCount: 1 },
  })
  expect((await create({}, await team.key('ADMIN'))).secret).not.toBe(first.secret)
  expect(await forge.as(first.secret).run('{ viewer { name } }')).toEqual({ name: 'Nightly' })
  await expect(create()).rejects.toMatchObject(conflict)
  await expect(create({ idempotencyKey: 'short' })).rejects.toMatchObject({ code: 'BAD_INPUT' })

  const { prisma } = forge.server.services
  for (const data of [{ revokedAt: new Date() }, { createdAt: new Date(Date.now() - 25 * 3_600_000) }]) {
    const input = { idempotencyKey: idempotencyKey + Object.keys(data) }
    await prisma.apiKey.update({ where: { id: (await create(input)).apiKey.id.split(':')[1] }, data })
    await expect(create(input)).rejects.toMatchObject(conflict)
  }
})

test('an admin can read which keys a change of role would lower', async () => {
  const team = await forge.tenant()
  const [admin, member] = [await team.member('ADMIN'), await team.member('MEMBER')]
  for (const role of ['ADMIN', 'VIEWER'])
    await admin.run(`mutation { createApiKey(input: { project: "${team.project}", role: ${role} }) { secret } }`)
  const query = `{ node(id: "${admin.memberId}") { ... on Member { all: apiKeys { totalCount } apiKeys(above: MEMBER) { nodes { role } } } } }`
  expect(await team.run(query)).toEqual({ all: { totalCount: 2 }, apiKeys: { nodes: [{ role: 'ADMIN' }] } })
  expect(codeOf(await member.raw(query))).toBe('FORBIDDEN')
})

test('a benchmark and a regression check are made once, and a promotion replaces only what was read', async () => {
  const team = await forge.tenant()
  const { url } = await mockAgent()
  const jobs = []
  for (const label of ['1', '2', '3'])
    jobs.push(await team.evaluate({ url, agent: { label }, template: `${label} {{input}}` }))
  for (const [mutation, input] of Object.entries({
    createBenchmark: `project: "${team.project}", axis: VERSION, jobIds: ["${jobs[0].id}"]`,
    createRegressionCheck: `baselineId: "${jobs[0].id}", candidateId: "${jobs[1].id}"`,
  })) {
    const create = (name, key = `"${idempotencyKey}"`) =>
      team.run(`mutation { ${mutation}(input: { name: "${name}", ${input}, idempotencyKey: ${key} }) { id } }`)
    const [first, second] = await Promise.all([create('x'), create('x')])
    expect(second).toEqual(first)
    await expect(create('y')).rejects.toMatchObject(conflict)
    expect(await create('x', 'null')).not.toEqual(await create('x', 'null'))
  }

  const [agents, prompts] = [jobs.map((job) => job.agentVersion.id), jobs.map((job) => job.promptVersion.id)]
  const promote = (mutation, id, ...read) => team.act(mutation, id, `previousVersionIds: ${JSON.stringify(read)}`)
  await promote('promoteVersion', prompts[1], prompts[0])
  await promote('promoteVersion', prompts[1], prompts[0])
  await expect(promote('promoteVersion', prompts[2], prompts[0])).rejects.toMatchObject(conflict)
  await expect(promote('promoteEvaluation', jobs[2].id, agents[0], prompts[0])).rejects.toMatchObject(conflict)
  const isActive = async (id) => (await team.node(id, '... on Version { isActive }')).isActive
  expect(await isActive(agents[0])).toBe(true)
  await promote('promoteEvaluation', jobs[2].id, agents[0], prompts[1])
  expect([await isActive(agents[2]), await isActive(prompts[2])]).toEqual([true, true])
})

test('an edit of items is made once, and an item is found again in a later version', async () => {
  const team = await forge.tenant()
  const { id, activeVersion: first } = await team.run(
    `mutation { createDataset(input: { project: "${team.project}", name: "x", version: { format: CSV, text: "input,expected\\na,1\\nb,2\\nc,3" } }) {
      id activeVersion { id items { nodes { id } } } } }`,
  )
  const edit = (input, api = team) =>
    api.run(`mutation { editDatasetItems(versionId: "${first.id}", input: { ${input} }) { id } }`)
  const change = 'remove: [1], change: [{ sequence: 3, expected: "4" }], add: [{ input: "d" }]'
  const second = await edit(change)
  expect(await edit(change)).toEqual(second)
  await expect(edit('remove: [2]')).rejects.toMatchObject(conflict)
  await expect(edit('')).rejects.toMatchObject(conflict)
  await expect(edit(change, await team.key('MEMBER'))).rejects.toMatchObject(conflict)
  expect(await team.node(id, '... on Dataset { versionCount activeVersion { id } }')).toEqual({
    versionCount: 2,
    activeVersion: second,
  })

  const matchOf = async (item) =>
    (await team.node(second.id, `... on DatasetVersion { matchingItem(id: "${item.id}") { sequence expected } }`))
      .matchingItem
  expect(await Promise.all([...first.items.nodes, { id: '' }].map(matchOf))).toEqual([
    null,
    { sequence: 1, expected: '2' },
    { sequence: 2, expected: '4' },
    null,
  ])
})
